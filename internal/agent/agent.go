// Package agent runs the agent under test, whatever its kind.
package agent

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/egress"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/otlp"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/workspace"
)

// Agent holds one conversation at a time.
type Agent interface {
	// Ask takes one turn, and begins a case at turn 1. If ctx ends first, the error is its cause.
	Ask(ctx context.Context, q Question) (Answer, error)
	// Close ends whatever the agent keeps between cases. It may be asked again afterwards.
	Close()
}

// End tells an agent that its case is over.
func End(a Agent) {
	if ender, ok := a.(interface{ end() }); ok {
		ender.end()
	}
}

// Wires is where the traffic of one case goes.
type Wires struct {
	Case *suite.Case
	// Repeat counts from 1.
	Repeat  int
	Session *gateway.Session
	// Tools is nil if the suite has none.
	Tools    *toolproxy.Session
	Spans    *otlp.Session
	Redactor *redact.Redactor
	// Folders is nil if the suite has no use for any.
	Folders *workspace.Folders
	// Varying is told the addresses that differ in every run, so that recordings do not hold them.
	Varying *match.Varying
	// OnStray hears of each connection that was refused.
	OnStray func(error)

	plug atomic.Pointer[plug]
}

// Environ returns the environment in which a live tool's own calls take these wires.
func (w *Wires) Environ(fallback []string) []string {
	if p := w.plug.Load(); p != nil {
		return p.environ
	}
	return fallback
}

// Refusal says whether a client of the agent's has refused the certificate of an intercepted host in this case.
func (w *Wires) Refusal() error {
	if p := w.plug.Load(); p != nil {
		return p.egress.Refusal()
	}
	return nil
}

func (w *Wires) busy() bool { return w.Session.Busy() || w.Tools != nil && w.Tools.Busy() }

// Question is one turn of a case.
type Question struct {
	*Wires
	// Scope holds the turn's input and vars.
	Scope template.Scope
	// Earlier are the turns before this one.
	Earlier    []trace.Turn
	NewSession bool
	// Decision is set if the user approves or denies.
	Decision trace.Decision
}

func (q *Question) turn() int { return len(q.Earlier) + 1 }

// Answer is what the agent said. Stderr is set also when Ask fails.
type Answer struct {
	Output string
	Stderr string
	// Silence is set if the reply held no answer. It is the turn's error, unless the agent had paused for approval.
	Silence error
}

// Host is what the agents of a suite share.
type Host struct {
	Suite   *suite.Suite
	Gateway *gateway.Config
	Environ []string
	// Board is needed by all but a model agent, and Proxy by a suite with tools.
	Board *gateway.Switchboard
	Proxy *toolproxy.Proxy
	// Interceptor is nil if the suite intercepts nothing.
	Interceptor *egress.Interceptor
}

// New returns an agent of the suite's kind. It starts nothing until it is asked.
func (h *Host) New() Agent {
	switch spec := h.Suite.Agent; {
	case spec.Model != "":
		return &model{host: h}
	case spec.Service != nil:
		return &service{host: h, spec: spec.Service}
	case spec.Protocol == suite.JSONL:
		return &pooled{host: h}
	case spec.Protocol == suite.REPL:
		return &repl{host: h}
	default:
		return &command{h}
	}
}

// blame words an error of a program, but leaves alone the cause for which ctx ended.
func blame(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the agent %w", err)
}
