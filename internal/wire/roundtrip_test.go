package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/internal/wire/sse"
	"github.com/offbook-dev/offbook/kit/llm"
)

// The generators draw only what the dialect can say, so a round trip must be exact.

var (
	anyText = rapid.OneOf(
		rapid.StringN(1, 30, -1),
		rapid.SampledFrom([]string{" ", "?", "0", "null", `{"error":"x"}`, "data: [DONE]\n\n", "a\u2028b\\", "<thin", "\ufeff"}),
	)
	anyName = rapid.StringMatching(`[a-z][a-z0-9_.-]{0,8}`)
)

func drawObject(t *rapid.T) json.RawMessage {
	leaf := rapid.OneOf(anyText.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil), rapid.SliceOfN(anyText, 0, 2).AsAny())
	object, err := json.Marshal(rapid.MapOfN(anyText, leaf, 0, 3).Draw(t, "object"))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func drawMedia(t *rapid.T) llm.Media {
	if rapid.Bool().Draw(t, "by URL") {
		return llm.Media{Type: "image/*", URL: "https://example.com/" + anyName.Draw(t, "file")}
	}
	mime := rapid.SampledFrom([]string{"image/png", "application/pdf", "text/plain", "audio/wav"}).Draw(t, "type")
	return llm.Media{Type: mime, Data: rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "data")}
}

// drawAssistant draws a reply. One that is sent back holds only reasoning that the provider would take.
func drawAssistant(t *rapid.T, d Dialect, sentBack bool) llm.Message {
	maybe := func(what string) bool { return rapid.Bool().Draw(t, what) }
	signature := func(allowed bool) string {
		if allowed && maybe("signed") {
			return anyName.Draw(t, "signature")
		}
		return ""
	}
	message := llm.Message{Role: llm.RoleAssistant}
	if part := (llm.Part{Kind: llm.PartReasoning, Text: anyText.Draw(t, "reasoning"), Signature: signature(d != Chat)}); maybe("reasons") {
		if !sentBack || d != Responses && (d != Anthropic || part.Signature != "") {
			message.Parts = append(message.Parts, part)
		}
	}
	calls := rapid.IntRange(0, 3).Draw(t, "calls")
	if calls == 0 || maybe("speaks") {
		part := llm.Part{Kind: llm.PartText, Text: anyText.Draw(t, "text"), Signature: signature(d == Gemini)}
		if (d == Chat || d == Responses && !sentBack) && calls == 0 && maybe("refuses") {
			part.Kind = llm.PartRefusal
		}
		message.Parts = append(message.Parts, part)
	}
	for i := range calls {
		part := call(fmt.Sprint("call_", i), anyName.Draw(t, "tool"), string(drawObject(t)))
		if (d == Chat || d == Responses) && maybe("bad arguments") {
			part.Call.Args, part.Call.BadArgs = []byte("{}"), `{"cut`
		}
		part.Signature = signature(d == Chat || d == Gemini)
		message.Parts = append(message.Parts, part)
	}
	return message
}

func drawResults(t *rapid.T, d Dialect, calls []llm.ToolCall) llm.Message {
	message := llm.Message{Role: llm.RoleTool}
	for _, c := range calls {
		result := &llm.ToolResult{CallID: c.ID, Name: c.Name, Text: rapid.OneOf(anyText, rapid.Just("")).Draw(t, "result")}
		result.IsError = (d == Anthropic || d == Gemini) && rapid.Bool().Draw(t, "failed")
		if d != Chat && rapid.Bool().Draw(t, "with media") {
			result.Media = []llm.Media{drawMedia(t)}
		}
		message.Parts = append(message.Parts, llm.Part{Kind: llm.PartToolResult, Result: result})
	}
	return message
}

func drawRequest(t *rapid.T, d Dialect) llm.Request {
	r := llm.Request{Model: anyName.Draw(t, "model"), MaxTokens: rapid.IntRange(1, 1e6).Draw(t, "max tokens")}
	r.Temperature = rapid.Ptr(rapid.Float64Range(0, 2), true).Draw(t, "temperature")
	r.ToolChoice = rapid.SampledFrom([]llm.ToolChoice{{}, {None: true}, {Required: true}, {Name: "f"}}).Draw(t, "choice")
	for _, name := range rapid.SliceOfNDistinct(anyName, 0, 2, rapid.ID).Draw(t, "tools") {
		r.Tools = append(r.Tools, llm.Tool{Name: name, Description: rapid.String().Draw(t, "description"), Schema: drawObject(t)})
	}
	if rapid.Bool().Draw(t, "structured") {
		if r.Output = (&llm.Output{Schema: drawObject(t), Strict: true}); d == Chat || d == Responses {
			r.Output.Name, r.Output.Strict = anyName.Draw(t, "output"), rapid.Bool().Draw(t, "strict")
		}
	}
	if rapid.Bool().Draw(t, "instructed") {
		r.Messages = append(r.Messages, llm.System(anyText.Draw(t, "system")))
	}
	for range rapid.IntRange(1, 3).Draw(t, "turns") {
		user, reply := llm.User(anyText.Draw(t, "user")), drawAssistant(t, d, true)
		if rapid.Bool().Draw(t, "with media") {
			user.Parts = append(user.Parts, llm.Part{Kind: llm.PartMedia, Media: new(drawMedia(t))})
		}
		if r.Messages = append(r.Messages, user, reply); len(reply.ToolCalls()) > 0 {
			r.Messages = append(r.Messages, drawResults(t, d, reply.ToolCalls()))
		}
	}
	return r
}

