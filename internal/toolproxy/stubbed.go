package toolproxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// shortLimit is how long a server has for its introduction when a probe can do without it.
const shortLimit = 10 * time.Second

func (s *Session) probing() bool { return s.proxy.config.Probe != nil }

// shields reports whether no call may reach a server.
func (s *Session) shields(server *server) bool { return s.probing() && !server.Probe }

// stubbedServer is an MCP server in a probe. It holds no connection, so nothing that the agent sends can reach the real one.
type stubbedServer struct{ *station }

// standing returns what answers the handshake and the listings.
func (s stubbedServer) standing(r *request) (*recordedServer, error) {
	exchanges, err := s.introduced(s.session.ctx, r)
	recorded := &recordedServer{station: s.station}
	for _, exchange := range exchanges {
		recorded.keep(exchange, -1)
	}
	return recorded, err
}

func (s stubbedServer) greet(r *request) (*greeting, error) {
	recorded, err := s.standing(r)
	if err != nil {
		return nil, err
	}
	return recorded.greet(r)
}

func (s stubbedServer) list(r *request) (*message, error) {
	recorded, err := s.standing(r)
	if err != nil {
		return nil, err
	}
	return recorded.list(r)
}

func (s stubbedServer) call(r *request, p *step) (*message, error) {
	if _, err := s.introduced(s.session.ctx, r); err != nil {
		return nil, err
	}
	return s.standIn(r, p), nil
}

func (stubbedServer) watch(*request, topics) error { return nil }
func (stubbedServer) tell(*message, http.Header)   {}
func (stubbedServer) survey(*request) error        { return nil }
func (stubbedServer) close() string                { return "" }

func (s stubbedServer) introduction() []cassette.Exchange { return s.server.introduction() }

// introduction is nil until a probe has asked for it.
func (s *server) introduction() []cassette.Exchange {
	if known := s.introduced.Load(); known != nil {
		return *known
	}
	return nil
}

// introduced returns a server's handshake and listings, which are taken once for all probes.
func (st *station) introduced(ctx context.Context, r *request) ([]cassette.Exchange, error) {
	server := st.server
	server.mu.Lock()
	defer server.mu.Unlock()
	if known := server.introduction(); known != nil || server.unreachable != nil {
		return known, server.unreachable
	}
	recorded, bounded := st.recordedIntroduction(), ctx
	if recorded != nil {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, shortLimit)
		defer cancel()
	}
	exchanges, err := st.interview(bounded, r)
	// What was refused to this caller may not be to another.
	refused := slices.ContainsFunc(exchanges, func(exchange cassette.Exchange) bool {
		_, response, _, _ := readTranscript(&exchange)
		return response == nil || response.error != nil && response.errorCode() != codeNoMethod &&
			(response.refusal != nil || exchange.Request.Path == st.path(methodListTools))
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case recorded != nil && (err != nil || refused):
		exchanges = recorded
	case err != nil:
		server.unreachable = errors.New(st.session.options.Redactor.Secrets(err.Error()) +
			"\na probe needs only its list of tools, and would take that from a recording of any case")
		return nil, server.unreachable
	case refused:
		return exchanges, nil
	}
	server.introduced.Store(&exchanges)
	return exchanges, nil
}

// interview asks the real server for its handshake and listings, in a session that the agent cannot reach.
func (st *station) interview(ctx context.Context, r *request) ([]cassette.Exchange, error) {
	config, options := st.session.proxy.config, st.session.options
	apart := New(Config{Servers: []suite.ToolServer{*st.server.ToolServer}, Mode: gateway.Live, Dir: config.Dir, Environ: config.Environ})
	session := apart.NewSession(ctx, Options{Redactor: options.Redactor, Clock: &trace.Clock{}, LiveSpec: options.LiveSpec})
	server := session.stations[0].backend.(*realServer)
	own := &request{ctx: session.ctx, caller: r.caller, params: r.params, pass: func() {}}
	own.caller.logLevel = nil

	c, g, err := server.connect(own)
	for _, method := range []string{methodListTools, "prompts/list", "resources/list", "resources/templates/list"} {
		if err == nil && c != nil && (method == methodListTools || g.can(listings[method].capability)) {
			err = server.listPages(own, method)
		}
	}
	exchanges := server.introduction()
	if err == nil {
		exchanges[0].Response = storedResponse(g.message)
	}
	session.cancel(nil)
	if stderr := strings.TrimSpace(session.Close(0).Stderr); err != nil && stderr != "" {
		err = errors.Join(err, errors.New(stderr))
	}
	for i := range exchanges {
		// Another case has not learned this one's secrets.
		exchanges[i].Response.Body = options.Redactor.Secrets(exchanges[i].Response.Body)
	}
	return exchanges, err
}

// recordedIntroduction returns the first recording of the handshake and of each listing, or nil if the tools were never listed.
func (st *station) recordedIntroduction() (exchanges []cassette.Exchange) {
	var greeted, listed bool
	for _, exchange := range st.session.proxy.config.Probe.Recordings() {
		method := strings.TrimPrefix(exchange.Request.Path, st.path(""))
		_, isListing := listings[method]
		isGreeting := method == methodInitialize || method == methodDiscover
		if exchange.Server != st.server.Name || !isListing && (!isGreeting || greeted) ||
			slices.ContainsFunc(exchanges, func(other cassette.Exchange) bool { return other.Request == exchange.Request }) {
			continue
		}
		if _, response, _, _ := readTranscript(&exchange); response != nil && response.error == nil {
			exchange.Response = storedResponse(response)
			exchanges, greeted, listed = append(exchanges, exchange), greeted || isGreeting, listed || method == methodListTools
		}
	}
	if !greeted || !listed {
		return nil
	}
	return exchanges
}

// surveyProbed learns the tools even in a case that was cut short, since its invariants are judged all the same.
func (st *station) surveyProbed(r *request, sound bool) (err error) {
	ctx := st.session.ctx
	if !sound {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), shortLimit)
		defer cancel()
	}
	if !st.server.whollyCanned() {
		_, err = st.introduced(ctx, r)
	}
	return err
}
