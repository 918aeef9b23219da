package loop_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func TestTheThresholdDecidesWhoIsAskedAbout(t *testing.T) {
	for threshold, asked := range map[loop.Risk]string{
		0:           "low1 medium2 high3 undeclared4",
		loop.Low:    "low1 medium2 high3 undeclared4",
		loop.Medium: "medium2 high3 undeclared4",
		loop.High:   "high3 undeclared4",
	} {
		r := newRig(t, calls(1, "low", "medium", "high", "undeclared"), done)
		r.ConfirmAt = threshold
		r.decide(loop.Approve(), loop.Approve(), loop.Approve(), loop.Approve())
		r.run(loop.EndDone)
		r.want("low1 medium2 high3 undeclared4", asked)
	}
}

func TestApprovalIsForOneCall(t *testing.T) {
	r := newRig(t, llm.Together(calls(1, "high"), calls(1, "high")), done)
	r.decide(loop.Approve(), loop.Decision{})
	r.run(loop.EndDone)
	r.want("high1", "high1 high1")
}

func TestAfterADenialTheModelPlansAgain(t *testing.T) {
	r := newRig(t, calls(1, "high"), calls(2, "low"), done)
	r.decide(loop.Deny("too dear"))
	if result := r.run(loop.EndDone); result.Text != "done" {
		t.Errorf("the answer is %q", result.Text)
	}
	r.want("low2", "high1")
	wantResults(t, r.model.Calls()[1].Messages, "denied: the user did not allow this call; do not ask for it again. The reason: too dear")
}

func TestAConfirmerThatFailsOrIsAbsentDenies(t *testing.T) {
	for name, confirm := range map[string]func(context.Context, loop.Call) (loop.Decision, error){
		"absent": nil,
		"fails":  func(context.Context, loop.Call) (loop.Decision, error) { return loop.Approve(), errors.New("secret") },
		"panics": func(context.Context, loop.Call) (loop.Decision, error) { panic("secret") },
		"exits":  func(context.Context, loop.Call) (loop.Decision, error) { runtime.Goexit(); return loop.Approve(), nil },
		"zero":   func(context.Context, loop.Call) (loop.Decision, error) { return loop.Decision{}, nil },
		"blank":  func(context.Context, loop.Call) (loop.Decision, error) { return loop.Revise(" \n"), nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, calls(1, "high"), done)
			r.Confirm = confirm
			result := r.run(loop.EndDone)
			r.want("", "")
			wantResults(t, result.Messages, "denied")
			if text := toJSON(t, result.Messages); strings.Contains(text, "secret") || strings.Contains(text, "reason") {
				t.Errorf("the model is told too much: %s", text)
			}
		})
	}
}

func TestApproveAllNeverEscalates(t *testing.T) {
	r := newRig(t, calls(1, "low", "low", "medium"), done)
	r.ConfirmAt = loop.Low
	r.decide(loop.ApproveAll(), loop.Deny(""))
	r.run(loop.EndDone)
	r.want("low1 low2", "low1 medium3")
}

func TestApproveAllLastsForTheTurn(t *testing.T) {
	r := newRig(t, calls(1, "medium"), calls(2, "low", "medium", "undeclared"), done, calls(5, "low"), done)
	r.ConfirmAt = loop.Low
	r.decide(loop.ApproveAll(), loop.Deny(""), loop.Deny(""))
	first := r.run(loop.EndDone)
	r.ended(loop.EndDone)(r.Run(t.Context(), append(first.Messages, llm.User("again"))))
	r.want("medium1 low2 medium3", "medium1 undeclared4 low5")
}

func TestReviseSkipsTheBatchAndSpeaksAsTheUser(t *testing.T) {
	r := newRig(t, calls(1, "medium", "high", "low"), calls(4, "medium"), done)
	r.decide(loop.ApproveAll(), loop.Revise("make it 4"), loop.Approve())
	result := r.run(loop.EndDone)
	r.want("medium1 medium4", "medium1 high2 medium4")
	sent := r.model.Calls()[1].Messages
	wantResults(t, sent, "ok", "skipped", "skipped")
	if last := sent[len(sent)-1]; last.Role != llm.RoleUser || last.Text() != "make it 4" {
		t.Errorf("the request ends with %+v", last)
	}
	if n := strings.Count(toJSON(t, result.Messages), "make it 4"); n != 1 {
		t.Errorf("the words occur %d times", n)
	}
}

