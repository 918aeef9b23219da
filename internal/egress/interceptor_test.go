package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/suite"
)

var testSites = []suite.Intercept{
	{Name: "root", URL: "https://a.invalid"},
	{Name: "deep", URL: "https://A.invalid:443/v1/deep/?units=si"},
	{Name: "mcp", URL: "https://b.invalid:8443/mcp", Exact: true},
	{Name: "plain", URL: "http://b.invalid/api"},
	{Name: "number", URL: "https://192.0.2.1"},
	{Name: "local", URL: "https://models.invalid/api/v1", Model: true},
}

// bench is a proxy in replay whose line says each address back. It can connect to nothing.
type bench struct {
	*Proxy
	roots  *x509.CertPool
	strays chan string
	faults chan error
}

func newBench(t *testing.T) *bench {
	in := must(NewInterceptor(testSites, nil))
	b := &bench{roots: x509.NewCertPool(), strays: make(chan string, 1), faults: make(chan error, 1)}
	b.roots.AppendCertsFromPEM(must(os.ReadFile(lookup(in.trust, "DENO_CERT"))))
	b.Proxy = must(in.Listen(Wiring{
		LineURL: "http://127.0.0.1:1/line", Replay: true,
		OnStray: func(address string) { b.strays <- address }, OnFault: func(err error) { b.faults <- err },
		Board: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(http.StatusOK)
			fmt.Fprint(w, r.URL.RequestURI())
		}),
	}))
	b.outer = func(*http.Request) (*url.URL, error) { return nil, nil }
	b.dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no network") }
	t.Cleanup(func() { b.Close(); in.Close() })
	return b
}

func (b *bench) get(address string) (body, location string) {
	transport := &http.Transport{Proxy: http.ProxyURL(must(url.Parse(b.url))), TLSClientConfig: &tls.Config{RootCAs: b.roots}}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error(), ""
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body))), response.Header.Get("Location")
}

// send writes to the proxy by hand, and reads as far as the line until.
func (b *bench) send(t *testing.T, text, until string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(b.url, "http://")))
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, text)
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		if lines.Text() == until {
			return conn
		}
	}
	t.Fatalf("%q was not answered with %q", text, until)
	return nil
}

const connectToA = "CONNECT a.invalid:443 HTTP/1.1\r\n\r\n"

