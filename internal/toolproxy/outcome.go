package toolproxy

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/order"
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
		s.Finish(patience)
		s.conclude()
		s.proxy.mu.Lock()
		defer s.proxy.mu.Unlock()
		delete(s.proxy.sessions, s)
	})
	return s.outcome
}

// Finish is Close less the outcome, which must wait for the gateway's calls where the two share an Order.
func (s *Session) Finish(patience time.Duration) { s.finished.Do(func() { s.finish(patience) }) }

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
	for _, p := range s.steps {
		p.enrol()
	}
}

// enrol puts a forwarded step among the calls that are sorted and marked. A listing answers any number of times, so it has no turn to wait for.
func (p *step) enrol() {
	s := p.station.session
	if p.transcript != nil {
		p.exchange.Response = p.transcript.response()
	}
	if !p.forwarded || p.listing {
		return
	}
	p.order.Forwarded(&order.Origin{
		Kept: s.records(p.station.server), Cancelled: p.exchange.Response.Header[order.Unfinished] == order.NoReply,
		Key: func() string {
			key := s.rules.Key(new(s.options.Redactor.Request(p.exchange.Request)))
			return string(key[:])
		},
	})
}

func (s *Session) conclude() {
	o := &s.outcome
	o.Fault, o.Unused = s.fault, order.Needed(s.tape.player.Unused())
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

	s.options.Order.Arrange()
	slices.SortFunc(s.steps, func(a, b *step) int { return order.Compare(a.order, b.order) })
	for _, p := range s.steps {
		tick, marks := p.order.Arranged()
		if p.call != nil {
			p.call.span.Started = tick
			p.call.span.Ran = p.call.span.Ran && !p.station.lacksTool(&p.call.span)
			o.Spans = append(o.Spans, p.call.span)
		}
		if p.forwarded && s.records(p.station.server) {
			p.exchange.Began = tick
			marks.Write(&p.exchange.Response)
			o.Recording = append(o.Recording, p.exchange)
		}
	}
	for i := range o.Recording {
		o.Recording[i] = s.options.Redactor.Exchange(s.rules.Stored(o.Recording[i]))
	}
}
