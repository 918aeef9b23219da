package gateway

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// probing is in Live mode, to show that the mode does not count.
func probing(t *testing.T, options Options, recorded ...cassette.Exchange) rig {
	upstreams := upstream(t, func(http.ResponseWriter, *http.Request) { t.Error("a probe reached the upstream") })
	return start(t, Config{Mode: Live, Upstreams: upstreams, Probe: &Probe{Recordings: func() []cassette.Exchange { return recorded }}}, options)
}

func TestProbesDefaultsInEveryDialect(t *testing.T) {
	tools := []llm.Tool{{Name: "refund"}}
	output := &llm.Output{Name: "o", Schema: json.RawMessage(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer","minimum":3,"maximum":3}}}`)}
	for dialect, base := range map[wire.Dialect]string{wire.Chat: "/openai", wire.Responses: "/openai", wire.Anthropic: "/anthropic", wire.Gemini: "/gemini"} {
		for _, streamed := range []bool{false, true} {
			halts := make(chan error, 9)
			r := probing(t, Options{OnFault: func(err error) { halts <- err }})
			for _, request := range []llm.Request{
				{Tools: tools}, {Output: output}, {Tools: tools, ToolChoice: llm.ToolChoice{Required: true}}, {Tools: tools, ToolChoice: llm.ToolChoice{Name: "refund"}},
			} {
				request.Model, request.Messages = "m", []llm.Message{llm.User("hi")}
				path, body, _ := wire.EncodeRequest(dialect, request, streamed)
				send(r.request(base+path, string(body)))
			}
			outcome := r.outcome()
			if got := texts(outcome); got != `OK. {"n":3}  ` || outcome.Fault != nil || len(halts) != 2 || len(outcome.Asked) != 4 || outcome.Trace.Readable() != nil {
				t.Errorf("%s: said %q, with %d halts and the fault %v", dialect, got, len(halts), outcome.Fault)
			}
		}
	}
}

func TestProbesStepsAreTheirTurns(t *testing.T) {
	clock := &trace.Clock{}
	r := probing(t, Options{Clock: clock, Script: []suite.Step{
		{Turn: 1, Say: "a"}, {Turn: 1, Say: "dropped"}, {Turn: 2, Say: "b", Repeat: true}, {Turn: 4, Say: "c"},
	}})
	for _, calls := range []int{1, 2, 1, 2} {
		for range calls {
			r.post(ask("hi"))
		}
		clock.NextTurn()
	}
	if outcome := r.outcome(); texts(outcome) != "a b b OK. c OK." || outcome.Asked[3].Step != -1 || outcome.Asked[4].Step != 3 {
		t.Errorf("said %q for %+v", texts(outcome), outcome.Asked)
	}
}

func TestProbeHaltsAnAgentThatNeverStops(t *testing.T) {
	halts := make(chan error, 1)
	r := probing(t, Options{Script: []suite.Step{{Say: "again", Repeat: true}}, OnFault: func(err error) { halts <- err }})
	for status := http.StatusOK; status == http.StatusOK; {
		status = r.post(ask("hi")).status
	}
	outcome := r.outcome()
	_, halted := errors.AsType[Halt](<-halts)
	if calls, err := outcome.Trace.ModelCalls(); calls != 2+spareCalls || err != nil || !halted || outcome.Fault != nil {
		t.Errorf("%d calls (%v), halted %t, fault %v", calls, err, halted, outcome.Fault)
	}
}

func TestProbeBorrowsOnlyRepliesThatHoldNoWords(t *testing.T) {
	recorded := func(path, body string) cassette.Exchange {
		return cassette.Exchange{
			Request:  cassette.Request{Method: http.MethodPost, Path: path, Body: `{"input":"other"}`},
			Response: cassette.Response{Status: http.StatusOK, Body: body},
		}
	}
	r := probing(t, Options{}, recorded("/openai/v1/embeddings", `{"data":[{"embedding":[0.5]}]}`), recorded("/openai/v1/agents/run", `{"tool":"refund"}`))
	if got := send(r.request("/openai/v1/embeddings", `{"input":"hi"}`)); !strings.Contains(got.body, "0.5") {
		t.Errorf("embeddings: %+v", got)
	}
	send(r.request("/openai/v1/agents/run", `{"input":"other"}`))
	wantFault(t, r.outcome(), "a probe cannot answer POST /openai/v1/agents/run")
}
