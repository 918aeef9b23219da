package wire

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

func responseOf(items string) string {
	return `{"object":"response","status":"completed","error":null,"output":[` + items + `]}`
}

const (
	created   = `{"type":"response.created","response":{"id":"r","status":"in_progress","output":[]}}`
	completed = `{"type":"response.completed","response":{"id":"r","status":"completed","output":[],"usage":{"input_tokens":9,"output_tokens":4}}}`
)

var responsesReplies = []replyCase{
	{
		name: "reasoning, text and a call",
		body: responseOf(`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"a"},{"type":"summary_text","text":"b"}],"encrypted_content":"E"},
			{"type":"message","id":"msg_1","phase":"commentary","role":"assistant","content":[{"type":"output_text","text":"hi"}]},
			{"type":"function_call","id":"fc_1","call_id":"a","namespace":"crm","name":"f","arguments":""}`),
		want: "reasoning(a\n\nb~E) text(hi) tool_call(a f {}) -> tool_calls",
		back: []string{`{"type":"reasoning","id":"rs_1",`, `"encrypted_content":"E"`, `"id":"msg_1","phase":"commentary"`, `"id":"fc_1","namespace":"crm","call_id":"a"`},
	},
	{name: "refusal", body: responseOf(`{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"no"}]}`), want: "refusal(no) -> refusal"},
	{name: "a message with no role", body: responseOf(`{"type":"message","content":[{"type":"output_text","text":"hi"}]}`), want: "text(hi) -> end"},
	{
		name: "tools that the agent runs",
		body: responseOf(`{"type":"computer_call","call_id":"a","action":{"type":"click"}},{"type":"computer_call","call_id":"b","actions":[{"type":"wait"}]},
			{"type":"local_shell_call","call_id":"c","action":{"command":["ls"]}},{"type":"shell_call","call_id":"d","action":{"commands":["ls"]},"environment":null},
			{"type":"apply_patch_call","call_id":"e","operation":{"path":"p"}},{"type":"custom_tool_call","call_id":"f","name":"sql","input":"select 1"},
			{"type":"tool_search_call","call_id":"g","execution":"client","arguments":{"q":1}}`),
		want: `tool_call(a computer {"type":"click"}) tool_call(b computer {"actions":[{"type":"wait"}]}) tool_call(c local_shell {"command":["ls"]}) ` +
			`tool_call(d shell {"commands":["ls"]}) tool_call(e apply_patch {"path":"p"}) tool_call(f sql {"input":"select 1"}) tool_call(g tool_search {"q":1}) -> tool_calls`,
		back: []string{`{"type":"custom_tool_call","call_id":"f","name":"sql","input":"select 1"}`},
	},
	{
		name: "tools that the provider ran",
		body: responseOf(`{"type":"web_search_call","id":"a","action":{"query":"q"}},{"type":"code_interpreter_call","id":"b","code":"1"},
			{"type":"mcp_call","id":"c","name":"ask","arguments":"{}"},{"type":"tool_search_call","id":"d","call_id":null,"execution":"server","arguments":{}},
			{"type":"shell_call","call_id":"e","action":{},"environment":{"type":"container_reference"}},{"type":"shell_call_output","call_id":"e","output":[]},
			{"type":"mcp_approval_request","id":"f"}`),
		want: `provider_tool(a web_search {"query":"q"}) provider_tool(b code_interpreter {"code":"1"}) provider_tool(c ask {}) provider_tool(d tool_search {}) provider_tool(e shell {}) opaque() opaque() -> end`,
		back: []string{`{"type":"shell_call_output","call_id":"e","output":[]},{"type":"mcp_approval_request","id":"f"}`},
	},
	{
		name: "out of tokens", want: "-> length {9 4 2 0 4}",
		body: `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[],
			"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":2},"output_tokens":4,"output_tokens_details":{"reasoning_tokens":4},"total_tokens":13}}`,
	},
	{name: "queued", body: `{"object":"response","status":"queued","output":[],"usage":null}`, want: "-> paused"},
	{name: "failed", body: `{"object":"response","status":"failed","error":{"code":"server_error","message":"died"}}`, want: "-> other", err: "answered 500: died"},
	{name: "failed without a reason", body: `{"status":"failed","error":null,"output":[]}`, want: "-> other", err: "the response failed"},
	{
		name: "a last event with empty output", want: `text(hi) tool_call(a f {"x":1}) -> tool_calls {9 4 0 0 0}`,
		body: events(created, `{"type":"response.output_item.done","output_index":0,"item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}}`,
			`{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","call_id":"a","name":"f","arguments":""}}`,
			`{"type":"response.function_call_arguments.delta","output_index":1,"delta":"{\"x\":1}"}`, completed, "[DONE]"),
	},
	{
		name: "deltas alone, named by their event", want: "text(hi) -> end {9 4 0 0 0}",
		body: "event: response.output_text.delta\n" + events(`{"output_index":4000000000,"delta":"hi"}`, completed),
	},
	{name: "cut", body: events(created, `{"type":"response.output_text.delta","delta":"h"}`), want: "text(h) ->", err: ErrCut.Error()},
	{name: "an error event", body: events(created, `{"type":"error","code":"rate_limit_exceeded","message":"slow down"}`), want: "->", err: "answered 429: slow down"},
	{name: "a failed stream", body: events(created, `{"type":"response.failed","response":{"error":{"message":"died"}}}`), want: "-> other", err: "reported: died"},
}

