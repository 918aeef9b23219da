package llm

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Retry says how a failed call is tried again. The zero value is the default.
type Retry struct {
	// Attempts counts the first call too, so 1 turns retries off. Zero means 4.
	Attempts int
	// NoWait skips the waits, for replies that come from a recording.
	NoWait bool
}

const (
	defaultAttempts = 4
	firstBackoff    = 500 * time.Millisecond
	maxDoublings    = 4
	longestWait     = 2 * time.Minute
)

// Retrying returns a metered client that calls c again after ErrConnection, or an *Error of status
// 429 or 5xx. The provider's ShouldRetry overrides the status. Package provider's clients retry already.
//
// It waits as long as the provider asks, or else for 0.5 s, doubling up to 8 s, less a random part
// of up to half. It returns the failure at once if the wait would pass the context's deadline or
// two minutes, or if some of the reply has already gone to OnDelta.
func Retrying(c Client, policy Retry) Client {
	c = Metered(c)
	return ClientFunc(func(ctx context.Context, request Request) (*Response, error) {
		begun := false
		if onDelta := request.OnDelta; onDelta != nil {
			request.OnDelta = func(delta Part) {
				begun = true
				onDelta(delta)
			}
		}
		for attempt := 1; ; attempt++ {
			reply, err := c.Generate(ctx, request)
			if err == nil || begun || attempt >= cmp.Or(policy.Attempts, defaultAttempts) || !passing(err) {
				return reply, err
			}
			wait := policy.wait(err, attempt)
			if deadline, ok := ctx.Deadline(); wait > longestWait || ok && wait >= time.Until(deadline) {
				return nil, err
			}
			if !policy.NoWait {
				select {
				case <-time.After(wait):
				case <-ctx.Done():
					return nil, ctx.Err()
				}
			}
		}
	})
}

func passing(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return errors.Is(err, ErrConnection)
	case failure.ShouldRetry != nil:
		return *failure.ShouldRetry
	}
	return failure.Status == 429 || failure.Status >= 500
}

func (r Retry) wait(err error, attempt int) time.Duration {
	if failure, ok := errors.AsType[*Error](err); ok && failure.RetryAfter != nil {
		return *failure.RetryAfter
	}
	least := firstBackoff << min(attempt-1, maxDoublings) / 2
	if r.NoWait {
		return least // Jitter must not make a replay give up where the recording went on.
	}
	return least + rand.N(least)
}
