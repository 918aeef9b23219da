package wire

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAnswerAside(t *testing.T) {
	body := strings.Repeat("x", 399)
	for call, want := range map[string]struct{ member, value string }{
		"POST /anthropic/v1/messages/count_tokens":    {"input_tokens", "100"},
		"POST /openai/v1/responses/input_tokens":      {"input_tokens", "100"},
		"POST /gemini/v1beta/models/any:countTokens":  {"totalTokens", "100"},
		"GET /openai/v1/models/":                      {"data", "[]"},
		"GET /gemini/v1beta/models":                   {"models", "[]"},
		"POST /openai/v1/models":                      {},
		"GET /anthropic/v1/messages/count_tokens":     {},
		"POST /openai/v1/moderations":                 {},
		"POST /gemini/v1beta/models/any:embedContent": {},
	} {
		method, path, _ := strings.Cut(call, " ")
		got := AnswerAside(method, path, body)
		if gjson.Valid(got) != (want.member != "") || gjson.Get(got, want.member).Raw != want.value {
			t.Errorf("%s is answered with %q, want %+v", call, got, want)
		}
	}
}
