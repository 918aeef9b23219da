package replay_test

import (
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/replay"
)

// BenchmarkPlainCase is what a case with one call and no rules pays for matching.
func BenchmarkPlainCase(b *testing.B) {
	request := cassette.Request{Method: "POST", Path: "/openai/v1/chat/completions",
		Body: `{"model":"gpt-4o","messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Where is order 42?"}]}`}
	recorded, redactor := []cassette.Exchange{{Request: request, Response: cassette.Response{Body: `{"choices":[]}`}}}, redact.New(nil)
	for b.Loop() {
		if _, _, err := replay.NewPlayer(recorded, match.Rules{}, redactor).Take(request); err != nil {
			b.Fatal(err)
		}
	}
}
