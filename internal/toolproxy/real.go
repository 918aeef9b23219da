package toolproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
)

// realServer is an MCP server that runs for real, with one process or session in the case.
type realServer struct {
	*station
	// opening is held while a connection is made, or brought up to date.
	opening sync.Mutex
	// latest is the transcript to which what the server says between requests is added.
	latest atomic.Pointer[transcript]

	state sync.Mutex
	// connections has more than one only if the server keeps its users' sessions apart.
	connections []*connection
	// hello is the transcript of the handshake, which may have been refused.
	hello       *transcript
	helloMethod string
	// first holds each listing's first response, and current its latest.
	first   []cassette.Exchange
	current map[cassette.Request]string
	// borrowed is the introduction, if another case's serves for this one.
	borrowed []cassette.Exchange
	// failedStderr is of a process that failed in its handshake.
	failedStderr string
}

// connect returns the connection for a caller, or else the server's refusal.
func (s *realServer) connect(r *request) (*connection, *greeting, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if c := s.connectionFor(r.caller.header); c != nil {
		return c, c.greeting, nil
	}
	return s.open(r)
}

func (s *realServer) connectionFor(header http.Header) *connection {
	s.state.Lock()
	defer s.state.Unlock()
	if len(s.connections) == 0 {
		return nil
	}
	own := slices.IndexFunc(s.connections, func(c *connection) bool { return c.authorization == header.Get("Authorization") })
	return s.connections[max(own, 0)]
}

func (s *realServer) open(r *request) (*connection, *greeting, error) {
	hello := &transcript{}
	c, err := s.handshake(r, hello)
	s.state.Lock()
	defer s.state.Unlock()
	if err != nil {
		return nil, nil, err
	}
	if len(s.connections) == 0 {
		s.hello, s.helloMethod = hello, c.greeting.method
	}
	if c.greeting.error != nil {
		return nil, c.greeting, nil
	}
	s.connections = append(s.connections, c)
	return c, c.greeting, nil
}

func (s *realServer) greet(r *request) (*greeting, error) {
	_, g, err := s.connect(r)
	return g, err
}

// send makes a request on the caller's connection. If the server refuses it that, as
// some do with a session that another user began, it makes the caller one of its own.
func (s *realServer) send(r *request, log *transcript) (*message, error) {
	c, g, err := s.connect(r)
	for retried := false; err == nil && c != nil; retried = true {
		var response *message
		if err = s.update(c, r, nil); err == nil {
			response, err = c.request(r, log)
		}
		if err != nil || retried || !c.isAnothers(response, r.caller.header) {
			return response, err
		}
		log.clear()
		s.opening.Lock()
		c, g, err = s.open(r)
		s.opening.Unlock()
	}
	if err != nil {
		return nil, err
	}
	log.add(g.message)
	return g.message, nil
}

func (s *realServer) list(r *request) (*message, error) {
	response, err := s.send(r, nil)
	if err != nil {
		return nil, err
	}
	exchange := s.exchangeOf(s.stored(r.method, r.params), storedResponse(response))
	s.state.Lock()
	before, known := s.current[exchange.Request]
	if s.current == nil {
		s.current = map[cassette.Request]string{}
	}
	s.current[exchange.Request] = exchange.Response.Body
	if !known {
		s.first = append(s.first, exchange)
	}
	s.state.Unlock()
	if known && before != exchange.Response.Body {
		p := s.begin(r.ctx, exchange.Request)
		p.exchange, p.forwarded, p.listing = exchange, true, true
		p.end()
	}
	return response, nil
}

func (s *realServer) call(r *request, p *step) (*message, error) {
	// A call may change the listings, and a replay needs them as they were before it.
	if err := s.listAll(r); err != nil {
		return nil, err
	}
	p.exchange.Host, p.transcript, p.forwarded = s.host(), &transcript{}, true
	s.latest.Store(p.transcript)

	// Once the agent has left and the case is ending, nobody else would stop a call that hangs.
	bounded := *r
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(s.session.ending, func() {
		select {
		case <-r.left:
			time.AfterFunc(courtesy, cancel)
		case <-ctx.Done():
		}
	})()
	bounded.ctx = ctx
	response, err := s.send(&bounded, p.transcript)
	if err != nil {
		p.unanswered()
	}
	return response, err
}

// mostPages stops a listing that never ends.
const mostPages = 1000

// listAll fetches the pages that nobody has yet. Of a server that is not recorded it needs only the tools.
func (s *realServer) listAll(r *request) error {
	c, g, err := s.connect(r)
	if c == nil {
		return err
	}
	for _, method := range []string{methodListTools, "prompts/list", "resources/list", "resources/templates/list"} {
		if method != methodListTools && (!g.can(listings[method].capability) || !s.session.records(s.server)) {
			continue
		}
		if err := s.listPages(r, method); err != nil {
			return err
		}
	}
	return nil
}

