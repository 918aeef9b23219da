package recording

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
)

func TestWhichFailuresMayReplaceARecording(t *testing.T) {
	type calls = []cassette.Exchange
	call := func(question string, status int, reply string) cassette.Exchange {
		return cassette.Exchange{
			Request:  cassette.Request{Method: "POST", Path: "/openai/v1/chat/completions", Body: question},
			Response: cassette.Response{Status: status, Body: reply},
		}
	}
	const failure = `{"error":{"message":"no"}}`
	good := call("a", 200, `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`)
	provoked := call("b", 401, failure)
	for name, row := range map[string]struct {
		old, recording calls
		want           string
	}{
		"a first recording":       {nil, calls{provoked}, ""},
		"a retry that got past":   {calls{good}, calls{call("a", 429, failure), good}, ""},
		"the same failure again":  {calls{good, provoked}, calls{good, call("b, reworded", 401, failure)}, ""},
		"a bad key as a 400":      {calls{good}, calls{call("a", 400, failure)}, "status 400"},
		"a wrong address":         {calls{good}, calls{call("a", 404, "not found")}, "status 404"},
		"an error in a 200":       {calls{good}, calls{call("a", 200, failure)}, "is an error"},
		"a proxy's sign-in page":  {calls{good}, calls{call("a", 200, "<html>")}, "not a model's"},
		"one more of a kind":      {calls{good, provoked}, calls{call("a", 401, failure), provoked}, "status 401"},
		"another kind of failure": {calls{provoked}, calls{call("b", 503, failure)}, "status 503"},
	} {
		err := outage(match.Rules{}, row.old, row.recording)
		if (err == nil) != (row.want == "") || err != nil && !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: got %v, want %q", name, err, row.want)
		}
	}
}
