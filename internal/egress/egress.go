// Package egress is the proxy that an agent's stray connections meet in replay.
// It catches accidents, and is no sandbox: a program may ignore its proxy variables.
package egress

import (
	"cmp"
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
)

// Proxy serves one agent process, so that a refusal is reported to the right case.
type Proxy struct {
	url     string
	rules   suite.Egress
	onStray func(address string)
	server  *http.Server
	cancel  context.CancelFunc
	// outer returns the user's own proxy for a request, and dial connects.
	outer func(*http.Request) (*url.URL, error)
	dial  func(ctx context.Context, network, address string) (net.Conn, error)
}

// Listen starts a proxy on loopback. onStray hears of each host that it refuses and that rules do not ignore.
func Listen(rules suite.Egress, onStray func(address string)) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("could not listen: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{
		url: "http://" + listener.Addr().String(), rules: rules, onStray: onStray, cancel: cancel,
		outer: http.ProxyFromEnvironment, dial: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	}
	p.server = &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = p.server.Serve(listener) }() // It returns when the server is closed.
	return p, nil
}

// Close drops every connection.
func (p *Proxy) Close() {
	p.cancel()
	p.server.Close()
}

// Environ returns environ with its proxy variables pointing here for all but loopback.
func (p *Proxy) Environ(environ []string) []string {
	set := []string{"NODE_USE_ENV_PROXY=1"}
	for name, value := range map[string]string{"http_proxy": p.url, "https_proxy": p.url, "all_proxy": p.url, "no_proxy": "127.0.0.1,localhost"} {
		set = append(set, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return slices.Concat(environ, set)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, port := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), "."), r.URL.Port()
	if port == "" {
		port = map[string]string{"https": "443"}[r.URL.Scheme]
	}
	port = cmp.Or(port, "80")
	switch {
	case host == "":
		http.Error(w, "offbook: this is a proxy, and takes only requests for other hosts", http.StatusBadRequest)
	case !isLoopback(host) && !listed(p.rules.Allow, host, port):
		if !listed(p.rules.Ignore, host, port) {
			p.onStray(net.JoinHostPort(host, port))
		}
		http.Error(w, "offbook: "+host+" is not reached in replay", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, net.JoinHostPort(host, port))
	default:
		relay := httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1, ErrorLog: p.server.ErrorLog,
			Transport: &http.Transport{Proxy: p.outer, DialContext: p.dial, DisableKeepAlives: true, DisableCompression: true},
		}
		relay.ServeHTTP(w, r)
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
