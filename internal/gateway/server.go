package gateway

import (
	"cmp"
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
	fixed  bool
	lines  sync.Map
}

// Line is one address of a Switchboard.
type Line struct {
	// URL is the base that the agent is given.
	URL     string
	board   *Switchboard
	token   string
	session atomic.Pointer[Session]
	beside  map[string]http.Handler
}

// NewSwitchboard listens on any loopback port. Given an address it listens there, and has one line, with no path.
func NewSwitchboard(address string) (*Switchboard, error) {
	board := &Switchboard{fixed: address != ""}
	var err error
	board.server, err = Listen(cmp.Or(address, Loopback), board)
	return board, err
}

// Close stops listening.
func (b *Switchboard) Close() { b.server.Close(0) }

// ToolsPath is where the tool proxy stands under a line's URL.
const ToolsPath = "/tools"

// Open returns a new address, which the caller must Close.
// beside holds the handlers that stand under it with the gateway, by the first segment of their path, such as ToolsPath.
func (b *Switchboard) Open(beside map[string]http.Handler) *Line {
	token := ""
	if !b.fixed {
		token = "/" + strings.ToLower(rand.Text()[:12])
	}
	line := &Line{URL: b.server.URL + token, board: b, token: token, beside: beside}
	b.lines.Store(token, line)
	return line
}

// Connect sends the line's calls to session from now on.
func (l *Line) Connect(session *Session) { l.session.Store(session) }

// Close retires the address.
func (l *Line) Close() { l.board.lines.Delete(l.token) }

func (b *Switchboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := ""
	if !b.fixed {
		first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		token = "/" + first
	}
	found, _ := b.lines.Load(token)
	line, _ := found.(*Line)
	if line == nil || line.session.Load() == nil {
		refuse(w, "", errors.New("this address belongs to no running case; use the whole base URL, with its path"))
		return
	}
	for path, handler := range line.beside {
		if strings.HasPrefix(r.URL.Path, token+path+"/") {
			http.StripPrefix(token+path, handler).ServeHTTP(w, r)
			return
		}
	}
	http.StripPrefix(token, line.session.Load()).ServeHTTP(w, r)
}
