package toolproxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Options describe one session. Only Redactor and Clock are required.
type Options struct {
	// Redactor learns from the calls.
	Redactor *redact.Redactor
	// Recorded holds the exchanges with tool servers that a replay answers from.
	Recorded []cassette.Exchange
	// Stubs come before the canned results of every server.
	Stubs []suite.Canned
	// Scope fills the templates of canned results.
	Scope  template.Scope
	Clock  *trace.Clock
	Faults *fault.Plan
	// Varying is shared by the wires of one repeat of a case. It may be nil.
	Varying *match.Varying
	// Order is shared with the gateway.
	Order *order.Timeline
	// LiveSpec says how to start a live server, which has the case's wires and folders.
	LiveSpec func(*suite.ToolServer) (process.Spec, error)
	// Advice ends the message of a miss.
	Advice func() string
	// OnFault hears of the first thing that the proxy could not do.
	OnFault func(error)
}

// Session serves one repeat of a case.
type Session struct {
	proxy   *Proxy
	options Options
	rules   match.Rules
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// ending ends as soon as Close is called, and with it the waits that only the agent could end.
	ending   context.Context
	end      context.CancelFunc
	port     atomic.Pointer[Port]
	stations []*station
	tape     *tape
	active   sync.WaitGroup
	busy     atomic.Int64

	mu     sync.Mutex
	closed bool
	steps  []*step
	fault  error
	// concluded is set when faults are no longer of interest.
	concluded bool

	finished, close sync.Once
	outcome         Outcome
}

// NewSession starts a session, which the caller must Close. When ctx ends, so do its calls.
func (p *Proxy) NewSession(ctx context.Context, options Options) *Session {
	s := &Session{proxy: p, options: options, rules: p.config.Match.With(options.Varying)}
	if options.Order == nil {
		s.options.Order = &order.Timeline{}
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.ending, s.end = context.WithCancel(s.ctx)
	for _, server := range p.servers {
		options.Redactor.LearnEnviron(server.Env)
		s.stations = append(s.stations, newStation(s, server))
	}
	s.tape = newTape(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions[s] = true
	return s
}

// Busy reports whether a tool call is under way.
func (s *Session) Busy() bool { return s.busy.Load() > 0 }

func (s *Session) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.active.Add(1)
	}
	return !s.closed
}

func (s *Session) station(name string) *station {
	for _, st := range s.stations {
		if st.server.Name == name {
			return st
		}
	}
	return nil
}

// replays reports whether a server's replies come from the cassette, and records whether they go into it.
func (s *Session) replays(server *server) bool {
	return s.proxy.config.Mode == gateway.Replay && !s.probing() && !server.Live && !server.whollyCanned()
}

func (s *Session) records(server *server) bool {
	return s.proxy.config.Mode == gateway.Record && !server.Live && !server.whollyCanned()
}

// learn finds credentials in a request's header and _meta.
func (s *Session) learn(header http.Header, meta object) {
	s.options.Redactor.LearnHeader(header)
	for key := range meta {
		s.options.Redactor.LearnHeader(http.Header{key: {meta.text(key)}})
	}
}

// fail ends the case before the agent can see a refusal, so that no retry hides it. It returns the error without secrets.
func (s *Session) fail(cause error) error {
	err := errors.New(s.options.Redactor.Secrets(cause.Error()))
	s.mu.Lock()
	first := s.fault == nil && !s.concluded && s.ctx.Err() == nil
	if first {
		s.fault = err
	}
	s.mu.Unlock()
	if first && s.options.OnFault != nil {
		s.options.OnFault(err)
	}
	return err
}

func (s *Session) miss(err error) error {
	if s.options.Advice == nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, s.options.Advice())
}

// either returns a context that ends with the first of two.
func either(a, b context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(a)
	stop := context.AfterFunc(b, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
