package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
)

// standIn answers a CONNECT as the listed host would, and serves the requests that come through it.
func (p *Proxy) standIn(w http.ResponseWriter, r *http.Request, s *site) {
	raw, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	stop := context.AfterFunc(p.ctx, func() { raw.Close() })
	var conn net.Conn = &tunnelled{Conn: raw, reader: io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), raw), stop: stop}
	scheme, refused := "http", func(error) {}
	if s.tls != nil {
		scheme, refused = "https", p.callers.greet(s)
	}
	_, _ = io.WriteString(conn, established) // A failure shows at the next read.
	if s.tls != nil {
		secure := tls.Server(conn, s.tls)
		if err := secure.Handshake(); err != nil {
			refused(err)
			conn.Close()
			return
		}
		conn = secure
	}
	// The tunnel decides the host, whatever a request's own header says.
	authority := r.URL.Host
	_ = p.newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = scheme, authority
		p.ServeHTTP(w, r)
	})).Serve(&oneConn{conn: conn}) // It returns at once, and the connection is served until it is closed.
}

// tunnelled is a connection with the bytes that came early, behind its CONNECT.
type tunnelled struct {
	net.Conn
	reader io.Reader
	stop   func() bool
}

func (c *tunnelled) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (c *tunnelled) Close() error {
	c.stop()
	return c.Conn.Close()
}

// oneConn is a listener that accepts one connection.
type oneConn struct {
	conn  net.Conn
	taken bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }

// callers finds the clients that refuse our certificate. Some say so, and others only hang up, as one does that
// cancels a call or keeps a spare connection. So silence counts only if the process has never sent that host a request.
type callers struct {
	onFault func(error)

	mu    sync.Mutex
	heard map[*site]bool
	// round belongs to the running case, and is nil until that opens a tunnel.
	round *round
}

type round struct {
	greeted []*site
	fault   error
}

// greet notes a tunnel before the client can act on it, and returns what to call if its handshake fails.
func (c *callers) greet(s *site) (refused func(error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.round == nil {
		c.round = &round{}
	}
	current := c.round
	if !c.heard[s] {
		current.greeted = append(current.greeted, s)
	}
	return func(cause error) {
		fault := handshakeFault(s, cause)
		c.mu.Lock()
		defer c.mu.Unlock()
		if fault != nil && c.round == current && current.fault == nil {
			current.fault = fault
			c.onFault(fault)
		}
	}
}

func (c *callers) hear(s *site) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.heard[s] = true
}

// Refusal says whether a client has refused our certificate since it was last asked. The proxy may be nil, or closed.
func (p *Proxy) Refusal() error {
	if p == nil {
		return nil
	}
	c := &p.callers
	c.mu.Lock()
	defer c.mu.Unlock()
	ended := c.round
	if c.round = nil; ended == nil {
		return nil
	}
	for _, s := range ended.greeted {
		if ended.fault == nil && !c.heard[s] {
			return distrusted(s)
		}
	}
	return ended.fault
}

// handshakeFault is nil if the client only hung up.
func handshakeFault(s *site, cause error) error {
	// OpenSSL may send its alert unencrypted, which reads as a bad record.
	if failed, ok := errors.AsType[*net.OpError](cause); ok && (failed.Op == "remote error" || failed.Op == "local error") {
		return distrusted(s)
	}
	if !strings.HasPrefix(cause.Error(), "tls:") {
		return nil
	}
	return fmt.Errorf("the agent's client for %s cannot be intercepted, since Offbook speaks HTTP/1.1 over TLS 1.2 or later, and not gRPC (%w)", s.origin, cause)
}

func distrusted(s *site) error {
	return fmt.Errorf("the agent's client refused Offbook's certificate for %s, or hung up before it sent a request; "+
		"it must trust the file in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS, so see that the agent neither sets those itself "+
		"nor names or pins its own roots (docs/intercept.md has the cure for each client)", s.origin)
}
