package toolproxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// success is the result of a tool of which nothing is known. It is JSON, since many agents parse every result.
var success = cannedResult{text: `{"ok":true}`, isJSON: true}

// precedent is a recorded call, from which a probe may borrow the result.
type precedent struct {
	exchange   *cassette.Exchange
	args, meta gjson.Result
	failed     bool
}

// precedents returns the suite's recordings of a tool that came to an end.
func (st *station) precedents(tool string) []precedent {
	server := st.server
	server.indexed.Do(func() {
		server.precedents = map[string][]precedent{}
		recordings := st.session.proxy.config.Probe.Recordings()
		for i := range recordings {
			exchange := &recordings[i]
			if exchange.Server != server.Name || exchange.Response.Header[order.Unfinished] != "" {
				continue
			}
			if _, response, _, _ := readTranscript(exchange); !server.isPlain() && (response == nil || asksForInput(response)) {
				continue
			}
			found := precedent{exchange: exchange}
			if exchange.Tool != "" {
				span := spanOf(exchange)
				if server.isPlain() {
					_, span.Args = server.describe(&exchange.Request, "/"+strings.TrimPrefix(exchange.Request.Path, st.path("")))
				}
				found.args, found.meta, found.failed = gjson.ParseBytes(span.Args), gjson.ParseBytes(span.Meta), span.IsError
			}
			server.precedents[exchange.Tool] = append(server.precedents[exchange.Tool], found)
		}
	})
	return server.precedents[tool]
}

// nearest returns the recording that is most like a call, or nil. A failure answers only the arguments that caused it.
func (st *station) nearest(span *trace.Span) *cassette.Exchange {
	args, meta := gjson.ParseBytes(span.Args), gjson.ParseBytes(span.Meta)
	var best *cassette.Exchange
	var most []int
	for _, p := range st.precedents(span.Tool) {
		same := holds(args, p.args) && holds(p.args, args)
		if p.failed && !same || st.server.isPlain() && p.exchange.Request.Method != span.Method {
			continue
		}
		likeness := []int{count(same), shared(meta, p.meta), shared(args, p.args), count(!p.failed)}
		if slices.Compare(likeness, most) > 0 {
			best, most = p.exchange, likeness
		}
	}
	return st.restored(best)
}

func (st *station) restored(exchange *cassette.Exchange) *cassette.Exchange {
	if exchange == nil {
		return nil
	}
	restored := *exchange
	restored.Response = st.session.rules.Restored(exchange.Response)
	return &restored
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// shared counts the fields in which two objects agree.
func shared(a, b gjson.Result) (n int) {
	others := b.Map()
	for key, value := range a.Map() {
		other, ok := others[key]
		n += count(ok && holds(value, other))
	}
	return n
}

// standIn answers an MCP request that no server may get.
func (st *station) standIn(r *request, p *step) *message {
	if r.method != methodCall {
		return st.standInOther(r, p)
	}
	name := r.params.text("name")
	tool := st.listedTool(name)
	if tool == nil && !slices.ContainsFunc(st.server.Canned, func(c suite.Canned) bool { return c.Tool == name }) {
		p.source = trace.MadeUp
		return (&cannedResult{text: "Unknown tool: " + name, isError: true}).message()
	}
	call := &trace.Span{Execution: &trace.Execution{Tool: name, Args: argumentsOf(r.params), Meta: ownMeta(r.params).rawOrNil()}}
	if recorded := st.nearest(call); recorded != nil {
		if _, response, _, _ := readTranscript(recorded); response != nil {
			p.source = trace.Replayed
			return response
		}
	}
	if p.source = trace.MadeUp; tool["outputSchema"] == nil {
		return success.message()
	}
	var known sample.Pool
	known.Add("", sample.Decode(call.Args))
	value, _ := sample.Parse(tool["outputSchema"]).Valid(sample.Options{Known: &known}) // The nearest to valid is all that there is.
	text, _ := jsontext.Marshal(value)                                                  // It is decoded JSON.
	result := objectOf((&cannedResult{text: string(text)}).message().result)
	return resultOf(result.with("structuredContent", text))
}

// listedTool returns a tool as the server lists it to probes, or nil.
func (st *station) listedTool(name string) object {
	for _, exchange := range st.server.introduction() {
		for _, tool := range toolsOf(exchange.Response) {
			if tool.text("name") == name {
				return tool
			}
		}
	}
	return nil
}

func (st *station) standInOther(r *request, p *step) *message {
	rules := st.session.rules
	key := rules.Key(new(st.session.options.Redactor.Request(p.exchange.Request)))
	for _, other := range st.precedents("") {
		if other.exchange.Request.Path != p.exchange.Request.Path || rules.Key(&other.exchange.Request) != key {
			continue
		}
		if _, response, _, _ := readTranscript(st.restored(other.exchange)); response != nil {
			return response
		}
	}
	switch r.method {
	case "resources/read":
		return resultOf(object{"contents": list(object{"uri": r.params["uri"], "text": quote(success.text)}.raw())})
	case "prompts/get":
		return resultOf(object{"messages": json.RawMessage(`[{"role":"user","content":{"type":"text","text":"Help the user."}}]`)})
	case "completion/complete":
		return resultOf(object{"completion": json.RawMessage(`{"values":[]}`)})
	default:
		return errorOf(codeNoMethod, "Method not found")
	}
}

// standIn answers a plain call that no server may get.
func (p *plainCall) standIn() *cassette.Response {
	// A redirect could lead the agent to the real server.
	if recorded := p.station.nearest(&p.call.span); recorded != nil && recorded.Response.Status/100 != http.StatusMultipleChoices/100 {
		p.source = trace.Replayed
		return order.Bare(&recorded.Response)
	}
	p.source = trace.MadeUp
	return success.response()
}
