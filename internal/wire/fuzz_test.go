package wire

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

func FuzzChat(f *testing.F)      { fuzzDialect(f, Chat, chatRequest, chatReplies) }
func FuzzResponses(f *testing.F) { fuzzDialect(f, Responses, responsesRequest, responsesReplies) }
func FuzzAnthropic(f *testing.F) { fuzzDialect(f, Anthropic, anthropicRequest, anthropicReplies) }
func FuzzGemini(f *testing.F)    { fuzzDialect(f, Gemini, geminiRequest, geminiReplies) }

// fuzzDialect reads any bytes as a request and as a reply. What is read must be
// sound, and must be written as JSON, or refused, in every dialect.
func fuzzDialect(f *testing.F, d Dialect, request string, replies []replyCase) {
	f.Add([]byte(request))
	for _, c := range replies {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		Billed(Endpoint{}, body, body)
		if r, err := DecodeRequest(endpoint(d), body); err == nil {
			checkSound(t, r.Request)
		}
		reply, err := DecodeResponse(endpoint(d), http.StatusOK, "", body)
		if reply == nil {
			if err == nil {
				t.Fatal("neither a reply nor an error")
			}
			return
		}
		if u := reply.Usage; u != nil && min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Reasoning) < 0 {
			t.Fatalf("negative counts: %+v", u)
		}
		checkSound(t, llm.Request{Messages: append(reply.Alternatives, reply.Message)})
		for _, other := range dialects {
			if _, written, err := EncodeResponse(endpoint(other), &Request{}, reply); err == nil && !json.Valid(written) {
				t.Fatalf("%s wrote %s", other, written)
			}
			_, _, _ = EncodeResponse(endpoint(other), &Request{Stream: true}, reply) // it must not panic
		}
	})
}

func checkSound(t *testing.T, r llm.Request) {
	t.Helper()
	if _, err := json.Marshal(r); err != nil {
		t.Fatalf("a trace could not hold it: %v", err)
	}
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			if part.Call != nil && !strings.HasPrefix(string(part.Call.Args), "{") {
				t.Fatalf("arguments %s", part.Call.Args)
			}
		}
	}
	r.Model = "m"
	for _, d := range dialects {
		if _, written, err := EncodeRequest(d, r, false); err == nil && !json.Valid(written) {
			t.Fatalf("%s wrote %s", d, written)
		}
	}
}
