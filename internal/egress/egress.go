// Package egress is the proxy that an agent is told to use. It refuses stray connections in replay,
// and in every mode it stands in for the hosts that a suite intercepts.
// It catches accidents, and is no sandbox: a program may ignore its proxy variables.
package egress

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
)

// Proxy serves one agent process, so that a refusal is reported to the right case.
type Proxy struct {
	url   string
	rules suite.Egress
	// open lets through whatever is not intercepted.
	open    bool
	onStray func(address string)
	server  *http.Server
	ctx     context.Context
	cancel  context.CancelFunc
	// outer returns the user's own proxy for a request, and dial connects.
	outer func(*http.Request) (*url.URL, error)
	dial  func(ctx context.Context, network, address string) (net.Conn, error)

	// The calls for sites go to linePath on board.
	sites    map[string]*site
	trust    []string
	board    http.Handler
	linePath string
	callers  callers
}

// Listen starts a proxy on loopback. onStray hears of each host that it refuses and that rules do not ignore.
func Listen(rules suite.Egress, onStray func(address string)) (*Proxy, error) {
	return newProxy(rules, onStray).listen()
}

func newProxy(rules suite.Egress, onStray func(address string)) *Proxy {
	return &Proxy{
		rules: rules, onStray: onStray, callers: callers{heard: map[*site]bool{}},
		outer: http.ProxyFromEnvironment, dial: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	}
}

func (p *Proxy) listen() (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("could not listen: %w", err)
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.url, p.server = "http://"+listener.Addr().String(), p.newServer(p)
	go func() { _ = p.server.Serve(listener) }() // It returns when the server is closed.
	return p, nil
}

func (p *Proxy) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return p.ctx },
	}
}

// Close drops every connection.
func (p *Proxy) Close() {
	p.cancel()
	p.server.Close()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, port := suite.HostAndPort(r.URL)
	address := net.JoinHostPort(host, port)
	stray := address
	if s := p.sites[address]; s != nil {
		if r.Method == http.MethodConnect {
			p.standIn(w, r, s)
			return
		}
		p.callers.hear(s)
		if found, rest, ok := s.find(r.URL.EscapedPath()); ok {
			p.take(w, r, found, rest)
			return
		}
		stray = s.origin + term.Clip(r.URL.EscapedPath(), 1000)
	}
	switch {
	case host == "":
		http.Error(w, "offbook: this is a proxy, and takes only requests for other hosts", http.StatusBadRequest)
	case !p.open && !isLoopback(host) && !listed(p.rules.Allow, host, port):
		if !listed(p.rules.Ignore, host, port) {
			p.onStray(stray)
		}
		http.Error(w, "offbook: "+stray+" is not reached in replay", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, address)
	default:
		relay := httputil.ReverseProxy{
			Rewrite: asSent, FlushInterval: -1, ErrorLog: p.server.ErrorLog,
			Transport: &http.Transport{Proxy: p.outer, DialContext: p.dial, DisableKeepAlives: true, DisableCompression: true},
		}
		relay.ServeHTTP(w, r)
	}
}

// asSent puts back what a ReverseProxy takes out of a request.
func asSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// isLoopback covers the clients that ignore no_proxy.
func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func listed(patterns []string, host, port string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		if name, only, err := net.SplitHostPort(pattern); err == nil {
			if pattern = name; only != port {
				return false
			}
		}
		if domain, ok := strings.CutPrefix(pattern, "*"); ok {
			return strings.HasSuffix(host, domain) && (domain == "" || domain[0] == '.')
		}
		return host == strings.Trim(pattern, "[]")
	})
}
