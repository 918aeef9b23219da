package wire

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/internal/wire/sse"
	"github.com/offbook-dev/offbook/kit/llm"
)

func TestErrorStatuses(t *testing.T) {
	for _, c := range []struct {
		body string
		want llm.Error
	}{
		{`{"error":{"message":"bad key","type":"invalid_request_error","code":"invalid_api_key"}}`, llm.Error{Status: 401, Type: "invalid_request_error", Message: "bad key"}},
		{`[{"error":{"code":429,"message":"quota","status":"RESOURCE_EXHAUSTED"}}]`, llm.Error{Status: 429, Type: "RESOURCE_EXHAUSTED", Message: "quota"}},
		{`{"error":{"code":429,"message":"Provider failed","metadata":{"raw":"busy"}}}`, llm.Error{Status: 429, Message: "Provider failed: busy"}},
		{`{"error":"no such model"}`, llm.Error{Status: 404, Message: "no such model"}},
		{`{"object":"error","message":"bad","type":"invalid"}`, llm.Error{Status: 400, Type: "invalid", Message: "bad"}},
		{`{"detail":[{"msg":"bad"}]}`, llm.Error{Status: 422, Message: `[{"msg":"bad"}]`}},
		{`{"odd":1}`, llm.Error{Status: 400, Message: `{"odd":1}`}},
		{"event: error\n" + events(`{"error":{"message":"busy"}}`), llm.Error{Status: 529, Message: "busy"}},
		{"<html><head><TITLE>Bad &amp; slow\n gateway</TITLE>", llm.Error{Status: 502, Message: "Bad & slow gateway"}},
		{"", llm.Error{Status: 503, Message: "Service Unavailable"}},
		{"refused " + strings.Repeat("k", 400), llm.Error{Status: 500, Message: "refused …"}},
	} {
		for _, d := range append([]Dialect{""}, dialects...) {
			var got *llm.Error
			if _, err := DecodeResponse(endpoint(d), c.want.Status, "text/html", []byte(c.body)); !errors.As(err, &got) || *got != c.want {
				t.Errorf("%s %q: got %#v, want %#v", d, c.body, err, c.want)
			}
		}
	}
}

func TestEncodedErrorsReadBack(t *testing.T) {
	const message = "a \"miss\"\n<here>"
	for _, d := range append([]Dialect{""}, dialects...) {
		for _, status := range []int{400, 404, 429, 500} {
			var got *llm.Error
			_, err := DecodeResponse(endpoint(d), status, jsonType, EncodeError(d, status, message))
			if !errors.As(err, &got) || got.Message != message || got.Type == "" {
				t.Errorf("%s %d: got %#v", d, status, err)
			}
		}
	}
}