func (s *realServer) listPages(r *request, method string) error {
	ctx, cancel := context.WithTimeout(s.session.ctx, answerLimit)
	defer cancel()
	params := object{"_meta": ownMeta(r.params).rawOrNil()}
	for range mostPages {
		page := r.instead(method, params)
		page.ctx = ctx
		request := s.stored(method, params)
		body, known := s.firstBody(request)
		if !known {
			if _, err := s.list(page); errors.Is(err, errUnanswered) {
				return s.silent(method)
			} else if err != nil {
				return err
			}
			body, _ = s.firstBody(request)
		}
		cursor := objectOf(objectOf([]byte(body))["result"]).text("nextCursor")
		if cursor == "" {
			return nil
		}
		params = params.with("cursor", quote(cursor))
	}
	return fmt.Errorf("the tool server %s answers %s with more than %d pages", s.server.Name, method, mostPages)
}

func (s *realServer) firstBody(request cassette.Request) (body string, known bool) {
	s.state.Lock()
	defer s.state.Unlock()
	for _, exchange := range s.first {
		if exchange.Request == request {
			return exchange.Response.Body, true
		}
	}
	return "", false
}

func (s *realServer) watch(r *request, wanted topics) error {
	c, _, err := s.connect(r)
	if c == nil {
		return err
	}
	return s.update(c, r, wanted)
}

// update gives the server what the agent's session has asked for, which it may have done in an earlier case.
func (s *realServer) update(c *connection, r *request, also topics) error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if err := c.watch(r, also); err != nil {
		return err
	}
	if d := s.desk(); d != nil && r.send != nil {
		if err := c.watch(r, d.wanted()); err != nil {
			return err
		}
	}
	return c.setLevel(r)
}

func (s *realServer) tell(notification *message, header http.Header) {
	if c := s.connectionFor(header); c != nil && !c.greeting.stateless() {
		c.post(notification, header)
	}
}

// survey starts a server that the agent left alone only if no other case has.
func (s *realServer) survey(r *request) error {
	if s.hello == nil {
		s.server.mu.Lock()
		defer s.server.mu.Unlock()
		if known, ok := s.server.surveys.Load(r.caller.stateless()); ok {
			s.borrowed = known.([]cassette.Exchange)
			return nil
		}
	} else if len(s.connections) == 0 {
		return nil // The agent was refused, and so it must be in a replay.
	}
	if err := s.listAll(r); err != nil || len(s.connections) == 0 {
		return err
	}
	introduction := slices.Clone(s.introduction())
	introduction[0].Response = storedResponse(s.connections[0].greeting.message)
	for i := range introduction {
		// What was refused to this caller may not be to another.
		if _, response, _, _ := readTranscript(&introduction[i]); response.error != nil && response.errorCode() != codeNoMethod {
			return nil
		}
		// Another case has not learned this one's secrets.
		introduction[i].Response.Body = s.session.options.Redactor.Secrets(introduction[i].Response.Body)
	}
	s.server.surveys.LoadOrStore(r.caller.stateless(), introduction)
	return nil
}

func (s *realServer) introduction() []cassette.Exchange {
	s.state.Lock()
	defer s.state.Unlock()
	if s.hello == nil {
		return s.borrowed
	}
	exchanges := []cassette.Exchange{s.exchangeOf(s.stored(s.helloMethod, object{}), s.hello.response())}
	return append(exchanges, slices.SortedStableFunc(slices.Values(s.first), func(a, b cassette.Exchange) int {
		return strings.Compare(a.Request.Path, b.Request.Path)
	})...)
}

func (s *realServer) close() (stderr string) {
	stderr = s.failedStderr
	for _, c := range s.connections {
		stderr = cmp.Or(c.close(), stderr)
	}
	return stderr
}

func (s *realServer) exchangeOf(request cassette.Request, response cassette.Response) cassette.Exchange {
	return cassette.Exchange{Repeat: 1, Server: s.server.Name, Host: s.host(), Request: request, Response: response}
}

func (s *realServer) host() string {
	if address, err := url.Parse(s.server.MCPURL); err == nil && address.Host != "" {
		return address.Host
	}
	return s.server.Name
}

// schemaOf returns what the server's first listing says of a tool's arguments.
func (s *realServer) schemaOf(name string) object {
	s.state.Lock()
	defer s.state.Unlock()
	for _, exchange := range s.first {
		for _, tool := range toolsOf(exchange.Response) {
			if tool.text("name") == name {
				return objectOf(tool["inputSchema"])
			}
		}
	}
	return nil
}
