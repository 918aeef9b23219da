package toolproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/cassette"
)

// What a server may send in one case, apart from its responses.
const (
	mostMessages = 100_000
	mostBytes    = cassette.MaxBody
)

// link carries messages to a real server. It hands what comes back to the connection's receive, and its own end to fail.
type link interface {
	// send does not wait for the server. origin is nil unless m is a request.
	send(m *message, header http.Header, origin *pending)
	// begin completes a handshake.
	begin(revision string, header http.Header)
	close() (stderr string)
}

// connection is the proxy as the JSON-RPC client of a real server.
type connection struct {
	server *realServer
	link   link
	// authorization is the header of the caller for whom it was made.
	authorization string
	// ctx ends, with a cause, when the server has failed or is being closed.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// watched and level are guarded by the server's opening.
	watched topics
	level   string
	// keptWaiting is set if a request got no response.
	keptWaiting atomic.Bool

	mu sync.Mutex
	// greeting is nil until the handshake is over.
	greeting        *greeting
	pending         []*pending
	lastID          int
	messages, bytes int
}

// pending is a request that the server has not responded to.
type pending struct {
	id      json.RawMessage
	request *request
	log     *transcript
	// ctx ends when nobody waits for the response any more.
	ctx      context.Context
	response chan *message
}

var errClosed = errors.New("the case is over")

func (s *realServer) dial(header http.Header) (c *connection, err error) {
	c = &connection{server: s, authorization: header.Get("Authorization"), watched: topics{}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	if s.server.MCPURL != "" {
		c.link, err = newHTTPLink(c)
	} else {
		c.link, err = startStdioLink(c)
	}
	return c, err
}

// fail ends the connection and, once the handshake is over, the case.
func (c *connection) fail(err error) {
	c.cancel(err)
	c.mu.Lock()
	established := c.greeting != nil
	c.mu.Unlock()
	if err := c.broken(); established && err != nil {
		_ = c.server.session.fail(err) // The requests under way get it from ctx.
	}
}

func (c *connection) failf(format string, args ...any) {
	server := c.server.server
	c.fail(server.Pos.Errorf("the tool server %s %s", server.Name, fmt.Sprintf(format, args...)))
}

func (c *connection) broken() error {
	if err := context.Cause(c.ctx); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}

// close returns the server's stderr if it had failed, or if the case broke off while it was at work.
func (c *connection) close() string {
	c.cancel(errClosed)
	if stderr := c.link.close(); c.broken() != nil || c.keptWaiting.Load() && c.server.session.ctx.Err() != nil {
		return stderr
	}
	return ""
}

// request returns the response, or errUnanswered if the agent or the case does not wait for it.
// A subscription's acknowledgement counts as its response, and its stream stays open.
func (c *connection) request(r *request, log *transcript) (*message, error) {
	ctx, cancel := context.WithCancel(c.ctx)
	p := &pending{request: r, log: log, ctx: ctx, response: make(chan *message, 1)}
	c.mu.Lock()
	c.lastID++
	p.id, c.pending = number(c.lastID), append(c.pending, p)
	established := c.greeting != nil
	stateless := r.method == methodDiscover || established && c.greeting.stateless()
	c.mu.Unlock()
	defer c.take(p.id)

	c.link.send(&message{id: p.id, method: r.method, params: outgoingParams(r, p.id, stateless)}, r.caller.header, p)
	r.pass()
	select {
	case response := <-p.response:
		context.AfterFunc(c.ctx, cancel) // The rest of its stream is still read.
		return response, nil
	case <-c.ctx.Done():
		cancel()
		return p.responseOr(context.Cause(c.ctx))
	case <-r.ctx.Done():
	case <-c.server.session.ctx.Done():
	}
	// Over stateless HTTP, hanging up is the way to cancel.
	if established && (!stateless || c.server.server.MCPURL == "") {
		c.post(&message{method: methodCancelled, params: object{"requestId": p.id}.raw()}, r.caller.header)
	}
	cancel()
	if c.take(p.id) == nil {
		return <-p.response, nil // It came at the last moment, and is in the transcript.
	}
	c.keptWaiting.Store(true)
	return nil, errUnanswered
}

// responseOr prefers the last words of a server that then failed.
func (p *pending) responseOr(err error) (*message, error) {
	select {
	case response := <-p.response:
		return response, nil
	default:
		return nil, err
	}
}

// outgoingParams puts the protocol's keys into _meta as the server's revision has them.
func outgoingParams(r *request, id json.RawMessage, stateless bool) json.RawMessage {
	meta := objectOf(r.params["_meta"])
	meta[metaRevision], meta[metaClient], meta[metaCapabilities], meta[metaLogLevel] = nil, nil, nil, nil
	if stateless {
		meta[metaRevision], meta[metaLogLevel] = quote(statelessRevision), r.caller.logLevel
		meta[metaClient], meta[metaCapabilities] = r.caller.described()
	}
	if meta[metaProgress] != nil {
		meta[metaProgress] = id
	}
	return r.params.with("_meta", meta.rawOrNil()).raw()
}

func (c *connection) post(m *message, header http.Header) { c.link.send(m, header, nil) }

// take removes a pending request, and returns it or nil.
func (c *connection) take(id json.RawMessage) *pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	index := slices.IndexFunc(c.pending, func(p *pending) bool { return string(p.id) == string(id) })
	if index < 0 {
		return nil
	}
	p := c.pending[index]
	c.pending = slices.Delete(c.pending, index, index+1)
	return p
}

