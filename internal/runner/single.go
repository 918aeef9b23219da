package runner

import (
	"context"
	"sync"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/suite"
)

// Single runs a suite's cases as its caller asks for them. It is safe for concurrent use.
type Single struct {
	suite *suiteRun
	// prepare runs the setup when the first case is asked for, and returns its clean-up.
	prepare func() func()

	alone sync.Mutex

	mu      sync.Mutex
	started bool
	idle    []agent.Agent
}

// NewSingle returns a runner of s, which the caller must Close. The options' Filter, Jobs and Repeat do not apply.
func NewSingle(ctx context.Context, s *suite.Suite, options Options) (*Single, error) {
	options.Repeat = 1
	r, err := newSuiteRun(s, &options)
	if err != nil {
		return nil, err
	}
	return &Single{suite: r, prepare: sync.OnceValue(func() func() { return r.prepare(ctx) })}, nil
}

// Run takes one case to its verdict.
func (s *Single) Run(ctx context.Context, c *suite.Case) *run.Case {
	s.prepare()
	if s.suite.oneAtATime() || s.suite.Suite.SharedState {
		s.alone.Lock()
		defer s.alone.Unlock()
	}
	subject := s.borrow()
	g := s.suite.attempt(ctx, subject, job{repeat: 1, tape: &tape{run: s.suite, testCase: c}})
	if subject != nil {
		s.mu.Lock()
		s.idle = append(s.idle, subject)
		s.mu.Unlock()
	}
	if len(g.doubts) == 0 {
		return g.result
	}
	return g.settle(&s.suite.vocabulary, s.suite.learnUnselected([]*suite.Case{c}))
}

func (s *Single) borrow() (subject agent.Agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	if last := len(s.idle) - 1; last >= 0 {
		subject, s.idle = s.idle[last], s.idle[:last]
	} else if s.suite.Suite.Agent != nil {
		subject = s.suite.New()
	}
	return subject
}

// Close ends the agents, once no case is running.
func (s *Single) Close() {
	for _, subject := range s.idle {
		subject.Close()
	}
	if s.started {
		s.prepare()()
	}
}
