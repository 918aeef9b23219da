package wire

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

const messageStart = `{"type":"message_start","message":{"id":"m","content":[],"usage":{"input_tokens":5,"cache_read_input_tokens":20,"cache_creation_input_tokens":10,"output_tokens":1}}}`

func blockStart(block string) string {
	return `{"type":"content_block_start","index":7,"content_block":` + block + `}`
}

func blockDelta(delta string) string {
	return `{"type":"content_block_delta","index":7,"delta":` + delta + `}`
}

func messageStream(stop, usage string, body ...string) string {
	return events(messageStart) + "event: ping\ndata: {}\n\n" + events(body...) +
		events(`{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{`+usage+`}}`, `{"type":"message_stop"}`)
}

var anthropicReplies = []replyCase{
	{
		name: "thinking",
		body: messageStream("tool_use", `"input_tokens":null,"output_tokens":9,"output_tokens_details":{"thinking_tokens":4}`,
			blockStart(`{"type":"thinking","thinking":"","signature":""}`), blockDelta(`{"type":"thinking_delta","thinking":"hm"}`), blockDelta(`{"type":"signature_delta","signature":"S"}`),
			blockStart(`{"type":"redacted_thinking","data":"D"}`),
			blockStart(`{"type":"tool_use","id":"a","name":"f","input":{}}`), blockDelta(`{"type":"input_json_delta","partial_json":""}`)),
		want: "reasoning(hm~S) reasoning(~D) tool_call(a f {}) -> tool_calls {35 9 20 10 4}",
		back: []string{`{"type":"thinking","thinking":"hm","signature":"S"},{"type":"redacted_thinking","data":"D"},{"type":"tool_use"`},
	},
	{
		name: "a search",
		body: messageStream("pause_turn", `"input_tokens":50,"output_tokens":9`,
			blockStart(`{"type":"server_tool_use","id":"a","name":"web_search","input":{}}`), blockDelta(`{"type":"input_json_delta","partial_json":"{\"query\": \"q\"}"}`),
			blockStart(`{"type":"web_search_tool_result","tool_use_id":"a","content":[]}`),
			blockStart(`{"type":"text","text":""}`), blockDelta(`{"type":"citations_delta","citation":{"cited_text":"x"}}`), blockDelta(`{"type":"text_delta","text":"hi"}`)),
		want: `provider_tool(a web_search {"query":"q"}) opaque() text(hi) -> paused {80 9 20 10 0}`,
		back: []string{`"name":"web_search","input":{"query":"q"}},{"type":"web_search_tool_result"`},
	},
	{
		name: "compaction counts, and the advisor does not",
		body: messageStream("end_turn", `"input_tokens":7,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":2,"iterations":[
			{"type":"compaction","input_tokens":100,"cache_read_input_tokens":1000,"output_tokens":30},{"type":"advisor_message","input_tokens":500,"output_tokens":50},{"type":"message","input_tokens":7,"output_tokens":2}]`,
			blockStart(`{"type":"compaction","content":null}`), blockDelta(`{"type":"compaction_delta","content":"so far"}`)),
		want: "opaque() -> end {1107 32 1000 0 0}", back: []string{`{"type":"compaction","content":"so far"}`},
	},
	{
		name: "arguments cut by the token limit",
		body: messageStream("max_tokens", `"input_tokens":0,"output_tokens":9`, blockStart(`{"type":"tool_use","id":"a","name":"f","input":{}}`), blockDelta(`{"type":"input_json_delta","partial_json":"{\"x\""}`)),
		want: `tool_call(a f {} bad:{"x") -> length {35 9 20 10 0}`,
	},
	{
		name: "a call from the provider's code",
		body: events(`{"type":"message_start","message":{"content":[{"type":"tool_use","id":"a","name":"f","input":{"x":1},"caller":{"type":"code_execution_20260120","tool_id":"s"}}],"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`),
		want: `tool_call(a f {"x":1}) -> tool_calls`, back: []string{`"caller":{"type":"code_execution_20260120"`},
	},
	{name: "refusal", body: `{"type":"message","content":[],"stop_reason":"refusal","usage":{"input_tokens":3,"cache_read_input_tokens":null,"output_tokens":0}}`, want: "-> refusal {3 0 0 0 0}"},
	{
		name: "overloaded", want: "text(h) -> {35 1 20 10 0}", err: "answered 529: Overloaded",
		body: events(messageStart, blockStart(`{"type":"text","text":"h"}`), `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`),
	},
}

func TestAnthropicReplies(t *testing.T) { checkReplies(t, Anthropic, anthropicReplies) }

const anthropicRequest = `{"model":"m","max_tokens":5,"messages":[
	{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YWJj"}},{"type":"document","source":{"type":"text","media_type":"text/plain","data":"abc"}},{"type":"search_result"}]},
	{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[{"type":"text","text":"no"},{"type":"tool_reference","tool_name":"g"}]},{"type":"text","text":"go on"}]}],
	"system":[{"type":"text","text":"be brief","cache_control":{"type":"ephemeral"}}],
	"tools":[{"name":"f","input_schema":{}},{"type":"bash_20250124","name":"bash"},{"type":"text_editor_20250728","name":"str_replace_based_edit_tool"},{"type":"web_search_20250305","name":"web_search"},{"type":"mcp_toolset"}],
	"tool_choice":{"type":"tool","name":"f"},"output_format":{"type":"json_schema","schema":{}},"output_config":{"effort":"low"}}`

func TestAnthropicRequest(t *testing.T) {
	checkRequest(t, Anthropic, anthropicRequest, `
system: text(be brief)
user: media(image/png:abc) media(text/plain:abc) opaque()
assistant: tool_call(a f {})
tool: tool_result(a f no
{"type":"tool_reference","tool_name":"g"} failed)
user: text(go on)
tool f {}
tool bash
tool str_replace_based_edit_tool
choice {None:false Required:false Name:f}
output {}`)
}

func TestAnthropicRequestHasWhatTheAPIRequires(t *testing.T) {
	result := func(id string) llm.Message {
		return llm.Message{Role: llm.RoleTool, Parts: []llm.Part{{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: id}}}}
	}
	foreign := llm.Part{Kind: llm.PartReasoning, Signature: "E", Native: &llm.Native{Dialect: string(Responses), JSON: []byte("{}")}}
	reply := replyOf(llm.Part{Kind: llm.PartReasoning, Text: "unsigned"}, foreign, llm.Part{Kind: llm.PartText}, call("a", "f", ""), call("b", "f", "{ }"))
	_, body, err := EncodeRequest(Anthropic, llm.Request{Model: "m", Tools: []llm.Tool{{Name: "f"}}, Messages: []llm.Message{reply.Message, result("a"), result("b")}}, false)
	want := `{"model":"m","max_tokens":4096,"messages":[
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}},{"type":"tool_use","id":"b","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"},{"type":"tool_result","tool_use_id":"b"}]}],
		"tools":[{"name":"f","input_schema":{"type":"object","properties":{}}}]}`
	if want = strings.ReplaceAll(want, "\n\t\t", ""); string(body) != want {
		t.Errorf("got  %s (%v)\nwant %s", body, err, want)
	}
}
