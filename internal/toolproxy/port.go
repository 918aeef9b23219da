package toolproxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/source"
)

// Port is what one agent process sees. It serves the paths /NAME and /NAME/REST.
type Port struct {
	proxy   *Proxy
	ctx     context.Context
	cancel  context.CancelFunc
	desks   map[string]*desk
	session atomic.Pointer[Session]
}

var errNoCase = errors.New("this address serves no case now; the agent called a tool after it had answered")

// Open returns a port, which the caller must Close.
func (p *Proxy) Open() *Port {
	port := &Port{proxy: p, desks: make(map[string]*desk, len(p.servers))}
	port.ctx, port.cancel = context.WithCancel(context.Background())
	for _, s := range p.servers {
		port.desks[s.Name] = &desk{port: port, server: s, peers: map[string]*peer{}}
	}
	return port
}

// Close ends the streams that the agent still holds.
func (port *Port) Close() { port.cancel() }

// Connect sends the port's calls to session from now on.
func (port *Port) Connect(session *Session) {
	session.port.Store(port)
	port.session.Store(session)
}

// Environ returns environ with the variables that lead to the port, which is mounted at base.
func (port *Port) Environ(base string, environ []string) ([]string, error) {
	environ = slices.Clip(environ)
	for _, s := range port.proxy.servers {
		environ = append(environ, s.Variable()+"="+base+"/"+s.Name)
	}
	if !slices.ContainsFunc(port.proxy.servers, func(s *server) bool { return !s.isPlain() }) {
		return environ, nil
	}
	bin, err := port.proxy.binFolder()
	if err != nil {
		return nil, fmt.Errorf("could not put `offbook mcp` on the agent's PATH: %w", err)
	}
	return append(environ, "PATH="+searchPath(bin, base, environ)), nil
}

func (port *Port) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, rest, hasRest := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	if hasRest {
		rest = "/" + rest
	}
	d := port.desks[name]
	switch {
	case d == nil:
		port.refuse(w, fmt.Errorf("the suite has no tool server %q; %s", name, source.Suggest(name, port.proxy.names())))
	case d.server.isPlain() && r.Header.Get("Upgrade") == bridgeProtocol:
		port.refuse(w, fmt.Errorf("`offbook mcp %s` needs an MCP server, and the suite says that it is plain http", name))
	case strings.HasPrefix(rest, "/.well-known/") && !d.server.isPlain():
		http.NotFound(w, r)
	case d.server.isPlain(), d.server.whollyCanned() && !slices.Contains(mcpPaths, strings.Trim(rest, "/")):
		port.servePlain(w, r, name, rest)
	default:
		d.serveHTTP(w, r)
	}
}

// mcpPaths are what clients add to an MCP server's address. A wholly canned server takes other paths for plain HTTP.
var mcpPaths = []string{"", "mcp", "sse"}

func (port *Port) servePlain(w http.ResponseWriter, r *http.Request, name, rest string) {
	st, leave := port.enter(name)
	if st == nil {
		writeRefusal(w, errNoCase)
		return
	}
	defer leave()
	st.servePlain(w, r, rest)
}

// enter returns a server's station in the running case, which stays open until leave, or nil.
func (port *Port) enter(name string) (st *station, leave func()) {
	session := port.session.Load()
	if session == nil || !session.enter() {
		return nil, nil
	}
	return session.station(name), session.active.Done
}

// refuse also ends the running case.
func (port *Port) refuse(w http.ResponseWriter, err error) {
	if session := port.session.Load(); session != nil {
		err = session.fail(err)
	}
	writeRefusal(w, err)
}

func writeRefusal(w http.ResponseWriter, err error) {
	httpwire.Write(w, &cassette.Response{
		Status: http.StatusBadRequest, Header: map[string]string{"content-type": jsonType},
		Body: string(object{"error": quote("offbook: " + err.Error())}.raw()),
	})
}

func (p *Proxy) names() (names []string) {
	for _, s := range p.servers {
		names = append(names, s.Name)
	}
	return names
}
