package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Loopback is any free port that only this machine can reach.
const Loopback = "127.0.0.1:0"

// Server serves a handler on a port.
type Server struct {
	// URL is the server's base, with no trailing slash.
	URL    string
	server *http.Server
}

// Listen starts serving handler at address.
func Listen(address string, handler http.Handler) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("could not listen: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // It returns when the server is closed.
	reachable := *listener.Addr().(*net.TCPAddr)
	if reachable.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	return &Server{URL: "http://" + reachable.String(), server: server}, nil
}

// Close gives the calls under way a moment to be delivered, and then drops every connection.
func (s *Server) Close(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		s.server.Close()
	}
}

// Switchboard gives each agent process an address of its own on one port, so that cases never see each other's calls.
type Switchboard struct {
	server *Server
	lines  sync.Map
}

// Line is one address of a Switchboard.
type Line struct {
	// URL is the base that the agent is given.
	URL     string
	board   *Switchboard
	token   string
	session atomic.Pointer[Session]
}

// NewSwitchboard listens on loopback.
func NewSwitchboard() (*Switchboard, error) {
	board := &Switchboard{}
	var err error
	board.server, err = Listen(Loopback, board)
	return board, err
}

// Close stops listening.
func (b *Switchboard) Close() { b.server.Close(0) }

// Open returns a new address, which the caller must Close.
func (b *Switchboard) Open() *Line {
	token := strings.ToLower(rand.Text()[:12])
	line := &Line{URL: b.server.URL + "/" + token, board: b, token: token}
	b.lines.Store(token, line)
	return line
}

// Connect sends the line's calls to session from now on.
func (l *Line) Connect(session *Session) { l.session.Store(session) }

// Close retires the address.
func (l *Line) Close() { l.board.lines.Delete(l.token) }

func (b *Switchboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if line, ok := b.lines.Load(token); ok {
		if session := line.(*Line).session.Load(); session != nil {
			http.StripPrefix("/"+token, session).ServeHTTP(w, r)
			return
		}
	}
	refuse(w, "", errors.New("this address belongs to no running case; use the whole base URL, with its path"))
}
