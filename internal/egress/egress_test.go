package egress

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/suite"
)

// start returns a proxy for which every name leads to a server of the test's own.
func start(t *testing.T, rules suite.Egress, strays chan<- string) *Proxy {
	hello := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello from ", r.Host) })
	plain, secure := httptest.NewServer(hello), httptest.NewTLSServer(hello)
	p, err := Listen(rules, func(address string) { strays <- address })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close(); plain.Close(); secure.Close() })
	p.outer = func(*http.Request) (*url.URL, error) { return nil, nil }
	p.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch {
		case strings.HasPrefix(address, "127.0.0.1:"):
		case strings.HasSuffix(address, "443"):
			address = secure.Listener.Addr().String()
		default:
			address = plain.Listener.Addr().String()
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return p
}

func get(p *Proxy, address string) string {
	proxy, _ := url.Parse(p.url)
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return "refused"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	strays := make(chan string, 1)
	p := start(t, suite.Egress{Allow: []string{"a.invalid", "*.b.invalid", "c.invalid:8443"}, Ignore: []string{"quiet.invalid"}}, strays)
	for address, want := range map[string]string{
		"http://a.invalid/": "allowed", "https://A.invalid./": "allowed", "https://x.y.b.invalid/": "allowed", "https://c.invalid:8443/": "allowed",
		"https://b.invalid/": "b.invalid:443", "http://xb.invalid/": "xb.invalid:80", "https://c.invalid/": "c.invalid:443",
		"http://a.invalid.d.invalid/?key=secret": "a.invalid.d.invalid:80", "https://quiet.invalid/": "",
	} {
		got := ""
		if strings.HasPrefix(get(p, address), "hello") {
			got = "allowed"
		}
		if len(strays) > 0 {
			got += <-strays
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAnAllowedHostGoesThroughTheUsersOwnProxy(t *testing.T) {
	strays := make(chan string, 1)
	company := start(t, suite.Egress{Allow: []string{"a.invalid"}}, strays)
	p := start(t, suite.Egress{Allow: []string{"*.invalid"}}, nil)
	p.outer = func(*http.Request) (*url.URL, error) { return url.Parse(company.url) }
	if got := get(p, "https://a.invalid/"); got != "hello from a.invalid" {
		t.Errorf("got %s", got)
	}
	if got := get(p, "https://b.invalid/"); got != "refused" || len(strays) != 1 {
		t.Errorf("the outer proxy was not asked: got %s", got)
	}
}
