package wire

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

func chatReply(message, rest string) string {
	return `{"choices":[{"message":{"role":"assistant",` + message + `},"finish_reason":"stop"}]` + rest + `}`
}

func chatStream(deltas ...string) string {
	var chunks []string
	for _, delta := range deltas {
		chunks = append(chunks, `{"choices":[{"index":0,"delta":{`+delta+`},"finish_reason":null}],"usage":null}`)
	}
	return events(append(chunks, `{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`, "[DONE]")...)
}

func callStream(calls ...string) string {
	var deltas []string
	for _, delta := range calls {
		deltas = append(deltas, `"tool_calls":[{`+delta+`}]`)
	}
	return chatStream(deltas...)
}

func chatUsage(counts string) string { return chatReply(`"content":""`, `,"usage":{`+counts+`}`) }

const twoCalls = `tool_call(a f {"x":1}) tool_call(b g {"y":2}) -> tool_calls`

var chatReplies = []replyCase{
	{name: "nulls", body: chatReply(`"content":"hi","refusal":null,"tool_calls":null,"function_call":null,"audio":null,"reasoning":null`, `,"usage":null,"error":null`), want: "text(hi) -> end"},
	{name: "refusal", body: chatStream(`"content":null,"refusal":"I can"`, `"refusal":"not"`), want: "refusal(I cannot) -> refusal"},
	{name: "filtered", body: `{"choices":[{"index":0,"finish_reason":"content_filter"}]}`, want: "-> refusal"},
	{name: "spoken", body: chatReply(`"content":null,"audio":{"id":"a","transcript":"hi"}`, ""), want: "text(hi) -> end"},
	{name: "unnumbered choices", body: `{"choices":[{"message":{"content":"a"}},{"message":{"content":"b"}}]}`, want: "text(a) -> | text(b)"},
	{
		name: "choices out of order",
		body: events(`{"choices":[{"index":999999999999,"delta":{"content":"b"}}]}`, `{"choices":[{"index":0,"delta":{"content":"a"}}]}`, "[DONE]"),
		want: "text(a) -> | text(b)",
	},
	{
		name: "Azure's chunks without choices or deltas",
		body: events(`{"id":"","choices":[],"prompt_filter_results":[]}`, `{"choices":[{"index":0,"content_filter_results":{}}]}`) + chatStream(`"content":"hi"`),
		want: "text(hi) -> end",
	},
	{
		name: "the message so far beside each delta",
		body: events(`{"choices":[{"delta":{"content":"a"},"message":{"content":"a"}}]}`, `{"choices":[{"delta":{"content":"b"},"message":{"content":"ab"},"finish_reason":"stop"}]}`),
		want: "text(ab) -> end",
	},

	{name: "reasoning_content", body: chatStream(`"reasoning_content":"h"`, `"reasoning_content":"m","reasoning":"m"`, `"content":"hi"`), want: "reasoning(hm) text(hi) -> end", back: []string{`"reasoning_content":"hm"`}},
	{
		name: "reasoning_details",
		body: chatStream(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0}]`,
			`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`,
			`"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D","index":0}]`),
		want: "reasoning(hm~S) -> end",
		back: []string{`"reasoning":"hm","reasoning_details":[{"type":"reasoning.text","index":0,"text":"hm","signature":"S"},{"type":"reasoning.encrypted","data":"D","index":0}]`},
	},
	{
		name: "Gemini's signature on a call",
		body: callStream(`"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}`),
		want: "tool_call(a f {}~S) -> tool_calls", back: []string{`"extra_content":{"google":{"thought_signature":"S"}}}]`},
	},
	{
		name: "Mistral's content lists",
		body: chatStream(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"h"}]}]`, `"content":[{"type":"thinking","thinking":[{"type":"text","text":"m"}]},{"type":"text","text":"h"}]`, `"content":"i"`),
		want: "reasoning(hm) text(hi) -> end",
		back: []string{`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"hi"}]`},
	},
	{name: "think tags", body: chatStream(`"content":"\n<th"`, `"content":"ink>a<b</"`, `"content":"think>\n"`, `"content":"\nhi"`), want: "reasoning(a<b) text(hi) -> end", back: []string{`"content":"<think>a<b</think>hi"`}},
	{name: "an unclosed think tag", body: chatReply(`"content":"<think>hm</th"`, ""), want: "reasoning(hm</th) -> end"},
	{name: "a think tag further on", body: chatReply(`"content":"Use <think>x</think>"`, ""), want: "text(Use <think>x</think>) -> end"},
	{name: "the start of no tag", body: chatStream(`"content":" <t"`), want: "text( <t) -> end"},

	{
		name: "interleaved calls", want: twoCalls,
		body: callStream(`"index":0,"id":"a","function":{"name":"f"}`, `"index":1,"id":"b","function":{"name":"g"}`, `"index":0,"function":{"arguments":"{\"x\": 1}"}`, `"index":1,"function":{"arguments":"{\"y\":2}"}`),
	},
	{
		name: "calls with no index", want: twoCalls,
		body: callStream(`"id":"a","function":{"name":"f","arguments":"{\"x\""}`, `"function":{"arguments":":1}"}`, `"id":"b","function":{"name":"g","arguments":""}`, `"function":{"arguments":"{\"y\":2}"}`),
	},
	{
		name: "calls with one index", want: twoCalls,
		body: callStream(`"index":0,"id":"a","function":{"name":"f","arguments":{"x":1}}`, `"index":0,"id":"b","function":{"name":"g","arguments":"{\"y\":2}"}`),
	},
	{
		name: "calls with one id", want: `tool_call(a f {"x":1}) tool_call(a f {"x":2}) -> tool_calls`,
		body: callStream(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}`, `"index":1,"id":"a","function":{"name":"f","arguments":"{\"x\":"}`, `"index":1,"id":"a","function":{"arguments":"2}"}`),
	},
	{
		name: "calls with no id or index", want: `tool_call( f {}) tool_call( f {"x":1}) tool_call( f {"x":2}) -> tool_calls`,
		body: callStream(`"id":"","function":{"name":"f","arguments":"{}"}`, `"function":{"name":"f","arguments":"{\"x\":1}"}`, `"function":{"name":"f","arguments":"{\"x\":2}"}`),
	},
	{
		name: "id and name in every delta", want: `tool_call(a f {"x":{"y":"}"},"z":{}}) -> tool_calls`,
		body: callStream(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":{\"y\":\"}\"},\"z\":"}`, `"index":0,"id":"a","function":{"name":"f","arguments":"{}}"}`),
	},
	{
		name: "a new id in every delta", want: `tool_call(a f {"x":1}) -> tool_calls`,
		body: callStream(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}`, `"index":0,"id":"b","function":{"name":"","arguments":":1}"}`),
	},
	{
		name: "a placeholder for the arguments", want: `tool_call(a f {"x":1}) -> tool_calls`,
		body: callStream(`"index":0,"id":"a","function":{"name":"f","arguments":"{}"}`, `"index":0,"function":{"arguments":"{\"x\":1}"}`),
	},
	{
		name: "arguments that are no object",
		body: chatReply(`"tool_calls":[{"id":"a","function":{"name":"f","arguments":""}},{"id":"b","function":{"name":"f","arguments":"null"}},{"id":"c","function":{"name":"f","arguments":"{\"x\":"}},{"id":"d","function":{"name":"f","arguments":"[1]"}}]`, ""),
		want: `tool_call(a f {}) tool_call(b f {}) tool_call(c f {} bad:{"x":) tool_call(d f {} bad:[1]) -> tool_calls`, back: []string{`"arguments":"{\"x\":"`},
	},
	{
		name: "a custom tool", body: chatReply(`"tool_calls":[{"id":"a","type":"custom","custom":{"name":"sql","input":"select 1"}}]`, ""),
		want: `tool_call(a sql {"input":"select 1"}) -> tool_calls`, back: []string{`"type":"custom","custom":{"name":"sql","input":"select 1"}`},
	},
	{
		name: "function_call", body: chatStream(`"function_call":{"name":"f","arguments":"{\"x\""}`, `"function_call":{"arguments":":1}"}`),
		want: `tool_call( f {"x":1}) -> tool_calls`, back: []string{`"function_call":{"name":"f"`},
	},
	{
		name: "both forms of one call", want: `tool_call(a f {}) -> tool_calls`,
		body: chatReply(`"function_call":{"name":"f","arguments":"{}"},"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]`, ""),
	},
	{
		name: "a tool that Groq ran", want: `provider_tool( search {"q":1}) text(hi) -> end`,
		body: chatStream(`"executed_tools":[{"index":0,"type":"search","arguments":"{\"q\":1}"}]`, `"executed_tools":[{"index":0,"type":"search","arguments":"{\"q\":1}","output":"o"}]`, `"content":"hi"`),
	},

	{name: "OpenAI's counts", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":3}`), want: "-> end {10 5 4 0 3}"},
	{name: "DeepSeek's counts", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"prompt_cache_hit_tokens":8,"prompt_cache_miss_tokens":2`), want: "-> end {10 5 8 0 0}"},
	{name: "reasoning outside the completion", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"total_tokens":18,"completion_tokens_details":{"reasoning_tokens":3}`), want: "-> end {10 8 0 0 3}"},
	{name: "reasoning only in the total", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"total_tokens":35`), want: "-> end {10 25 0 0 20}"},
	{name: "reasoning outside the total too", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"completion_tokens_details":{"reasoning_tokens":50}`), want: "-> end {10 55 0 0 50}"},
	{name: "reasoning overestimated", body: chatUsage(`"prompt_tokens":10,"completion_tokens":10,"total_tokens":20,"completion_tokens_details":{"reasoning_tokens":11}`), want: "-> end {10 10 0 0 10}"},
	{name: "cache outside the prompt", body: chatUsage(`"prompt_tokens":10,"completion_tokens":5,"total_tokens":115,"cache_read_input_tokens":100`), want: "-> end {110 5 100 0 0}"},
	{
		name: "Vercel's counts for Gemini", want: "-> end {10 8 0 0 3}",
		body: chatReply(`"provider_metadata":{"google":{"usageMetadata":{"candidatesTokenCount":5,"thoughtsTokenCount":3}}}`, `,"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}`),
	},
	{
		name: "Groq's counts, repeated", want: "text(a) -> end {3 2 0 0 0}",
		body: events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"x_groq":{"usage":{"prompt_tokens":3,"completion_tokens":2}}}`, `{"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":2}}`),
	},

	{name: "an error in a 200", body: `{"error":{"code":502,"message":"upstream died"}}`, want: "nil", err: "answered 502: upstream died"},
	{name: "an error in a choice", body: `{"choices":[{"message":{"content":"a"},"error":{"message":"died"}}]}`, want: "text(a) ->", err: "reported: died"},
	{name: "an error in a stream", body: events(`{"choices":[{"delta":{"content":"a"}}]}`, `{"error":{"type":"server_error","message":"died"}}`), want: "text(a) ->", err: "answered 500: died"},
	{name: "an error event in words", body: "event: error\ndata: no capacity\n\n", want: "nil", err: "reported: no capacity"},
	{name: "a cut in the usage", body: events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`) + `data: {"usa`, want: "text(a) -> end", err: ErrCut.Error()},
	{name: "a broken event inside", body: events(`{"choices":[{"delta":{"content":"a"}}]}`, `{"choi`, "[DONE]"), want: "nil", err: "event 2: it is not valid JSON"},
	{name: "legacy completions", body: `{"choices":[{"text":"a","finish_reason":"stop"}]}`, want: "nil", err: "holds no message"},
}