func TestOtherBodiesAreNeverAnEmptySuccess(t *testing.T) {
	deep := strings.Repeat("[", 1_000_000)
	for _, d := range dialects {
		bodies := []string{
			"", "{}", "null", "[1]", `"{\"choices\":[{\"message\":{}}]}"`, "<html>", `{"choices":[]}`, `{"choices":[{}]}`, `{"candidates":[]}`, `{"choices":[{"message"`,
			events("{}"), events("[DONE]"), events("hello"), `{"x":` + deep, events(`{"x":` + deep),
		}
		for _, other := range dialects {
			for _, stream := range []bool{false, true} {
				if _, body, _ := EncodeResponse(endpoint(other), &Request{Stream: stream}, replyOf(call("a", "f", "{}"))); other != d {
					bodies = append(bodies, string(body))
				}
			}
		}
		for _, body := range bodies {
			var failure *llm.Error
			reply, err := DecodeResponse(endpoint(d), http.StatusOK, jsonType, []byte(body))
			if reply != nil || err == nil || errors.Is(err, ErrCut) || errors.As(err, &failure) {
				t.Errorf("%s %.60q: got %v, %v", d, body, reply, err)
			}
		}
		for _, body := range []string{"", "{}", "[]", `{"messages":"a","contents":1,"input":1}`, deep} {
			if r, err := DecodeRequest(endpoint(d), []byte(body)); err == nil {
				t.Errorf("%s request %.60q: got %+v", d, body, r)
			}
		}
	}
}

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) []byte {
		return fmt.Appendf(nil, `{"messages":[],"text":"%s\"","x":%s%s}`, strings.Repeat("[", 500), strings.Repeat("[", depth-1), strings.Repeat("]", depth-1))
	}
	if _, err := DecodeRequest(endpoint(Chat), nested(codec.MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := DecodeRequest(endpoint(Chat), nested(codec.MaxDepth+1)); !errors.Is(err, codec.ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}

// A stream cut at any byte gives a prefix of its text, and ErrCut unless nothing of the reply is lost.
func TestEveryCutIsNoticed(t *testing.T) {
	reply := replyOf(llm.Part{Kind: llm.PartText, Text: "héllo there"}, call("a", "f", `{"x":1}`))
	for i, d := range append([]Dialect{Gemini}, dialects...) {
		contentType, body, err := EncodeResponse(endpoint(d), &Request{Stream: true, JSONArray: i == 0}, reply)
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := DecodeResponse(endpoint(d), http.StatusOK, contentType, body)
		for size := 1; size < len(body); size++ {
			got, err := DecodeResponse(endpoint(d), http.StatusOK, contentType, body[:size])
			if err == nil && describeReply(got) == describeReply(whole) {
				continue
			}
			if !errors.Is(err, ErrCut) || got != nil && !strings.HasPrefix(whole.Message.Text(), got.Message.Text()) {
				t.Fatalf("%s cut to %q: got %s, %v", d, body[:size], describeReply(got), err)
			}
		}
	}
}

func TestStreamsHaveTheFullEventSequence(t *testing.T) {
	reply := replyOf(llm.Part{Kind: llm.PartReasoning, Text: "let me see"}, llm.Part{Kind: llm.PartText, Text: "hello there"}, call("a", "f", `{"x":1}`))
	for d, want := range map[Dialect]string{
		Anthropic: "message_start " + strings.Repeat("content_block_start content_block_delta content_block_stop ", 3) + "message_delta message_stop",
		Responses: "created in_progress output_item.added reasoning_summary_part.added reasoning_summary_text.delta reasoning_summary_text.done " +
			"reasoning_summary_part.done output_item.done output_item.added content_part.added output_text.delta output_text.done content_part.done " +
			"output_item.done output_item.added function_call_arguments.delta function_call_arguments.done output_item.done completed",
	} {
		_, body, _ := EncodeResponse(endpoint(d), &Request{Stream: true}, reply)
		var names []string
		for _, block := range sse.Split(body) {
			event, _ := sse.Parse(block)
			names = append(names, strings.TrimPrefix(event.Name, "response."))
		}
		if got := strings.Join(slices.Compact(names), " "); got != want {
			t.Errorf("%s: got %s\nwant %s", d, got, want)
		}
	}
}

func TestCallsAreWrittenInTheFormOfTheirTool(t *testing.T) {
	for _, c := range []struct {
		d             Dialect
		request       string
		call          llm.Part
		want, reading string
	}{
		{Chat, chatRequest, call("a", "sql", `{"input":"select 1"}`), `"type":"custom"`, `a sql {"input":"select 1"}`},
		{Chat, `{"messages":[],"functions":[{"name":"f"}]}`, call("a", "f", `{"x":1}`), `"finish_reason":"function_call"`, ` f {"x":1}`},
		{Responses, responsesRequest, call("a", "sql", `{"input":"select 1"}`), `"type":"custom_tool_call"`, `a sql {"input":"select 1"}`},
		{Responses, responsesRequest, call("a", "f", `{}`), `"namespace":"crm"`, `a f {}`},
		{Responses, responsesRequest, call("a", "computer", `{"type":"wait"}`), `"action":{"type":"wait"},"pending_safety_checks":[]`, `a computer {"type":"wait"}`},
	} {
		r, err := DecodeRequest(endpoint(c.d), []byte(c.request))
		if err != nil {
			t.Fatal(err)
		}
		for _, r.Stream = range []bool{false, true} {
			contentType, body, _ := EncodeResponse(endpoint(c.d), r, replyOf(c.call))
			reply, err := DecodeResponse(endpoint(c.d), http.StatusOK, contentType, body)
			if err != nil || !strings.Contains(string(body), c.want) || describe(reply.Message.Parts) != "tool_call("+c.reading+")" {
				t.Errorf("want %s in %s\nread as %s, %v", c.want, body, describeReply(reply), err)
			}
		}
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	with := func(parts ...llm.Part) llm.Request {
		return llm.Request{Model: "m", Messages: []llm.Message{replyOf(parts...).Message}}
	}
	for _, d := range dialects {
		for want, r := range map[string]llm.Request{
			"names no model":       {},
			`the role "robot"`:     {Model: "m", Messages: []llm.Message{{Role: "robot"}}},
			"not a JSON object":    with(call("a", "f", "[1]")),
			"lacks that content":   with(llm.Part{Kind: llm.PartMedia, Media: &llm.Media{}}),
			`the kind "" `:         with(llm.Part{Text: "hi"}),
			"of the role tool":     with(llm.Part{Kind: llm.PartToolResult, Result: &llm.ToolResult{}}),
			"its native form":      with(llm.Part{Kind: llm.PartOpaque, Native: &llm.Native{}}),
			"it is not valid JSON": {Model: "m", Tools: []llm.Tool{{Name: "f", Schema: []byte("{")}}},
			"no number NaN":        {Model: "m", Temperature: new(math.NaN())},
		} {
			if _, body, err := EncodeRequest(d, r, false); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %s, %v; want %s", d, body, err, want)
			}
		}
		if _, body, err := EncodeResponse(endpoint(d), &Request{}, replyOf(llm.Part{Kind: llm.PartToolCall})); err == nil {
			t.Errorf("%s wrote a missing call as %s", d, body)
		}
	}
}

func TestAuthorize(t *testing.T) {
	for d, want := range map[Dialect]string{
		Chat:      "map[Authorization:[Bearer k] Content-Type:[application/json]]",
		Responses: "map[Authorization:[Bearer k] Content-Type:[application/json]]",
		Anthropic: "map[Anthropic-Version:[2023-06-01] Content-Type:[application/json] X-Api-Key:[k]]",
		Gemini:    "map[Content-Type:[application/json] X-Goog-Api-Key:[k]]",
	} {
		keyed, keyless := http.Header{}, http.Header{}
		Authorize(d, keyed, "k")
		Authorize(d, keyless, "")
		if fmt.Sprint(keyed) != want || len(keyless) != len(keyed)-1 {
			t.Errorf("%s: %v, and with no key %v", d, keyed, keyless)
		}
	}
}

func TestBilled(t *testing.T) {
	for _, c := range []struct{ request, response, want string }{
		{`{"model":"a"}`, `{"model":"b","usage":{"prompt_tokens":8,"total_tokens":8}}`, "b &{8 0 0 0 0}"},
		{`{"model":"a"}`, `{"usage":{"total_tokens":4}}`, "a &{4 0 0 0 0}"},
		{`{}`, `{"usageMetadata":{"promptTokenCount":3}}`, "url &{3 0 0 0 0}"},
		{`{}`, `{"predictions":[{"embeddings":{"statistics":{"token_count":2}}},{"embeddings":{"statistics":{"token_count":3}}}]}`, "url &{5 0 0 0 0}"},
		{`{"model":"a"}`, `{"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":2},"output_tokens":4}}`, "a &{9 4 2 0 0}"},
		{`{"model":"a"}`, `{"usage":{"input_tokens":9,"cache_read_input_tokens":2,"output_tokens":4}}`, "a &{11 4 2 0 0}"},
		{`{"model":"a"}`, `{"prompt_eval_count":9,"eval_count":4}`, "a &{9 4 0 0 0}"},
		{`{"model":"a"}`, events(`{"usage":null}`, `{"usage":{"prompt_tokens":2,"completion_tokens":1}}`, "[DONE]"), "a &{2 1 0 0 0}"},
		{`{"model":"models/a"}`, `{"embeddings":[]}`, "a <nil>"},
		{"\x00", "\xff", "url <nil>"},
	} {
		model, usage := Billed(Endpoint{Kind: Embed, Model: "url"}, []byte(c.request), []byte(c.response))
		if got := fmt.Sprint(model, " ", usage); got != c.want {
			t.Errorf("%s: got %s, want %s", c.response, got, c.want)
		}
	}
}

func TestHistoryIsWrittenAgainAsItCame(t *testing.T) {
	for d, history := range map[Dialect]string{
		Chat: `{"role":"assistant","content":null,"function_call":{"name":"f","arguments":"{}"}},{"role":"function","name":"f","content":"ok"}`,
		Responses: `{"type":"message","role":"assistant","status":"completed","id":"msg_1","content":[{"type":"output_text","text":"a","annotations":[],"logprobs":[]},{"type":"refusal","refusal":"b"}]},
			{"type":"shell_call","call_id":"a","action":{}},{"type":"apply_patch_call","call_id":"b","operation":{}},
			{"type":"tool_search_call","call_id":"c","execution":"client","arguments":{}},{"type":"custom_tool_call","call_id":"d","name":"sql","input":"x"},
			{"type":"shell_call_output","call_id":"a","output":[{"stdout":"x"}]},{"type":"apply_patch_call_output","call_id":"b","status":"failed","output":"no"},
			{"type":"tool_search_output","execution":"client","status":"completed","call_id":"c","tools":[]},{"type":"custom_tool_call_output","call_id":"d","output":"1"},
			{"type":"mcp_approval_response","approve":true},{"role":"user","content":[{"type":"input_audio"}]},{"type":"item_reference","id":"i"}`,
	} {
		history = "[" + strings.ReplaceAll(history, "\n\t\t\t", "") + "]"
		r, err := DecodeRequest(endpoint(d), fmt.Appendf(nil, `{"model":"m","messages":%s,"input":%[1]s}`, history))
		if err != nil {
			t.Fatal(err)
		}
		if _, body, err := EncodeRequest(d, r.Request, false); !strings.Contains(string(body), history) {
			t.Errorf("got  %s (%v)\nwant %s", body, err, history)
		}
	}
}
