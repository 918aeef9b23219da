// Package agent runs the agent under test, whatever its kind.
package agent

import (
	"context"
	"fmt"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
)

// Agent answers one case at a time.
type Agent interface {
	// Ask runs a case. If ctx ends first, the error is its cause.
	Ask(ctx context.Context, q Question) (Answer, error)
	// Close ends whatever the agent keeps between cases.
	Close()
}

// Question is a case, with the session that answers its model calls.
type Question struct {
	Case     *suite.Case
	Session  *gateway.Session
	Redactor *redact.Redactor
}

// Answer is what the agent said. Stderr is set also when Ask fails.
type Answer struct {
	Output string
	Stderr string
}

// Host is what the agents of a suite share.
type Host struct {
	Suite   *suite.Suite
	Gateway *gateway.Config
	Environ []string
	// Board is needed only by an agent that is a program.
	Board *gateway.Switchboard
}

// New returns an agent of the suite's kind. It starts nothing until it is asked.
func (h *Host) New() Agent {
	switch spec := h.Suite.Agent; {
	case spec.Model != "":
		return &model{h}
	case spec.Protocol == suite.JSONL:
		return &pooled{host: h}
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
