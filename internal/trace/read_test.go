package trace

import (
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/kit/llm"
)

func exchange(method, path string, status int, reply string) cassette.Exchange {
	return cassette.Exchange{
		Request:  cassette.Request{Method: method, Path: path, Body: `{"model":"gpt-4o","input":"hi","messages":[]}`},
		Response: cassette.Response{Status: status, Body: reply},
	}
}

func TestWhatACallTellsChecks(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":5,"completion_tokens":2}`
	for name, row := range map[string]struct {
		exchange          cassette.Exchange
		readable, counted bool
	}{
		"embeddings":         {exchange("POST", "/o/v1/embeddings", 200, `{"usage":{"prompt_tokens":5}}`), true, true},
		"token count":        {exchange("POST", "/a/v1/messages/count_tokens", 200, `{"input_tokens":5}`), true, true},
		"unknown endpoint":   {exchange("POST", "/o/v1/novel", 200, `{}`), false, false},
		"refused":            {exchange("POST", "/o/v1/novel", 404, `{}`), true, true},
		"not the dialect":    {exchange("POST", "/o/v1/chat/completions", 200, `<html>`), false, false},
		"not free after all": {exchange("POST", "/m/v1/conversations", 200, `{`+usage+`}`), false, true},
		"cut stream":         {exchange("POST", "/o/v1/chat/completions", 200, `data: {"choices":[{"delta":{"content":"a"}}],`+usage+"}\n\n"), true, false},
	} {
		trace := OfExchanges([]cassette.Exchange{row.exchange}, nil)
		if _, err := trace.Usage(); (trace.Readable() == nil) != row.readable || (err == nil) != row.counted {
			t.Errorf("%s: readable %v, usage %v", name, trace.Readable(), err)
		}
	}
}

func TestAPolledReplyCountsOnce(t *testing.T) {
	const queued = `{"id":"r","object":"response","status":"queued","output":[]}`
	const done = `{"id":"r","object":"response","status":"completed","model":"gpt-4o","usage":{"input_tokens":5,"output_tokens":2},
		"output":[{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]}`
	trace := OfExchanges([]cassette.Exchange{
		exchange("POST", "/o/v1/responses", 200, queued), exchange("GET", "/o/v1/responses/r", 200, queued),
		exchange("GET", "/o/v1/responses/r", 200, done), exchange("GET", "/o/v1/responses/r", 200, done),
	}, nil)
	calls, _ := trace.ModelCalls()
	requested := slices.Concat(trace.Spans[2].ToolCalls, trace.Spans[3].ToolCalls)
	if usage, err := trace.Usage(); calls != 1 || len(requested) != 1 || err != nil || usage != (llm.Usage{Input: 5, Output: 2}) {
		t.Errorf("%d calls, %v, %+v, %v", calls, requested, usage, err)
	}
}

func TestAConversationShowsEachMessageOnce(t *testing.T) {
	call := llm.Part{Kind: llm.PartToolCall, Call: &llm.ToolCall{Name: "f", Args: []byte(`{"a":1}`)}}
	result := llm.Part{Kind: llm.PartToolResult, Result: &llm.ToolResult{Name: "f", Text: "one\ntwo"}}
	trace := OfMessages([]llm.Message{
		llm.User("hi"), {Role: llm.RoleAssistant, Parts: []llm.Part{call}}, {Role: llm.RoleTool, Parts: []llm.Part{result}}, llm.Assistant("done"),
	})
	want := strings.Join([]string{
		"span 1: given in the case", "  user      hi", `  asks for  f {"a": 1}`,
		"span 2: given in the case", "  result    f: one", "          | two", "  model     done",
	}, "\n")
	if got := trace.Show(0); got != want || len(trace.Spans[1].ToolResults) != 1 {
		t.Errorf("got\n%s", got)
	}
}
