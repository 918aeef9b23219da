package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Outcome is what a session saw.
type Outcome struct {
	Trace *trace.Trace
	// Recording holds, in Record mode, the exchanges with upstreams, redacted and in a stable order.
	Recording []cassette.Exchange
	// Unused holds the recordings that no request asked for.
	Unused []cassette.Exchange
	// UnusedSteps are those left in the script.
	UnusedSteps []suite.Step
	// Fault is the first call that the gateway could not answer, of Faults in all.
	Fault  error
	Faults int
}

// Close takes no more calls, waits up to patience for those under way, and returns the outcome.
func (s *Session) Close(patience time.Duration) Outcome {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	close(s.closing)
	timer := time.AfterFunc(patience, func() { s.cancel(errors.New("it was still under way at the end")) })
	s.active.Wait()
	timer.Stop()
	s.cancel(nil)

	calls := s.arrange(s.calls)
	outcome := outcomeOf(calls)
	outcome.Unused, outcome.UnusedSteps = s.player.Unused(), s.steps.unused()
	for _, c := range calls {
		if c.forwarded && s.config.Mode == Record {
			outcome.Recording = append(outcome.Recording, s.options.Redactor.Exchange(c.exchange))
		}
	}
	return outcome
}

// SoFar waits for the calls that have begun, and returns their trace and first fault. The session goes on.
func (s *Session) SoFar() (*trace.Trace, error) {
	s.mu.Lock()
	calls := slices.Clone(s.calls)
	s.mu.Unlock()
	for _, c := range calls {
		<-c.done
	}
	outcome := outcomeOf(s.arrange(calls))
	return outcome.Trace, outcome.Fault
}

func outcomeOf(calls []*call) (outcome Outcome) {
	spans := make([]trace.Span, len(calls))
	for i, c := range calls {
		spans[i] = c.span
		if c.fault != nil {
			outcome.Fault, outcome.Faults = cmp.Or(outcome.Fault, c.fault), outcome.Faults+1
		}
	}
	outcome.Trace = trace.Of(spans)
	return outcome
}

// arrange forgets the calls that were lost or given up on and then made again, and orders the rest.
// A replay would answer the first try at once, with a reply that the agent never saw.
func (s *Session) arrange(all []*call) []*call {
	calls := slices.DeleteFunc(slices.Clone(all), func(c *call) bool {
		return (c.lost || c.abandoned) && slices.ContainsFunc(all, func(retry *call) bool {
			return retry.forwarded && retry.started > c.started && retry.exchange.Request == c.exchange.Request
		})
	})
	s.order(calls)
	return calls
}

// order takes chance out of the order of calls. Replayed ones take their
// recorded order, and forwarded ones that overlapped are sorted by their content.
func (s *Session) order(calls []*call) {
	if len(calls) < 2 {
		return
	}
	var slots []int
	var replayed []*call
	for i, c := range calls {
		if c.recorded >= 0 {
			slots, replayed = append(slots, i), append(replayed, c)
		}
	}
	slices.SortFunc(replayed, func(a, b *call) int { return a.recorded - b.recorded })
	for i, slot := range slots {
		calls[slot] = replayed[i]
	}

	for rest := calls; len(rest) > 0; {
		size, firstEnd := 1, rest[0].ended
		for size < len(rest) && rest[0].forwarded && rest[size].forwarded && rest[size].started < firstEnd {
			firstEnd = min(firstEnd, rest[size].ended)
			size++
		}
		s.sortByContent(rest[:size])
		rest = rest[size:]
	}
}

func (s *Session) sortByContent(calls []*call) {
	if len(calls) < 2 {
		return
	}
	keys := map[*call]match.Key{}
	for _, c := range calls {
		keys[c] = s.config.Match.Key(new(s.options.Redactor.Request(c.exchange.Request)))
	}
	slices.SortStableFunc(calls, func(a, b *call) int {
		keyA, keyB := keys[a], keys[b]
		return bytes.Compare(keyA[:], keyB[:])
	})
}
