package check

import (
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

func call(name, args string) llm.ToolCall { return llm.ToolCall{Name: name, Args: []byte(args)} }

// traceOf is two model calls, which take 220 tokens and cost 0.1 and 0.2 dollars.
func traceOf(calls ...llm.ToolCall) *trace.Trace {
	usage := &llm.Usage{Input: 100, Output: 10, CacheRead: 50}
	return &trace.Trace{Spans: []trace.Span{
		{Kind: trace.Model, Usage: usage, CostUSD: new(0.1), ToolCalls: calls},
		{Kind: trace.Model, Usage: usage, CostUSD: new(0.2), ProviderTools: []llm.ToolCall{call("web_search", "{}")}},
	}}
}

func withOpaque(t *trace.Trace) *trace.Trace {
	t.Spans = append(t.Spans, trace.Span{Kind: trace.Opaque, Method: "POST", Path: "/v9/new"})
	return t
}

func TestRequested(t *testing.T) {
	calls := traceOf(
		call("get", `{"id": 7, "big": 9007199254740993, "on": true, "no": null, "to": {"city": "Oslo", "zip": "5"}, "items": [{"n": 5, "x": 1}]}`),
		call("get", `{"id": 8, "zero": -0.0}`),
		llm.ToolCall{Name: "cut", Args: []byte("{}"), BadArgs: `{"id": `},
	)
	get := func(args string) string { return "requested: {tool: get, args: " + args + "}" }
	runRows(t, calls, []row{
		{"requested: get", "", Passed, ""},
		{"requested: gte", "", Failed, `the model never requested "gte"; did you mean "get"?`},
		{"requested: refund", "", Failed, "it requested get, cut"},
		{"requested: web_search", "", Failed, "the provider ran that tool"},
		{`requested: "{{empty}}"`, "", Errored, "is empty"},
		{get("{id: 8.0, zero: 0}"), "", Passed, ""},
		{get("{id: 0.7e1, on: true, no: null, to: {city: Oslo}, items: [{n: 5}]}"), "", Passed, ""},
		{get("{id: 70}"), "", Failed, "args.id is 7, not 70"},
		{get("{id: -7}"), "", Failed, ""},
		{get(`{id: "7"}`), "", Failed, `args.id is 7, not "7"`},
		{get("{big: 9007199254740993}"), "", Passed, ""},
		{get("{big: 9007199254740992}"), "", Failed, ""},
		{get("{gone: null}"), "", Failed, "args.gone is missing"},
		{get("{to: Oslo}"), "", Failed, ""},
		{get("{items: []}"), "", Failed, ""},
		{get("{items: [{n: 6}]}"), "", Failed, "args.items[0].n is 5, not 6"},
		{get(`{items: [{n: "{{cell}}"}], to: {zip: "{{n}}"}, on: "{{flag}}"}`), "", Passed, ""},
		{get(`{id: "{{cell}}"}`), "", Failed, ""},
		{get(`"{{args}}"`), "", Passed, ""},
		{get(`"{{plan}}"`), "", Errored, "must be a mapping"},
		{"requested: cut", "", Passed, ""},
		{"requested: {tool: cut, args: {id: 1}}", "", Failed, "not a JSON object"},
		{"requested: {tool: get, times: 2}", "", Passed, ""},
		{"requested: {tool: get, times: 1}", "", Failed, `requested "get" 2 times, but should have exactly once`},
		{"requested: {tool: get, args: {id: 8}, times: 1}", "", Passed, ""},
		{"requested: {tool: get, times: 0}", "", Failed, "should not have"},
		{"requested: {tool: refund, times: 0}", "", Passed, ""},
		{"requested: {tool: get, times: {min: 2, max: 3}}", "", Passed, ""},
		{"requested: {tool: get, times: {min: 3}}", "", Failed, "at least 3 times"},
		{"requested: {tool: get, times: {max: 1}}", "", Failed, "at most once"},
		{"not: {requested: get}", "", Failed, `the model requested "get" 2 times`},
	})
	runRows(t, withOpaque(calls), []row{
		{"requested: get", "", Passed, ""},
		{"requested: {tool: get, times: 1}", "", Failed, ""},
		{"requested: {tool: get, times: 2}", "", Errored, "POST /v9/new"},
		{"requested: {tool: refund, times: 0}", "", Errored, "opaque"},
		{"not: {requested: refund}", "", Errored, "opaque"},
	})
	runRows(t, nil, []row{{"requested: {tool: get, times: 0}", "", Errored, "needs a trace"}})
}

func TestBudget(t *testing.T) {
	runRows(t, traceOf(call("get", "{}")), []row{
		{"budget: {model_calls: 2, tool_calls: 1, tokens: 220, cost_usd: 0.3, seconds: 2}", "", Passed, ""},
		{"budget: {model_calls: 1}", "", Failed, "model_calls is 2, over the budget of 1"},
		{"budget: {tool_calls: 0}", "", Failed, "tool_calls is 1"},
		{"budget: {tokens: 219, seconds: 1.5}", "", Failed, "tokens is 220, over the budget of 219; seconds is 2"},
		{"budget: {cost_usd: 0.29}", "", Failed, "cost_usd is 0.3,"},
	})
	runRows(t, withOpaque(traceOf()), []row{
		{"budget: {model_calls: 9}", "", Errored, "opaque"},
		{"budget: {tool_calls: 9}", "", Errored, "opaque"},
		{"budget: {tokens: 999}", "", Errored, "unknown"},
		{"budget: {tool_calls: 9, tokens: 100}", "", Failed, "tokens is at least 220"},
		{"budget: {seconds: 9}", "", Passed, ""},
	})
	unpriced := traceOf()
	unpriced.Spans[1].CostUSD, unpriced.Spans[1].Model = nil, "local"
	runRows(t, unpriced, []row{
		{"budget: {cost_usd: 1}", "", Errored, `no price for the model "local"`},
		{"budget: {cost_usd: 0.05}", "", Failed, "at least 0.1"},
	})
	runRows(t, nil, []row{{"budget: {model_calls: 1}", "", Errored, "needs a trace"}})
}
