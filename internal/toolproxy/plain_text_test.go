package toolproxy

import (
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/trace"
)

func TestAResultInAnotherCharacterSetIsText(t *testing.T) {
	for media, want := range map[string]string{
		"text/html; charset=ISO-8859-1": "caf\uFFFD CANARY-7731",
		"application/json":              "caf\uFFFD CANARY-7731",
		"image/png":                     "",
	} {
		c := call{span: trace.Span{Execution: &trace.Execution{}}}
		c.readPlain(&cassette.Response{Status: 200, Header: map[string]string{"content-type": media}, Body: "caf\xe9 CANARY-7731"})
		if c.span.Text != want {
			t.Errorf("%s: got %q, want %q", media, c.span.Text, want)
		}
	}
}
