package loop

import (
	"context"
	"errors"
	"reflect"
	"strings"
)

// Decision is a person's answer about one call. The zero value denies it.
type Decision struct {
	verdict verdict
	words   string
}

type verdict int

const (
	deny verdict = iota
	revise
	approve
	approveAll
	pause
)

// Approve runs this call, once.
func Approve() Decision { return Decision{verdict: approve} }

// ApproveAll runs this call, and later ones of the same or lower risk until the turn ends or is
// revised. A riskier call asks again, and the other gates apply to all.
func ApproveAll() Decision { return Decision{verdict: approveAll} }

// Deny blocks this call. The model is told so, with the reason if there is one, and goes on.
func Deny(reason string) Decision { return Decision{deny, strings.TrimSpace(reason)} }

// Revise skips this call and the rest of its reply's, and adds the words as a message from the
// user. That ends any ApproveAll; the caps go on counting. With no words it is Deny.
func Revise(words string) Decision {
	if strings.TrimSpace(words) == "" {
		return Deny("")
	}
	return Decision{revise, words}
}

// Pause leaves the question open: the run returns with EndPaused, and [Agent.Resume] takes the answer.
func Pause() Decision { return Decision{verdict: pause} }

func (d Decision) refuses() bool { return d.verdict == deny || d.verdict == revise }

// answer is the decision that a paused turn is resumed with, and the call that it was about.
type answer struct {
	call     Call
	decision Decision
}

// errPause is not a result: the call still waits for one.
var errPause = errors.New("paused")

const unconfirmed = "denied: this tool needs the user's confirmation, which could not be asked for"

// confirm is the last gate. given is the answer from before a pause, if there was one.
func (t *turn) confirm(ctx context.Context, tool readyTool, call Call, given *answer) error {
	if given != nil && reflect.DeepEqual(given.call, call) {
		return t.apply(given.decision, call)
	}
	if given == nil && (call.Risk < t.agent.ConfirmAt || call.Risk <= t.Approved) {
		return nil
	}
	if t.agent.Confirm == nil {
		return errors.New(unconfirmed)
	}
	decision, err := await(ctx, func(ctx context.Context) (Decision, error) { return t.agent.Confirm(ctx, call.clone()) })
	if ctx.Err() != nil {
		return errOver
	}
	if err != nil {
		return worded{unconfirmed, err}
	}
	if decision.verdict == approve || decision.verdict == approveAll {
		// A person takes time, and what the guards saw may no longer hold.
		if err := t.guard(ctx, tool, call); err != nil {
			return err
		}
	}
	return t.apply(decision, call)
}

// apply returns nil if the decision lets the call run.
func (t *turn) apply(decision Decision, call Call) error {
	switch decision.verdict {
	case approve:
		return nil
	case approveAll:
		t.Approved = max(t.Approved, call.Risk)
		return nil
	case pause:
		return errPause
	case revise:
		t.revision, t.Approved = decision.words, 0
		return errSkipped
	}
	const denied = "denied: the user did not allow this call; do not ask for it again"
	if decision.words == "" {
		return errors.New(denied)
	}
	return errors.New(denied + ". The reason: " + decision.words)
}