func TestResponsesReplies(t *testing.T) { checkReplies(t, Responses, responsesReplies) }

const responsesRequest = `{"model":"m","instructions":"be brief","input":[
	{"role":"user","content":[{"type":"input_text","text":"see"},{"type":"input_image","image_url":"https://example.com/a.png"},{"type":"input_file","file_data":"data:application/pdf;base64,YWJj"}]},
	{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E"},{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},
	{"type":"computer_call","call_id":"b","action":{"type":"screenshot"}},
	{"type":"function_call_output","call_id":"a","output":[{"type":"input_text","text":"ok"},{"type":"input_image","file_id":"F"}]},
	{"type":"computer_call_output","call_id":"b","output":{"type":"computer_screenshot","image_url":"data:image/png;base64,YWJj"}},
	{"type":"function_call_output","call_id":"earlier","output":""},
	{"role":"assistant","content":"one"},{"role":"assistant","content":"two"}],
	"tools":[{"type":"namespace","name":"crm","tools":[{"type":"function","name":"f"}]},{"type":"custom","name":"sql"},{"type":"computer_use_preview"},{"type":"web_search"},
		{"type":"apply_patch"},{"type":"shell","environment":{"type":"container_auto"}},{"type":"tool_search"},{"type":"mcp","server_label":"s"}],
	"tool_choice":{"type":"apply_patch"},"text":{"format":{"type":"json_schema","name":"o","schema":{}}}}`

func TestResponsesRequest(t *testing.T) {
	r := checkRequest(t, Responses, responsesRequest, `
system: text(be brief)
user: text(see) media(image/*:https://example.com/a.png) media(application/pdf:abc)
assistant: reasoning(~E) tool_call(a f {}) tool_call(b computer {"type":"screenshot"})
tool: tool_result(a f ok image/*:F) tool_result(b computer  image/png:abc) tool_result(earlier  )
assistant: text(one)
assistant: text(two)
tool f
tool sql
tool computer
tool apply_patch
choice {None:false Required:false Name:apply_patch}
output {}`)
	_, body, err := EncodeRequest(Responses, llm.Request{Model: "m", Messages: r.Messages}, false)
	if want := `{"type":"computer_call_output","call_id":"b","output":{"type":"computer_screenshot","image_url":"data:image/png;base64,YWJj"}}`; !strings.Contains(string(body), want) {
		t.Errorf("%s (%v)\nlacks %s", body, err, want)
	}
}
