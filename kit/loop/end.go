package loop

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/kit/llm"
)

// End says why a turn ended.
type End string

// The ways for a turn to end.
const (
	EndDone       End = "done"        // the model answered
	EndPaused     End = "paused"      // a call waits for a decision
	EndCap        End = "cap"         // the model asked for more than MaxCalls
	EndNoProgress End = "no_progress" // it said nothing, or twice running only repeated calls and got the same results
	EndTruncated  End = "truncated"   // its reply ran out of tokens; none of that reply's calls ran
	EndBudget     End = "budget"      // the tokens or money of [llm.WithBudget] are spent
	EndDeadline   End = "deadline"    // the context's deadline passed
	EndCanceled   End = "canceled"    // the context was cancelled
	EndError      End = "error"       // the model failed, or the agent or the history is not valid
)

// maxStale is how many replies in a row may bring nothing new.
const maxStale = 2

// progress counts what bounds a turn.
type progress struct {
	// Calls were answered, whether they ran or not.
	Calls int `json:"calls"`
	// Seen holds a digest of each call with its result.
	Seen []string `json:"seen"`
	// Fresh says that the current reply has brought something new.
	Fresh bool `json:"fresh"`
	// Stale counts the replies since one did.
	Stale int `json:"stale"`
}

// count notes an answered call. Past the cap the turn is over, so there is no need to remember it.
func (t *turn) count(call Call, result string) {
	t.Calls++
	if t.overCap() {
		return
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", call.Name, call.Args, result)))
	if !slices.Contains(t.Seen, digest) {
		t.Seen, t.Fresh = append(t.Seen, digest), true
	}
}

func (t *turn) overCap() bool { return t.Calls > t.agent.MaxCalls }

// endAfterCalls is asked when all the calls of a reply have results. Like endAfterReply, it returns "" to go on.
func (t *turn) endAfterCalls(ctx context.Context) (End, error) {
	t.Stale++
	if t.Fresh || t.revision != "" {
		t.Stale = 0
	}
	t.Fresh = false
	if ctx.Err() != nil {
		return endOnError(ctx, ctx.Err())
	}
	if t.truncated {
		return EndTruncated, nil
	}
	if t.overCap() {
		return EndCap, nil
	}
	if t.Stale >= maxStale {
		return EndNoProgress, nil
	}
	return "", nil
}

// endAfterReply is asked when a reply has no calls.
func (t *turn) endAfterReply(reply llm.Message, stop llm.StopReason) End {
	if stop == llm.StopLength {
		return EndTruncated
	}
	if stop == llm.StopPaused {
		// The provider is running tools of its own, and wants to be called again. That counts as a call.
		t.Calls++
		if t.overCap() {
			return EndCap
		}
		return ""
	}
	if !saysSomething(reply) {
		return EndNoProgress
	}
	return EndDone
}

// endOnError trusts only the turn's own context about time: a client's timeout is a failure of the model.
func endOnError(ctx context.Context, err error) (End, error) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return EndDeadline, nil
	}
	if ctx.Err() != nil {
		return EndCanceled, ctx.Err()
	}
	if errors.Is(err, llm.ErrBudget) {
		return EndBudget, nil
	}
	return EndError, fmt.Errorf("calling the model: %w", err)
}
