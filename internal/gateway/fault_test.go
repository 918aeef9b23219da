package gateway

import (
	"errors"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

func TestASpoiledReplyIsNoReplyInAnyDialectAndItsRetryIsWhole(t *testing.T) {
	for _, dialect := range []wire.Dialect{wire.Chat, wire.Responses, wire.Anthropic, wire.Gemini} {
		for _, effect := range []fault.Effect{fault.Cut, fault.Malformed} {
			for _, streamed := range []bool{false, true} {
				step := suite.Step{Say: "One two three four.", Calls: []llm.ToolCall{{Name: "f", Args: []byte("{}")}}}
				g := start(t, Config{Mode: Replay}, Options{
					Script: []suite.Step{step}, Faults: fault.NewPlan([]fault.Fault{{Calls: []int{1}, Effect: effect}}),
				})
				path, body, _ := wire.EncodeRequest(dialect, llm.Request{Model: "m", Messages: []llm.Message{llm.User("hi")}}, streamed)
				call := func() (broke bool, err error) {
					request := g.request("/any"+path, string(body))
					got := send(request)
					endpoint := wire.Recognize(http.MethodPost, request.URL.Path, request.URL.Query())
					_, err = wire.DecodeResponse(endpoint, got.status, got.header.Get("Content-Type"), []byte(got.body))
					return got.err != nil, err
				}
				if broke, err := call(); err == nil || broke != (effect == fault.Cut) {
					t.Errorf("%s, %s, streamed %v: the connection broke: %v; decoding gave %v", dialect, effect, streamed, broke, err)
				}
				broke, err := call()
				outcome := g.outcome()
				requested := slices.Concat(outcome.Trace.Spans[0].ToolCalls, outcome.Trace.Spans[1].ToolCalls)
				if broke || errors.Join(err, outcome.Fault) != nil || len(requested) != 1 || strings.TrimSpace(texts(outcome)) != step.Say {
					t.Errorf("%s, %s, streamed %v: the retry gave %v, %+v", dialect, effect, streamed, err, outcome)
				}
			}
		}
	}
}

func TestTheEndOfACaseReleasesAHang(t *testing.T) {
	g := start(t, Config{Mode: Replay}, Options{Faults: fault.NewPlan([]fault.Fault{{Effect: fault.Hang}})})
	got := make(chan answer)
	go func() { got <- g.post(ask("a")) }()
	for !g.Busy() {
		runtime.Gosched()
	}
	if outcome := g.outcome(); (<-got).err == nil || outcome.Fault != nil || outcome.Trace.Spans[0].Source != trace.Injected {
		t.Errorf("got %+v", outcome)
	}
}
