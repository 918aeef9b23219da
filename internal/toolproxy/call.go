package toolproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
)

// mostRounds is how often a server may ask for input in one request, as in the official clients.
const mostRounds = 10

// serveStep answers an MCP request that is neither a handshake nor a listing.
func (st *station) serveStep(r *request) {
	p := st.beginMCP(r)
	if r.method != methodCall {
		response, err := st.converse(r, p)
		p.end()
		r.respond(st.responseOr(response, err))
		return
	}
	c, response, err := st.callTool(r, p)
	last := r.frameOf(st.responseOr(response, err))
	switch {
	case errors.Is(err, errUnanswered):
		c.cancelled()
	case err != nil:
		c.span.Error = notAnswered
	case asksForInput(response):
		c.span.Error = "the server asked for input, which the agent never gave"
		st.mu.Lock()
		key := roundKey(r.params)
		st.awaiting[key] = append(st.awaiting[key], c)
		st.mu.Unlock()
	default:
		if c.read(response); c.spoils() {
			c.span.Text = ""
			last = frame{data: []byte(c.spoil(string(last.data))), last: true, cut: c.effect() == fault.Cut}
		}
	}
	p.end()
	r.send(last)
}

func (st *station) beginMCP(r *request) *step {
	request := st.stored(r.method, r.params)
	request.Header = st.session.rules.Header(r.caller.header)
	return st.begin(r.ctx, request)
}

// responseOr turns an error into what the agent gets in the place of a response.
func (st *station) responseOr(response *message, err error) *message {
	switch {
	case errors.Is(err, errUnanswered):
		return nil
	case err != nil:
		return failureOf(st.session.fail(err))
	default:
		return response
	}
}

func (st *station) callTool(r *request, p *step) (*call, *message, error) {
	c := st.resume(r.params)
	if c == nil {
		c = p.beginCall(trace.Execution{
			Tool: r.params.text("name"), Args: argumentsOf(r.params), Meta: ownMeta(r.params).rawOrNil(), Header: ownHeader(r.caller.header),
		})
		if c.fault != nil && (c.fault.Delay > 0 || c.effect() == fault.Hang) {
			r.pass()
		}
		if !c.hold(r.ctx, st.session, r.left) {
			return c, nil, errUnanswered
		}
		if response := injected(c); response != nil {
			c.span.Source = trace.Injected
			return c, response, nil
		}
	}
	addition, err := st.addition(c)
	if err != nil {
		return c, nil, err
	}
	response, err := st.resultOf(r, p, c)
	if c.noteSource(p); err != nil {
		return c, nil, err
	}
	return c, st.withAddition(response, c.span.Tool, addition), nil
}

func (st *station) resultOf(r *request, p *step, c *call) (*message, error) {
	switch canned, err := st.findCanned(c.span.Tool, c.span.Args); {
	case err != nil:
		return nil, err
	case canned != nil:
		p.source = canned.source
		return canned.message(), nil
	case st.server.whollyCanned():
		return st.standIn(r, p), nil
	default:
		return st.converse(r, p)
	}
}

func (c *call) noteSource(p *step) {
	switch {
	case p.forwarded:
		c.span.Source, c.span.Ran = trace.Live, true
	case p.source != "":
		c.span.Source, c.span.Ran = p.source, true
	case p.recorded >= 0:
		c.span.Source, c.span.Ran = trace.Replayed, true
	}
}

// injected returns the response of a fault that stops a call, or nil.
func injected(c *call) *message {
	switch c.effect() {
	case fault.Status:
		return refusalOf(statusOf(c.fault))
	case fault.Error:
		return (&cannedResult{text: c.fault.Message, isError: true}).message()
	default:
		return nil
	}
}

func statusOf(f *fault.Fault) *cassette.Response {
	return &cassette.Response{Status: f.Status, Header: f.Headers(), Body: string(object{"error": quote(http.StatusText(f.Status))}.raw())}
}

func describeStatus(response *cassette.Response) string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", response.Status, http.StatusText(response.Status)))
}

func roundKey(params object) string { return params.text("name") + string(argumentsOf(params)) }

// resume returns the call that a request brings input for, or nil if it begins one.
func (st *station) resume(params object) *call {
	if params["inputResponses"] == nil && params["requestState"] == nil {
		return nil
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	key := roundKey(params)
	if len(st.awaiting[key]) == 0 {
		return nil
	}
	c := st.awaiting[key][0]
	st.awaiting[key] = st.awaiting[key][1:]
	return c
}

// converse gets the response to a request. If the server asks for input in a way that is
// newer than the agent's revision, it asks the agent in the older way and tries again.
func (st *station) converse(r *request, p *step) (*message, error) {
	response, err := st.backend.call(r, p)
	for round := 0; err == nil && asksForInput(response) && !r.caller.stateless(); round++ {
		if round == mostRounds {
			return nil, fmt.Errorf("the tool server %s asked for input more than %s in one request", st.server.Name, term.Count(mostRounds, "time"))
		}
		p.end()
		result := objectOf(response.result)
		answers, refusal := st.gatherInput(r, objectOf(result["inputRequests"]))
		if answers == nil && refusal == nil {
			return nil, errUnanswered
		} else if refusal != nil {
			return refusal, nil
		}
		again := r.instead(r.method, r.params.with("inputResponses", answers.rawOrNil()).with("requestState", result["requestState"]))
		p = st.beginMCP(again)
		response, err = st.backend.call(again, p)
		p.end()
	}
	return response, err
}

// gatherInput returns the agent's answers, or its error, or neither if it has given up.
func (st *station) gatherInput(r *request, questions object) (answers object, refusal *message) {
	ctx, cancel := either(r.ctx, st.session.ending)
	defer cancel()
	answers = object{}
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		question := objectOf(questions[name])
		answer := r.ask(st, &message{method: question.text("method"), params: question["params"]})(ctx)
		if answer == nil || answer.error != nil {
			return nil, answer
		}
		answers[name] = answer.result
	}
	return answers, nil
}

// read fills in the span from the response to a tool call.
func (c *call) read(response *message) {
	span := &c.span
	if span.Error = ""; response.error != nil {
		span.IsError, span.Error, span.Text = true, response.errorText(), response.errorText()
		if response.refusal != nil {
			span.Status, span.Text = response.refusal.Status, response.refusal.Body
		}
		return
	}
	result := gjson.ParseBytes(response.result)
	var texts []string
	for _, block := range result.Get("content").Array() {
		if text := cmp.Or(block.Get("text").Str, block.Get("resource.text").Str, block.Get("uri").Str); text != "" {
			texts = append(texts, text)
		}
	}
	span.Text, span.IsError = strings.Join(texts, "\n"), result.Get("isError").Bool()
	if structured := result.Get("structuredContent"); structured.Type != gjson.Null {
		span.Structured, span.Text = json.RawMessage(structured.Raw), cmp.Or(span.Text, structured.Raw)
	}
}
