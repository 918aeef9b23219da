package toolproxy

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// TraceOf returns the trace of the agent's recorded calls, on both wires. It lacks
// what a cassette does: turns, headers, and the calls that were scripted, canned or live.
func TraceOf(exchanges []cassette.Exchange, prices *price.Table) *trace.Trace {
	var models, tools []trace.Span
	for i := range exchanges {
		switch exchange := &exchanges[i]; {
		case exchange.Tool != "":
			tools = append(tools, spanOf(exchange))
			tools[len(tools)-1].Started = i
		case exchange.Server == "" && !exchange.Harness:
			models = append(models, trace.Read(exchange, trace.Replayed, prices))
			models[len(models)-1].Started = i
		}
	}
	return trace.Weave(models, tools)
}

func spanOf(exchange *cassette.Exchange) trace.Span {
	request := &exchange.Request
	c := call{span: trace.Span{
		Kind: trace.Tool, Source: trace.Replayed,
		Execution: &trace.Execution{Server: exchange.Server, Tool: exchange.Tool, Ran: true},
	}}
	if !strings.HasSuffix(request.Path, "/"+methodCall+"/"+url.PathEscape(exchange.Tool)) {
		bare := server{ToolServer: &suite.ToolServer{}, routes: http.NewServeMux()}
		_, c.span.Args = bare.describe(request, "")
		c.span.Method, c.span.Path = request.Method, request.Path
		c.readPlain(&exchange.Response)
		return c.span
	}
	params := objectOf(json.RawMessage(jsontext.Respace(request.Body, jsontext.Spacing{})))
	c.span.Args, c.span.Meta = argumentsOf(params), params["_meta"]
	if _, response, _, _ := readTranscript(exchange); response != nil {
		c.read(response)
	} else {
		c.cancelled()
	}
	return c.span
}
