package wire

import "testing"

func chunk(parts string) string {
	return `{"candidates":[{"content":{"role":"model","parts":[` + parts + `]}}]}`
}

func lastChunk(parts string) string {
	return `{"candidates":[{"content":{"parts":[` + parts + `]},"finishReason":"STOP"}]}`
}

var geminiReplies = []replyCase{
	{
		name: "thoughts and signatures",
		body: events(chunk(`{"text":"h","thought":true}`), chunk(`{"text":"m","thought":true},{"text":"h"}`), chunk(`{"text":"i"}`),
			chunk(`{"functionCall":{"name":"f"},"thoughtSignature":"A"},{"functionCall":{"id":"b","name":"g","args":{"x": 1}}}`),
			lastChunk(`{"text":"","thoughtSignature":"B"},{"text":""}`)),
		want: `reasoning(hm) text(hi) tool_call( f {}~A) tool_call(b g {"x":1}) text(~B) -> tool_calls`,
		back: []string{`{"functionCall":{"name":"f","args":{}},"thoughtSignature":"A"}`, `{"text":"","thoughtSignature":"B"}`},
	},
	{
		name: "snake case and numbers", want: `tool_call( f {}~A) -> length {13 9 2 0 4}`,
		body: `{"candidates":[{"content":{"parts":[{"text":null,"function_call":{"name":"f"},"thought_signature":"A"}]},"finish_reason":2}],
			"usage_metadata":{"prompt_token_count":"10","tool_use_prompt_token_count":3,"cached_content_token_count":2,"candidates_token_count":5,"thoughts_token_count":4}}`,
	},
	{
		name: "an image and code",
		body: lastChunk(`{"inlineData":{"mimeType":"image/png","data":"Pz8_"},"thoughtSignature":"A"},{"executableCode":{"language":"PYTHON","code":"1"}},{"codeExecutionResult":{"output":"1"},"thoughtSignature":"B"}`),
		want: `media(image/png:???~A) provider_tool( code_execution {"language":"PYTHON","code":"1"}) opaque() -> end`,
		back: []string{`"data":"Pz8/"},"thoughtSignature":"A"`, `{"codeExecutionResult":{"output":"1"},"thoughtSignature":"B"}`},
	},
	{
		name: "a search and a fetch",
		body: `{"candidates":[{"content":{"parts":[{"text":"hi"}]},"groundingMetadata":{"webSearchQueries":["q"]},"urlContextMetadata":{"urlMetadata":[{"retrievedUrl":"u"}]},"finishReason":"STOP"}]}`,
		want: `provider_tool( google_search {"queries":["q"]}) provider_tool( url_context {"urls":["u"]}) text(hi) -> end`, back: []string{`"parts":[{"text":"hi"}]`},
	},
	{
		name: "streamed arguments",
		body: events(chunk(`{"functionCall":{"name":"f","willContinue":true},"thoughtSignature":"A"}`),
			chunk(`{"functionCall":{"partialArgs":[{"jsonPath":"$.city","stringValue":"Os","willContinue":true}],"willContinue":true}}`),
			chunk(`{"functionCall":{"partialArgs":[{"jsonPath":"$.city","stringValue":"lo"},{"jsonPath":"$.days[0].n","numberValue":0},{"jsonPath":"$.days[99999999999]","boolValue":false},{"jsonPath":"$['a.b']","nullValue":null}],"willContinue":true}}`),
			chunk(`{"functionCall":{}}`), lastChunk(`{"functionCall":{"name":"g"}}`)),
		want: `tool_call( f {"city":"Oslo","days":[{"n":0},false],"a.b":null}~A) tool_call( g {}) -> tool_calls`,
	},
	{name: "a blocked prompt", body: events(`{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{"promptTokenCount":3}}`), want: "-> refusal {3 0 0 0 0}"},
	{name: "a blocked reply", body: `{"candidates":[{"finishReason":"IMAGE_SAFETY"}]}`, want: "-> refusal"},
	{name: "a malformed call", body: `{"candidates":[{"content":{},"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, want: "-> other"},
	{name: "two candidates", body: `{"candidates":[{"index":1,"content":{"parts":[{"text":"b"}]}},{"index":0,"content":{"parts":[{"text":"a"}]}}]}`, want: "text(a) -> | text(b)"},
	{name: "the first candidate has no index", body: `{"candidates":[{"index":1,"content":{"parts":[{"text":"b"}]}},{"content":{"parts":[{"text":"a"}]}}]}`, want: "text(a) -> | text(b)"},
	{
		name: "usage after the end", want: "text(hi) -> end {3 1 0 0 0}",
		body: events(lastChunk(`{"text":"hi"}`), `{"usageMetadata":{"promptTokenCount":3,"candidatesTokenCount":1}}`, `{"usageMetadata":{"trafficType":"ON_DEMAND"}}`),
	},
	{name: "an array", body: "[" + chunk(`{"text":"h"}`) + "\n,\r\n" + lastChunk(`{"text":"i"}`) + "\n]", want: "text(hi) -> end"},
	{name: "an error in an array", body: "[" + chunk(`{"text":"h"}`) + `,{"error":{"code":503,"message":"busy","status":"UNAVAILABLE"}}]`, want: "text(h) ->", err: "answered 503: busy"},
	{
		name: "an error outside any event", want: "text(h) ->", err: "answered 503: busy",
		body: events(chunk(`{"text":"h"}`)) + "{\n  \"error\": {\n    \"code\": 503,\n    \"message\": \"busy\"\n  }\n}\n",
	},
}

func TestGeminiReplies(t *testing.T) { checkReplies(t, Gemini, geminiReplies) }

const geminiRequest = `{"system_instruction":{"parts":{"text":"be brief"}},"contents":[
	{"parts":[{"text":"see"},{"file_data":{"mime_type":"video/mp4","file_uri":"gs://b/v"},"video_metadata":{}}]},
	{"role":"model","parts":[{"function_call":{"name":"f","args":{}}}]},
	{"role":"function","parts":[{"function_response":{"name":"f","response":{"result":"5"}}},{"functionResponse":{"name":"g","response":{"name":"g","content":{"n":1}}}},
		{"functionResponse":{"name":"h","response":{"error":"no"}}},{"functionResponse":{"name":"i","response":{"result":1,"error":null}}}]}],
	"tools":[{"googleSearch":{}},{"function_declarations":[{"name":"f","parameters":{"type":6,"propertyOrdering":["type"],
		"properties":{"type":{"type":"ARRAY","min_items":"1","items":{"type":"STRING","nullable":true}},"snake_case":{"any_of":[{"type":3}]}}}}]}],
	"tool_config":{"function_calling_config":{"mode":2}},"generation_config":{"response_mime_type":"application/json","response_schema":{"type":"OBJECT"}}}`

func TestGeminiRequest(t *testing.T) {
	checkRequest(t, Gemini, geminiRequest, `
system: text(be brief)
user: text(see) media(video/mp4:gs://b/v)
assistant: tool_call( f {})
tool: tool_result( f 5) tool_result( g {"n":1}) tool_result( h no failed) tool_result( i {"result":1,"error":null})
tool f {"type":"object","properties":{"type":{"type":"array","minItems":1,"items":{"type":["string","null"]}},"snake_case":{"anyOf":[{"type":"integer"}]}}}
choice {None:false Required:true Name:}
output {"type":"object"}`)
}