func TestReadOnlyModeBlocksEveryWriterUnasked(t *testing.T) {
	r := newRig(t, calls(1, "low", "fail", "high", "undeclared"), done)
	r.ReadOnly, r.ConfirmAt = true, loop.Low
	r.decide(loop.ApproveAll())
	const blocked = "refused: this tool writes"
	wantResults(t, r.run(loop.EndDone).Messages, "ok", blocked, blocked, blocked)
	r.want("low1", "low1")
}

func TestMistakesBecomeResults(t *testing.T) {
	r := newRig(t, llm.Together(calls(1, "nope", "panic", "fail", "LOW"), llm.Call("high", `{"n":`)), done)
	r.decide()
	result := r.run(loop.EndDone)
	wantResults(t, result.Messages, `refused: there is no tool named "nope"`, "failed: the tool crashed",
		"failed: out of order", "refused: there is no tool", "refused: the arguments are not valid")
	r.want("panic2 fail3", "")
	if strings.Contains(toJSON(t, result.Messages), "secret") {
		t.Error("the model was shown a panic's value")
	}
	wantError(t, r.outcomes[1].Err, "panic: secret\ngoroutine")
	if r.outcomes[0].Ran || !r.outcomes[2].Ran || !errors.Is(r.outcomes[2].Err, errBroken) {
		t.Errorf("the outcomes are %+v", r.outcomes)
	}
}

type nilError struct{ text string }

func (e *nilError) Error() string { return e.text }

func TestAGuardRefusesBeforeAnyoneIsAsked(t *testing.T) {
	allow := func(context.Context, loop.Call, []llm.Message) error { return nil }
	for want, guard := range map[string]loop.Guard{
		"refused: out of order":    func(context.Context, loop.Call, []llm.Message) error { return errBroken },
		"refused: a guard crashed": func(context.Context, loop.Call, []llm.Message) error { panic("secret") },
		"refused: a guard cr":      func(context.Context, loop.Call, []llm.Message) error { return (*nilError)(nil) },
	} {
		r := newRig(t, calls(1, "low", "high"), done)
		r.Guards = []loop.Guard{allow, guard, allow}
		r.decide()
		wantResults(t, r.run(loop.EndDone).Messages, want, want)
		r.want("", "")
	}
}

func TestGuardsSeeTheResultsSoFarAndOutlastApproveAll(t *testing.T) {
	r := newRig(t, calls(1, "high", "high"), done)
	r.Guards = []loop.Guard{func(_ context.Context, _ loop.Call, history []llm.Message) error {
		if history[0].Text() != "hello" || len(results(history)) > 0 {
			return errBroken
		}
		return nil
	}}
	r.decide(loop.ApproveAll())
	r.run(loop.EndDone)
	r.want("high1", "high1")
	if !errors.Is(r.outcomes[1].Err, errBroken) {
		t.Errorf("the guard's error is lost: %v", r.outcomes[1].Err)
	}
}

func TestGuardsRunAgainOnceApproved(t *testing.T) {
	for _, decision := range []loop.Decision{loop.Approve(), loop.ApproveAll()} {
		r := newRig(t, calls(1, "high", "high"), done)
		r.decide(decision, loop.Deny(""))
		r.Guards = []loop.Guard{func(_ context.Context, call loop.Call, _ []llm.Message) error {
			if len(r.asked) > 0 && string(call.Args) == `{"n":1}` {
				return errBroken
			}
			return nil
		}}
		wantResults(t, r.run(loop.EndDone).Messages, "refused", "denied")
		r.want("", "high1 high2")
	}
}

func TestNoCallbackCanChangeWhatRuns(t *testing.T) {
	r := newRig(t, calls(1, "high"), done)
	r.Guards = []loop.Guard{func(_ context.Context, call loop.Call, _ []llm.Message) error {
		copy(call.Args, `{"n":8}`)
		return nil
	}}
	r.Confirm = func(_ context.Context, call loop.Call) (loop.Decision, error) {
		r.note(&r.asked, string(call.Args))
		copy(call.Args, `{"n":9}`)
		return loop.Approve(), nil
	}
	r.run(loop.EndDone)
	r.want("high1", `{"n":1}`)
}
