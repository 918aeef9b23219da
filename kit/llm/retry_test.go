package llm

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

// failing always fails, and notes how long after the one before each call came.
type failing struct {
	err   error
	last  time.Time
	waits []time.Duration
}

func (f *failing) Generate(context.Context, Request) (*Response, error) {
	if !f.last.IsZero() {
		f.waits = append(f.waits, time.Since(f.last))
	}
	f.last = time.Now()
	return nil, f.err
}

func TestWhatIsRetried(t *testing.T) {
	for err, want := range map[error]bool{
		&Error{Status: 429}: true, &Error{Status: 500}: true, &Error{Status: 529}: true,
		fmt.Errorf("%w: reset", ErrConnection): true, fmt.Errorf("wrapped: %w", &Error{Status: 503}): true,
		&Error{Status: 400}: false, &Error{Status: 401}: false, &Error{Status: 408}: false, &Error{Status: 499}: false,
		&Error{}: false, errors.New("unreadable"): false, ErrBudget: false,
		&Error{Status: 409, ShouldRetry: new(true)}: true, &Error{Status: 500, ShouldRetry: new(false)}: false,
	} {
		_, got := Retrying(NewScripted().ThenFail(err).Then(Say("ok")), Retry{NoWait: true}).Generate(t.Context(), ask("x"))
		if want && got != nil || !want && !errors.Is(got, err) {
			t.Errorf("after %v, got %v", err, got)
		}
	}
}

func TestBackoffDoublesWithJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &failing{err: ErrConnection}
		_, err := Retrying(client, Retry{Attempts: 8}).Generate(t.Context(), ask("x"))
		wantError(t, err, ErrConnection, "")
		for i, seconds := range []float64{0.5, 1, 2, 4, 8, 8, 8} {
			if got := client.waits[i].Seconds(); got < seconds/2 || got > seconds {
				t.Errorf("wait %d was %v s, want half to all of %v", i+1, got, seconds)
			}
		}
		if client.waits[4] == client.waits[5] && client.waits[5] == client.waits[6] {
			t.Errorf("no jitter in %v", client.waits)
		}
	})
}

func TestWaits(t *testing.T) {
	for name, row := range map[string]struct {
		policy          Retry
		asked, deadline time.Duration
		waits           string
	}{
		"as asked":                {Retry{}, 7 * time.Second, 0, "[7s 7s 7s]"},
		"none asked":              {Retry{}, 0, 0, "[0s 0s 0s]"},
		"turned off":              {Retry{Attempts: 1}, time.Second, 0, "[]"},
		"never past the deadline": {Retry{}, 7 * time.Second, 14 * time.Second, "[7s]"},
		"too long":                {Retry{}, time.Hour, 0, "[]"},
		"replay":                  {Retry{NoWait: true}, time.Minute, 0, "[0s 0s 0s]"},
		"replay gives up too":     {Retry{NoWait: true}, time.Minute, time.Second, "[]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := &failing{err: &Error{Status: 429, RetryAfter: &row.asked}}
			_, err := Retrying(client, row.policy).Generate(budgeted(t, Limits{Time: row.deadline}), ask("x"))
			if got := fmt.Sprint(client.waits); got != row.waits || !errors.Is(err, client.err) || time.Since(client.last) != 0 {
				t.Errorf("%s: waited %s and then %v, and got %v", name, got, time.Since(client.last), err)
			}
		})
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		client := &failing{err: &Error{Status: 429, RetryAfter: new(time.Minute)}}
		_, err := Retrying(client, Retry{}).Generate(ctx, ask("x"))
		if !errors.Is(err, context.Canceled) || time.Since(client.last) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(client.last))
		}
	})
}

func TestNoRetryAfterADelta(t *testing.T) {
	calls, shown := 0, ""
	client := ClientFunc(func(_ context.Context, request Request) (*Response, error) {
		if calls++; calls > 1 {
			request.OnDelta(Part{Kind: PartText, Text: "Hel"})
		}
		return nil, ErrConnection
	})
	_, err := Retrying(client, Retry{NoWait: true}).Generate(t.Context(), Request{OnDelta: func(delta Part) { shown += delta.Text }})
	if !errors.Is(err, ErrConnection) || calls != 2 || shown != "Hel" {
		t.Errorf("got %v after %d calls, and showed %q", err, calls, shown)
	}
}