func TestRequestsRoundTrip(t *testing.T) {
	for _, d := range dialects {
		t.Run(string(d), rapid.MakeCheck(func(t *rapid.T) {
			want, stream := drawRequest(t, d), rapid.Bool().Draw(t, "stream")
			path, body, err := EncodeRequest(d, want, stream)
			if err != nil || !json.Valid(body) {
				t.Fatalf("wrote %s, %v", body, err)
			}
			got, err := DecodeRequest(recognizeURL(t, http.MethodPost, path), body)
			if err != nil {
				t.Fatal(err)
			}
			if d == Gemini { // it has no way to say that a file is some image
				untypeImages(want.Messages)
			}
			if !reflect.DeepEqual(got.Request, want) || got.Stream != stream {
				t.Fatalf("wrote %s\nread %s\nwant %s", body, asJSON(got.Request), asJSON(want))
			}
		}))
	}
}

func untypeImages(messages []llm.Message) {
	for _, message := range messages {
		for _, part := range message.Parts {
			media := part.Media
			if part.Result != nil && len(part.Result.Media) > 0 {
				media = &part.Result.Media[0]
			}
			if media != nil {
				media.Type = strings.TrimPrefix(media.Type, "image/*")
			}
		}
	}
}

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return "unwritable: " + err.Error()
	}
	return string(text)
}

func drawReply(t *rapid.T, d Dialect) *llm.Response {
	count := func(what string) int { return rapid.IntRange(0, 1e6).Draw(t, what) }
	usage := &llm.Usage{CacheRead: count("read"), Reasoning: count("reasoning")}
	if d != Gemini {
		usage.CacheWrite = count("written")
	}
	usage.Input, usage.Output = usage.CacheRead+usage.CacheWrite+count("input"), usage.Reasoning+count("output")
	reply := &llm.Response{ID: anyName.Draw(t, "id"), Model: anyName.Draw(t, "model"), Message: drawAssistant(t, d, false), Usage: usage}
	reply.Stop = rapid.SampledFrom([]llm.StopReason{llm.StopEnd, llm.StopLength, llm.StopRefusal}).Draw(t, "stop")
	switch reply.Message.Parts[len(reply.Message.Parts)-1].Kind {
	case llm.PartToolCall:
		reply.Stop = llm.StopToolCalls
	case llm.PartRefusal:
		reply.Stop = llm.StopRefusal
	}
	if (d == Chat || d == Gemini) && rapid.Bool().Draw(t, "alternative") {
		reply.Alternatives = []llm.Message{drawAssistant(t, d, false)}
	}
	return reply
}

func TestRepliesRoundTrip(t *testing.T) {
	for _, d := range dialects {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(d, " stream ", stream), rapid.MakeCheck(func(t *rapid.T) {
				want := drawReply(t, d)
				r := &Request{Stream: stream, StreamUsage: true, JSONArray: d == Gemini && stream && rapid.Bool().Draw(t, "array")}
				contentType, body, err := EncodeResponse(endpoint(d), r, want)
				if _, again, _ := EncodeResponse(endpoint(d), r, want); err != nil || !bytes.Equal(body, again) {
					t.Fatalf("wrote %s, then %s, %v", body, again, err)
				}
				got, err := DecodeResponse(endpoint(d), http.StatusOK, contentType, body)
				if err != nil || describeReply(got) != describeReply(want) || got.ID != want.ID || got.Model != want.Model {
					t.Fatalf("wrote %s\nread %s, %v\nwant %s", body, asJSON(got), err, asJSON(want))
				}
				if contentType == jsonType {
					if !json.Valid(body) {
						t.Fatalf("not JSON: %s", body)
					}
					return
				}
				if text := spoken(d, body); text != want.Message.Text() {
					t.Fatalf("the decoder handed on %q, want %q", text, want.Message.Text())
				}
				for _, block := range sse.Split(body) {
					if event, _ := sse.Parse(block); !json.Valid(event.Data) && string(event.Data) != "[DONE]" {
						t.Fatalf("not JSON: %s", block)
					}
				}
			}))
		}
	}
}

func TestEmptyRepliesRoundTrip(t *testing.T) {
	for _, d := range dialects {
		for _, stream := range []bool{false, true} {
			contentType, body, _ := EncodeResponse(endpoint(d), &Request{Request: llm.Request{Model: "m"}, Stream: stream, StreamUsage: true}, &llm.Response{})
			got, err := DecodeResponse(endpoint(d), http.StatusOK, contentType, body)
			if err != nil || describeReply(got) != "-> end {0 0 0 0 0}" || got.Model != "m" {
				t.Errorf("wrote %s\nread %s, %v", body, asJSON(got), err)
			}
		}
	}
}