func TestChatReplies(t *testing.T) { checkReplies(t, Chat, chatReplies) }

const chatRequest = `{"model":"m","stream":true,"stream_options":{"include_usage":true},"max_tokens":null,"max_completion_tokens":7,"messages":[
	{"role":"developer","content":"be brief"},
	{"role":"user","content":[{"type":"text","text":"see"},{"type":"image_url","image_url":{"url":"data:image/png;base64,YWJj"}},
		{"type":"file","file":{"file_id":"F"}},{"type":"input_audio","input_audio":{"data":"YWJj","format":"wav"}},{"type":"hologram"}]},
	{"role":"assistant","content":null,"tool_calls":[{"id":"","function":{"name":"f","arguments":"{}"}},{"id":"","function":{"name":"g","arguments":"{}"}}]},
	{"role":"tool","tool_call_id":"","content":[{"type":"text","text":"1"},{"type":"text","text":"2"}]},
	{"role":"tool","tool_call_id":"","content":{"n":3}}],
	"tools":[{"type":"function","function":{"name":"f","parameters":{"type": "object"}}},{"type":"custom","custom":{"name":"sql"}},{"type":"browser_search"}],
	"tool_choice":"any","response_format":{"type":"json_schema","json_schema":{"name":"o","schema":{}}}}`

