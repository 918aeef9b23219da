// Package toolproxy stands between an agent and its tools, on MCP or plain HTTP.
package toolproxy

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Config is what the cases of a suite share.
type Config struct {
	Servers []suite.ToolServer
	Mode    gateway.Mode
	Dir     string
	Match   match.Rules
	Environ []string
}

// Proxy serves one run of a suite.
type Proxy struct{ config Config }

// New returns a proxy, which the caller must Close.
func New(config Config) *Proxy { return &Proxy{config: config} }

// Close ends all that the proxy started.
func (p *Proxy) Close() {}

// Port is what one agent process sees.
type Port struct {
	proxy   *Proxy
	session atomic.Pointer[Session]
}

// Open returns a port, which the caller must Close.
func (p *Proxy) Open() *Port { return &Port{proxy: p} }

// Close ends the port's streams.
func (port *Port) Close() {}

// Connect sends the port's calls to session from now on.
func (port *Port) Connect(session *Session) { port.session.Store(session) }

// Environ returns environ with the variables that lead to the port at base.
func (port *Port) Environ(base string, environ []string) ([]string, error) {
	environ = slices.Clone(environ)
	for _, server := range port.proxy.config.Servers {
		environ = append(environ, server.Variable()+"="+base+"/"+server.Name)
	}
	return environ, nil
}

func (port *Port) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "offbook: tool calls are not served yet", http.StatusNotImplemented)
}

// Options describe one session.
type Options struct {
	Redactor    *redact.Redactor
	Recorded    []cassette.Exchange
	Scope       template.Scope
	Clock       *trace.Clock
	Faults      *fault.Plan
	LiveEnviron func() []string
	Advice      func() string
	OnFault     func(error)
}

// Session serves one repeat of a case.
type Session struct{}

// NewSession starts a session, which the caller must Close.
func (p *Proxy) NewSession(context.Context, Options) *Session { return &Session{} }

// Busy reports whether a tool call is under way.
func (s *Session) Busy() bool { return false }

// Outcome is what a session saw.
type Outcome struct {
	Spans             []trace.Span
	Watched           []trace.WatchedTool
	Recording, Unused []cassette.Exchange
	Fault             error
	Stderr            string
}

// Close returns the outcome.
func (s *Session) Close(time.Duration) Outcome { return Outcome{} }
