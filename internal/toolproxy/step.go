package toolproxy

import (
	"context"
	"errors"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/trace"
)

// step is one request to a server, other than its handshake and first listings.
// Until the session closes, its handler alone may touch it.
type step struct {
	station  *station
	exchange cassette.Exchange
	// transcript takes the place of the exchange's response, for a real MCP server.
	transcript *transcript
	// call is set on the step that began a tool call.
	call *call
	// forwarded is set if the real server got it, and listing if it is only a listing that had changed.
	forwarded, listing bool
	// recorded is the index of the recording that answered it, or -1.
	recorded int
	// started and ended count events, not time.
	started, ended int
	idle           bool
}

// call is a tool call, which takes several steps if the server asks for input.
type call struct {
	span  trace.Span
	fault *fault.Fault
}

func (st *station) begin(request cassette.Request) *step {
	s := st.session
	s.busy.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ticks++
	begun := &step{station: st, recorded: -1, started: s.ticks}
	begun.exchange = cassette.Exchange{Repeat: 1, Server: st.server.Name, Request: request}
	s.steps = append(s.steps, begun)
	return begun
}

// answering must come before the agent can see the reply, or its next request would seem to overlap this one.
func (p *step) answering() {
	s := p.station.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.ended == 0 {
		s.ticks++
		p.ended = s.ticks
	}
}

func (p *step) end() {
	if p.answering(); !p.idle {
		p.idle = true
		p.station.session.busy.Add(-1)
	}
}

// beginCall counts the step as a call of a tool.
func (p *step) beginCall(execution trace.Execution) *call {
	options := &p.station.session.options
	execution.Server = p.station.server.Name
	p.call = &call{span: trace.Span{Kind: trace.Tool, Execution: &execution}}
	p.call.span.Started, p.call.span.Turn = options.Clock.Tick()
	p.exchange.Tool, p.exchange.Began = execution.Tool, p.call.span.Started
	// To a plan, a call with no name is the model's.
	if execution.Tool != "" {
		p.call.fault = options.Faults.Next(execution.Tool)
	}
	if p.call.fault != nil {
		p.call.span.Fault = p.call.fault.String()
	}
	return p.call
}

func (c *call) effect() fault.Effect {
	if c == nil || c.fault == nil {
		return ""
	}
	return c.fault.Effect
}

const (
	neverAnswered = "the reply never came"
	notAnswered   = "not answered"
)

// hold waits out a fault's delay or hang, until agent ends. It reports whether the call goes on.
func (c *call) hold(agent context.Context, s *Session, left <-chan struct{}) bool {
	if c.fault == nil {
		return true
	}
	var late <-chan time.Time
	if c.fault.Effect != fault.Hang {
		late, left = time.After(c.fault.Delay), nil
	}
	select {
	case <-late:
		return true
	case <-agent.Done():
	case <-left:
	case <-s.ending.Done():
	}
	c.span.Source, c.span.Error = trace.Injected, neverAnswered
	return false
}

// spoil notes that the agent gets only the first half of a reply, and returns that half.
func (c *call) spoil(reply string) string {
	c.span.Structured, c.span.Error = nil, "the reply was malformed"
	if c.effect() == fault.Cut {
		c.span.Error = "the reply was cut short"
	}
	return reply[:len(reply)/2]
}

func (c *call) spoils() bool { return c.effect() == fault.Cut || c.effect() == fault.Malformed }

// errUnanswered ends a request that the agent gave up on, or that the case's end cut off.
var errUnanswered = errors.New(neverAnswered)