func TestAnAddressLeadsToTheServerThatCoversIt(t *testing.T) {
	b := newBench(t)
	for address, want := range map[string]string{
		"https://a.invalid":                             "/line/tools/root/",
		"https://A.invalid./x%2Fy?q=1;2":                "/line/tools/root/x%2Fy?q=1;2",
		"https://a.invalid/v1/deeper":                   "/line/tools/root/v1/deeper",
		"https://a.invalid/v1/deep":                     "/line/tools/deep",
		"https://a.invalid/v1/deep/x?a=1&units=si":      "/line/tools/deep/x?a=1",
		"https://b.invalid:8443/mcp/":                   "/line/tools/mcp/",
		"http://b.invalid/api/x":                        "/line/tools/plain/x",
		"https://192.0.2.1/x":                           "/line/tools/number/x",
		"https://models.invalid/api/v1/embeddings":      "/line/local/v1/embeddings",
		"https://b.invalid:8443/mcp/x":                  "stray https://b.invalid:8443/mcp/x",
		"http://b.invalid/apis?key=secret":              "stray http://b.invalid/apis",
		"http://a.invalid/":                             "stray a.invalid:80",
		"https://models.invalid/api/v1beta/completions": "stray https://models.invalid/api/v1beta/completions",
	} {
		got, _ := b.get(address)
		if len(b.strays) > 0 {
			got = "stray " + <-b.strays
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
	if err := b.Refusal(); err != nil {
		t.Error(err)
	}
}

func TestABuiltInUpstreamIsInterceptedAtItsProvidersAddress(t *testing.T) {
	in := must(NewInterceptor([]suite.Intercept{{Name: "gemini", Model: true}}, nil))
	defer in.Close()
	found, rest, _ := in.sites["generativelanguage.googleapis.com:443"].find("/v1beta/models")
	if got := found.mount + rest; got != "/gemini/v1beta/models" {
		t.Errorf("got %s", got)
	}
}

func TestEitherSchemeIsTakenWithOrWithoutATunnel(t *testing.T) {
	b := newBench(t)
	b.send(t, "CONNECT b.invalid:80 HTTP/1.1\r\n\r\nGET /api/x HTTP/1.0\r\nHost: other.invalid\r\n\r\n", "/line/tools/plain/x")
	b.send(t, "GET https://a.invalid/x HTTP/1.0\r\n\r\n", "/line/tools/root/x")
}

func TestARedirectStaysOnTheListedHost(t *testing.T) {
	b := newBench(t)
	for _, c := range [][3]string{
		{"/v1/deep/a/b", "./../../deep/c?d=1", "/v1/deep/c?d=1"},
		{"/v1/deep", "./deep/c", "/v1/deep/c"},
		{"/a", "./../root", "/"},
		{"/a", "./../root//other.invalid", "/other.invalid"},
		{"/v1/deep/a", "./../../outside", "./../../outside"},
		{"/a", "https://other.invalid/", "https://other.invalid/"},
	} {
		if _, got := b.get("https://a.invalid" + c[0] + "?to=" + url.QueryEscape(c[1])); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestAClientThatRefusesUsIsAFaultAtOnce(t *testing.T) {
	for want, config := range map[string]*tls.Config{
		"refused Offbook's certificate for https://a.invalid": {ServerName: "a.invalid", RootCAs: x509.NewCertPool()},
		"not gRPC": {ServerName: "a.invalid", NextProtos: []string{"h2"}},
	} {
		b := newBench(t)
		b.get("https://a.invalid/") // Another client of the same process is content.
		if tls.Client(b.send(t, connectToA, ""), config).Handshake() == nil {
			t.Fatal("the handshake succeeded")
		}
		if err := <-b.faults; !strings.Contains(err.Error(), want) || !errors.Is(b.Refusal(), err) || b.Refusal() != nil {
			t.Errorf("want %q, for this case alone; got %v", want, err)
		}
	}
}

func TestHangingUpCountsOnlyIfTheHostNeverGotARequest(t *testing.T) {
	b := newBench(t)
	b.send(t, connectToA, "").Close()
	if err := b.Refusal(); err == nil || !strings.Contains(err.Error(), "certificate for https://a.invalid") {
		t.Errorf("got %v", err)
	}
	b.send(t, connectToA, "").Close()
	b.get("https://a.invalid/")
	if err := b.Refusal(); err != nil {
		t.Errorf("a spare connection gave %v", err)
	}
}

func TestRecordingKeepsTheUsersNoProxyButForListedHosts(t *testing.T) {
	in := must(NewInterceptor(testSites, nil))
	defer in.Close()
	p := must(in.Listen(Wiring{}))
	defer p.Close()
	environ := p.Environ([]string{"no_proxy=corp.invalid, .A.invalid,b.invalid:8443", "NO_PROXY=*,localhost,10.0.0.0/8,192.0.2.0/24,*.invalid"})
	if got := lookup(environ, "NO_PROXY"); got != "127.0.0.1,localhost,corp.invalid,10.0.0.0/8" {
		t.Errorf("got %s", got)
	}
}

func TestAllProxyServesTheSchemesThatHaveNoneOfTheirOwn(t *testing.T) {
	own := func(*http.Request) (*url.URL, error) { return url.Parse("http://own.invalid") }
	outer := withAllProxy(own, []string{"ALL_PROXY=all.invalid:3128", "http_proxy=own.invalid"})
	for address, want := range map[string]string{"https://a.invalid": "all.invalid:3128", "http://a.invalid": "own.invalid"} {
		if got := must(outer(&http.Request{URL: must(url.Parse(address))})).Host; got != want {
			t.Errorf("%s goes by %s, want %s", address, got, want)
		}
	}
}