// receive takes a message from the server. origin is the request on whose stream it came, if HTTP tells.
func (c *connection) receive(m *message, origin *pending) {
	if m.method == methodListening {
		m = &message{id: objectOf(objectOf(m.params)["_meta"])[metaSubscription], result: emptyObject}
	}
	if m.isResponse() {
		if origin != nil {
			m = m.withID(origin.id)
		}
		if p := c.take(m.id); p != nil {
			p.log.add(m)
			p.response <- m
		}
		return
	}
	if c.floods(len(m.params)) {
		return
	}
	switch p := c.concerned(m, origin); {
	case m.method == methodPing && m.isRequest():
		c.post(resultOf(nil).withID(m.id), nil)
	case m.method == methodCancelled, m.method == methodProgress && p == nil:
	case m.isRequest():
		c.relayRequest(m, p)
	case p != nil:
		p.log.add(m)
		p.request.notify(c.server.station, m)
	default:
		m = inSubscription(m, nil)
		c.server.latest.Load().add(m)
		c.server.announce(m)
	}
}

func (c *connection) floods(size int) bool {
	c.mu.Lock()
	c.messages, c.bytes = c.messages+1, c.bytes+size
	floods := c.messages > mostMessages || c.bytes > mostBytes
	c.mu.Unlock()
	if floods {
		c.failf("sent more than %d messages or %d MiB that answer no request", mostMessages, mostBytes>>20)
	}
	return floods
}

// concerned returns the request that a message goes with, or nil. Where the transport does not tell, that is the latest.
func (c *connection) concerned(m *message, origin *pending) *pending {
	params := objectOf(m.params)
	if objectOf(params["_meta"])[metaSubscription] != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range slices.Backward(c.pending) {
		switch {
		case m.method == methodProgress:
			if string(params[metaProgress]) == string(p.id) {
				return p
			}
		// A change that comes during a listing, which keeps no transcript, follows from the call before it.
		case p.log == nil && topicOf(m) != "":
		case origin == nil || origin == p:
			return p
		}
	}
	return nil
}

// relayRequest passes a server's request to the agent, and the answer back.
func (c *connection) relayRequest(m *message, p *pending) {
	session := c.server.session
	var await func(context.Context) *message
	var log *transcript
	var header http.Header
	if p != nil {
		log, header = p.log, p.request.caller.header
	}
	id := log.add(m)
	if p != nil {
		await = p.request.ask(c.server.station, m)
	} else {
		await = session.proxy.asks.put(m, nil, c.server.announce)
	}
	go func() {
		answer := await(session.ending)
		if answer == nil {
			answer = errorOf(codeInternal, "the client did not answer")
		} else {
			log.addAnswer(id, answer)
		}
		c.post(answer.withID(m.id), header)
	}()
}

// isAnothers reports whether a response may be the refusal of a session to a caller who did not begin it.
func (c *connection) isAnothers(response *message, header http.Header) bool {
	link, ok := c.link.(*httpLink)
	return ok && response.refusal != nil && link.sessionID() != "" && header.Get("Authorization") != c.authorization &&
		(response.refusal.Status == http.StatusForbidden || response.refusal.Status == http.StatusNotFound)
}
