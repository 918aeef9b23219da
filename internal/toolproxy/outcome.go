package toolproxy

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Outcome is what a session saw.
type Outcome struct {
	// Spans are the tool calls, not yet redacted.
	Spans []trace.Span
	// Watched lists every tool of every server, whether or not the agent used it.
	Watched []trace.WatchedTool
	// Recording holds, in record mode, the exchanges with servers, redacted and in a stable order.
	Recording []cassette.Exchange
	// Unused holds the recordings that no request asked for.
	Unused []cassette.Exchange
	// Fault is the first thing that the proxy could not do.
	Fault error
	// Stderr is what the servers that failed had printed there.
	Stderr string
}

// Close takes no more calls, waits up to patience for those under way, ends the servers and returns the outcome.
func (s *Session) Close(patience time.Duration) Outcome {
	s.close.Do(func() {
		s.finish(patience)
		s.conclude()
		s.proxy.mu.Lock()
		defer s.proxy.mu.Unlock()
		delete(s.proxy.sessions, s)
	})
	return s.outcome
}

func (s *Session) finish(patience time.Duration) {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.end()
	timer := time.AfterFunc(patience, func() {
		if s.Busy() {
			_ = s.fail(errors.New("a tool call was still under way at the end of the case"))
			s.cancel(nil)
		}
	})
	s.active.Wait()
	timer.Stop()

	var stations sync.WaitGroup
	for _, st := range s.stations {
		if !st.server.isPlain() {
			stations.Go(st.finish)
		}
	}
	stations.Wait()
	s.mu.Lock()
	s.concluded = true
	s.mu.Unlock()
	s.cancel(nil)
}

func (s *Session) conclude() {
	o := &s.outcome
	o.Fault, o.Unused = s.fault, s.tape.player.Unused()
	var stderr []string
	for _, st := range s.stations {
		st.tools = st.watched()
		o.Watched = append(o.Watched, st.tools...)
		if st.stderr != "" {
			stderr = append(stderr, st.stderr)
		}
		if s.records(st.server) {
			o.Recording = append(o.Recording, st.backend.introduction()...)
		}
	}
	o.Stderr = strings.Join(stderr, "\n")

	s.orderReplayed()
	s.orderForwarded()
	for _, p := range s.steps {
		if p.call != nil {
			p.call.span.Ran = p.call.span.Ran && !p.station.lacksTool(&p.call.span)
			o.Spans = append(o.Spans, p.call.span)
		}
		if p.forwarded && s.records(p.station.server) {
			o.Recording = append(o.Recording, p.exchange)
		}
	}
	for i := range o.Recording {
		o.Recording[i] = s.options.Redactor.Exchange(o.Recording[i])
	}
}

// overlapHeader marks a recording that was under way together with the one before it.
const overlapHeader = "x-offbook-overlaps"

// orderForwarded sorts the steps that overlapped by their content, which takes chance out of their order.
func (s *Session) orderForwarded() {
	var slots []int
	var steps []*step
	for i, p := range s.steps {
		if p.transcript != nil {
			p.exchange.Response = p.transcript.response()
		}
		if p.forwarded {
			slots, steps = append(slots, i), append(steps, p)
		}
	}
	for rest := steps; len(rest) > 0; {
		size, firstEnd := 1, rest[0].ended
		for size < len(rest) && rest[0].movable() && rest[size].movable() && rest[size].started < firstEnd {
			firstEnd = min(firstEnd, rest[size].ended)
			size++
		}
		s.sortTogether(rest[:size])
		rest = rest[size:]
	}
	for i, slot := range slots {
		s.steps[slot] = steps[i]
	}
}

// movable is false for a step that the agent gave up on, since the proxy learns of that only after the next has begun.
func (p *step) movable() bool {
	return !p.listing && p.exchange.Response.Header[unfinishedHeader] == ""
}

func (s *Session) sortTogether(steps []*step) {
	if len(steps) < 2 {
		return
	}
	keys := map[*step]match.Key{}
	for _, p := range steps {
		keys[p] = s.proxy.config.Match.Key(new(s.options.Redactor.Request(p.exchange.Request)))
	}
	slices.SortStableFunc(steps, func(a, b *step) int {
		keyA, keyB := keys[a], keys[b]
		return bytes.Compare(keyA[:], keyB[:])
	})
	follows := false
	for _, p := range steps {
		if !s.records(p.station.server) {
			continue
		}
		if follows {
			header := map[string]string{overlapHeader: "previous"}
			maps.Copy(header, p.exchange.Response.Header)
			p.exchange.Response.Header = header
		}
		follows = true
	}
}

// orderReplayed puts steps that overlapped when they were recorded into their recorded order. Others
// stay as they came: an agent that now refunds before it verifies must not be shown doing the reverse.
func (s *Session) orderReplayed() {
	slots := map[int][]int{}
	for i, p := range s.steps {
		if p.recorded >= 0 {
			first := s.tape.firstOverlapping(p.recorded)
			slots[first] = append(slots[first], i)
		}
	}
	for _, indexes := range slots {
		together := make([]*step, len(indexes))
		for i, index := range indexes {
			together[i] = s.steps[index]
		}
		slices.SortFunc(together, func(a, b *step) int { return cmp.Compare(a.recorded, b.recorded) })
		for i, index := range indexes {
			s.steps[index] = together[i]
		}
	}
}