func TestChatRequest(t *testing.T) {
	r := checkRequest(t, Chat, chatRequest, `
system: text(be brief)
user: text(see) media(image/png:abc) media(:F) media(audio/wav:abc) opaque()
assistant: tool_call( f {}) tool_call( g {})
tool: tool_result( f 1
2) tool_result( g {"n":3})
tool f {"type":"object"}
tool sql
choice {None:false Required:true Name:}
output {}`)
	if !r.Stream || !r.StreamUsage || r.MaxTokens != 7 {
		t.Errorf("settings: %+v", r)
	}
}

func TestChatSendsToolMediaAfterTheLastResult(t *testing.T) {
	result := func(id string, media ...llm.Media) llm.Message {
		return llm.Message{Role: llm.RoleTool, Parts: []llm.Part{{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: id, Name: "f", Text: "ok", Media: media}}}}
	}
	_, body, err := EncodeRequest(Chat, llm.Request{Model: "m", Messages: []llm.Message{
		replyOf(call("a", "f", "{}"), call("b", "f", "{}")).Message, result("a", llm.Media{Type: "image/png", Data: []byte("abc")}), result("b"),
	}}, false)
	if err != nil {
		t.Fatal(err)
	}
	checkRequest(t, Chat, string(body), `
assistant: tool_call(a f {}) tool_call(b f {})
tool: tool_result(a f ok) tool_result(b f ok)
user: media(image/png:abc)`)
}

func TestChatNamesTheTokenLimitByModel(t *testing.T) {
	for model, field := range map[string]string{"gpt-5": "max_completion_tokens", "o3": "max_completion_tokens", "gpt-oss:20b": "max_tokens", "open-mistral": "max_tokens"} {
		if _, body, _ := EncodeRequest(Chat, llm.Request{Model: model, MaxTokens: 9}, false); !strings.Contains(string(body), `"`+field+`":9`) {
			t.Errorf("%s lacks %s", body, field)
		}
	}
}
