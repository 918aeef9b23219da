package gateway

import (
	"net/http"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/suite"
)

func TestAScriptCountsTokensUnlessACountWasRecorded(t *testing.T) {
	const path = "/anthropic/v1/messages/count_tokens"
	script := []suite.Step{{Say: "hi"}}
	recorded := []cassette.Exchange{{
		Request:  cassette.Request{Method: http.MethodPost, Path: path, Body: "{}"},
		Response: cassette.Response{Status: http.StatusOK, Body: `{"input_tokens":7}`},
	}}
	for want, options := range map[string]Options{
		`{"input_tokens":1}`: {Script: script},
		`{"input_tokens":7}`: {Script: script, Recorded: recorded},
	} {
		g := start(t, Config{Mode: Replay}, options)
		got := send(g.request(path, "{}"))
		if outcome := g.outcome(); got.body != want || outcome.Fault != nil || len(outcome.UnusedSteps) != 1 || !outcome.Trace.Spans[0].Inert {
			t.Errorf("got %s, want %s and an inert span, in %+v", got.body, want, outcome)
		}
	}
	g := replaying(t)
	send(g.request(path, "{}"))
	wantFault(t, g.outcome(), path)
}
