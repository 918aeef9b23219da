package toolproxy

import (
	"context"
	"errors"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/order"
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
	// source is set if a probe stood in for the server.
	source trace.Source
	order  *order.Call
	// playing is set once a recording answers it.
	playing *order.Playing
	// tick counts events, not time.
	tick, turn     int
	unwatch        func() bool
	answered, idle bool
}

// call is a tool call, which takes several steps if the server asks for input.
type call struct {
	span  trace.Span
	fault *fault.Fault
	order *order.Call
}

// begin starts a step, on which the agent has given up when its context ends.
func (st *station) begin(agent context.Context, request cassette.Request) *step {
	s := st.session
	s.busy.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	begun := &step{station: st, recorded: -1}
	begun.tick, begun.turn = s.options.Clock.Tick()
	begun.order = s.options.Order.Begin(agent, order.Tools, begun.tick, begun.turn)
	begun.unwatch = begun.order.Watch()
	begun.exchange = cassette.Exchange{Repeat: 1, Server: st.server.Name, Request: request}
	s.steps = append(s.steps, begun)
	return begun
}

// answering must come before the agent can see the reply, or its next request would seem to overlap this one.
func (p *step) answering() {
	if !p.answered {
		p.answered = true
		p.order.Reply(0)
	}
}

// unanswered must come before the end of a step that the agent got nothing of.
func (p *step) unanswered() { p.order.HangUp() }

func (p *step) end() {
	if p.answering(); !p.idle {
		p.idle = true
		p.unwatch()
		p.station.session.busy.Add(-1)
	}
}

// beginCall counts the step as a call of a tool.
func (p *step) beginCall(execution trace.Execution) *call {
	options := &p.station.session.options
	execution.Server = p.station.server.Name
	p.call = &call{span: trace.Span{Kind: trace.Tool, Execution: &execution}, order: p.order}
	p.call.span.Turn, p.exchange.Tool = p.turn, execution.Tool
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
		c.order.Resume()
		return true
	case <-agent.Done():
	case <-left:
	case <-s.ending.Done():
	}
	c.span.Source = trace.Injected
	c.cancelled()
	return false
}

func (c *call) cancelled() { c.span.Cancelled, c.span.Error = true, neverAnswered }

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
