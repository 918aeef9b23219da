package otlp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// rig plays an agent in one case. It needs a synctest bubble.
type rig struct {
	trace.Witnessed
	t        *testing.T
	receiver *Receiver
	session  Session
	began    time.Time
	made     int
}

func newRig(t *testing.T, receiver *Receiver) *rig {
	r := &rig{t: t, receiver: receiver}
	r.Clock = &trace.Clock{}
	r.pass()
	receiver.Connect(&r.session)
	r.began = r.pass()
	return r
}

func (r *rig) pass() time.Time {
	time.Sleep(3*time.Millisecond + time.Nanosecond)
	return time.Now()
}

// model makes a call that reports results, as "ID text", and asks for tools, as "ID name args".
func (r *rig) model(results []string, calls ...string) {
	span := trace.Span{Kind: trace.Model, Tools: []llm.Tool{{Name: "verify"}, {Name: "refund"}}}
	r.pass()
	span.Started, span.Turn = r.Clock.Tick()
	var message llm.Message
	for _, result := range results {
		id, text, _ := strings.Cut(result, " ")
		span.ToolResults = append(span.ToolResults, llm.ToolResult{CallID: id, Text: text})
		message.Parts = append(message.Parts, llm.Part{Result: &llm.ToolResult{CallID: id, Text: text}})
	}
	for _, call := range calls {
		words := strings.SplitN(call, " ", 3)
		span.ToolCalls = append(span.ToolCalls, llm.ToolCall{ID: words[0], Name: words[1], Args: []byte(words[2])})
	}
	span.Messages = []llm.Message{message}
	r.Models = append(r.Models, span)
}

func (r *rig) nextTurn() {
	r.pass()
	r.Clock.NextTurn()
	r.began = r.pass()
}

// span is in OTLP's JSON, with attributes as keys and values in turn.
func (r *rig) span(start time.Time, parent string, pairs ...string) string {
	var list []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			list = append(list, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%s}}`, pairs[i], jsontext.Quote(pairs[i+1])))
		}
	}
	r.made++
	return fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","parentSpanId":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[%s]}`,
		1, r.made, parent, start.UnixNano(), r.pass().UnixNano(), strings.Join(list, ","))
}

func (r *rig) tool(id, name, args, result string, more ...string) string {
	return r.span(r.pass(), "00000000000000ff", append(more, genAI, "execute_tool",
		"gen_ai.tool.name", name, "gen_ai.tool.call.id", id, "gen_ai.tool.call.arguments", args, "gen_ai.tool.call.result", result)...)
}

// loop ends a framework's run that began with the turn, or when the last one ended.
func (r *rig) loop() string {
	span := r.span(r.began, "", genAI, "invoke_agent")
	r.began = r.pass()
	return span
}

func batch(spans ...string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
}

func post(receiver *Receiver, path, contentType, encoding, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Content-Encoding", encoding)
	receiver.ServeHTTP(reply, request)
	return reply
}

func (r *rig) send(spans ...string) {
	if reply := post(r.receiver, tracesPath, "application/json", "", batch(spans...)); reply.Code != http.StatusOK {
		r.t.Errorf("status %d: %s", reply.Code, reply.Body)
	}
}

// end returns the runs, what is known of refund, and how long it waited.
func (r *rig) end(needed bool) (runs, refund string, waited time.Duration) {
	began := time.Now()
	t := r.Join(r.session.Collect(r.t.Context(), &r.Witnessed, func() bool { return needed }))
	var lines []string
	for _, s := range t.Spans {
		if s.Execution != nil {
			line := fmt.Sprintf("%s %s %s %s turn %d from %d", s.Source, s.Tool, s.Args, s.Text, s.Turn, s.RequestedIn)
			if len(s.Borrowed)+len(s.Lacks) > 0 {
				line += fmt.Sprint(" ", s.Borrowed, s.Lacks)
			}
			lines = append(lines, line)
		}
	}
	refund = "unseen: " + t.SpanGap
	for _, tool := range t.Watched {
		if tool.Name == "refund" && tool.UnreportedIn > 0 {
			refund = "unsure: " + tool.Why
		} else if tool.Name == "refund" {
			refund = "watched"
		}
	}
	return strings.Join(lines, "; "), refund, time.Since(began)
}
