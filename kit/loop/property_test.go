package loop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func oneOf[T any](values ...T) *rapid.Generator[T] { return rapid.SampledFrom(values) }

// cycle draws a few values, and returns a function that goes round them for ever.
func cycle[T any](t *rapid.T, label string, each *rapid.Generator[T]) func() T {
	values, next := rapid.SliceOfN(each, 1, 8).Draw(t, label), 0
	var mu sync.Mutex
	return func() T {
		mu.Lock()
		defer mu.Unlock()
		next++
		return values[(next-1)%len(values)]
	}
}

var anyPart = rapid.Custom(func(t *rapid.T) llm.Part {
	if rapid.IntRange(0, 9).Draw(t, "odd") == 9 {
		return oneOf(llm.Part{Kind: llm.PartText, Text: "hi"}, llm.Part{Kind: llm.PartText}, llm.Part{Kind: llm.PartToolCall},
			llm.Part{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: "a", Text: "approved"}}).Draw(t, "part")
	}
	return llm.Part{Kind: llm.PartToolCall, Call: &llm.ToolCall{
		ID:   oneOf("", "a", "b", "call00001").Draw(t, "id"),
		Name: oneOf("high", "low", "medium", "high", "nope", "").Draw(t, "name"),
		Args: json.RawMessage(oneOf(`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":1,"n":2}`, `{"n`, `[]`, ``).Draw(t, "args")),
	}}
})

var anyReply = rapid.Custom(func(t *rapid.T) *llm.Response {
	return &llm.Response{
		Message: llm.Message{Role: oneOf(llm.RoleAssistant, llm.RoleUser).Draw(t, "role"), Parts: rapid.SliceOfN(anyPart, 0, 5).Draw(t, "parts")},
		Stop:    oneOf(llm.StopToolCalls, llm.StopEnd, "", llm.StopPaused, llm.StopRefusal, llm.StopLength).Draw(t, "stop"),
	}
})

func TestItEndsSafelyWhateverAnyoneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, playAnything) })
}

func playAnything(t *rapid.T) {
	reply := cycle(t, "replies", anyReply)
	decision := cycle(t, "decisions", oneOf(loop.Approve(), loop.Pause(), loop.Deny(""), loop.ApproveAll(), loop.Revise("no")))
	behaviour := cycle(t, "behaviours", oneOf("works", "works", "works", "works", "fails", "panics", "hangs"))
	agent := loop.Agent{
		MaxCalls:  rapid.IntRange(1, 20).Draw(t, "cap"),
		ConfirmAt: loop.Medium,
		ReadOnly:  oneOf(false, false, true).Draw(t, "read-only"),
	}
	over := make(chan struct{})
	defer close(over)
	misbehave := func() error {
		switch behaviour() {
		case "fails":
			return errBroken
		case "panics":
			panic("no")
		case "hangs":
			<-over
		}
		return nil
	}

	// allowed is the oracle: the calls that were approved, and the risk of any approval of all.
	var allowed sync.Map
	decide := func(call loop.Call) loop.Decision {
		next := decision()
		if next == loop.Approve() {
			allowed.Store(call.ID, true)
		}
		for risk := call.Risk; next == loop.ApproveAll() && risk >= loop.Low; risk-- {
			allowed.Store(risk, true)
		}
		return next
	}
	agent.Confirm = func(_ context.Context, call loop.Call) (loop.Decision, error) {
		if err := misbehave(); err != nil {
			return loop.ApproveAll(), err
		}
		return decide(call), nil
	}
	agent.Guards = []loop.Guard{func(context.Context, loop.Call, []llm.Message) error { return misbehave() }}
	for _, risk := range []loop.Risk{loop.Low, loop.Medium, loop.High} {
		agent.Tools = append(agent.Tools, loop.Func(loop.Tool{Name: risk.String(), Risk: risk, ReadOnly: risk == loop.Low},
			func(context.Context, numbered) (string, error) { return "ok", misbehave() }))
	}
	ran, outcomes, requests := 0, 0, 0
	agent.OnOutcome = func(outcome loop.Outcome) {
		outcomes++
		if !outcome.Ran {
			return
		}
		ran++
		_, once := allowed.Load(outcome.Call.ID)
		_, all := allowed.Load(outcome.Call.Risk)
		if ran > agent.MaxCalls || outcome.Call.Name != "low" && (agent.ReadOnly || !once && !all) {
			t.Fatalf("call %d ran: %+v", ran, outcome.Call)
		}
	}
	agent.Model = llm.ClientFunc(func(_ context.Context, request llm.Request) (*llm.Response, error) {
		requests++
		if err := validHistory(request.Messages); err != nil || requests > agent.MaxCalls+1 {
			t.Fatalf("request %d: %v", requests, err)
		}
		return reply(), nil
	})

	// Only a person is waited for without limit, so the deadline is what ends a confirmer that hangs.
	ctx, cancel := context.WithTimeout(context.Background(), oneOf(24*time.Hour, 3*time.Minute).Draw(t, "deadline"))
	defer cancel()
	result, err := agent.Run(ctx, hello)
	for result.End == loop.EndPaused && err == nil {
		var paused loop.Paused
		text, _ := json.Marshal(result.Paused)
		if err := json.Unmarshal(text, &paused); err != nil || validHistory(result.Messages) != nil {
			t.Fatalf("paused at %s: %v", text, err)
		}
		answer := decide(paused.Call())
		if answer == loop.Pause() {
			answer = loop.Deny(fmt.Sprint(outcomes))
		}
		result, err = agent.Resume(ctx, &paused, answer)
	}
	if err != nil || result.End == "" || len(results(result.Messages)) != outcomes {
		t.Fatalf("ended as %q after %d outcomes: %v", result.End, outcomes, err)
	}
	if err := validHistory(result.Messages); err != nil {
		t.Fatal(err)
	}
}
