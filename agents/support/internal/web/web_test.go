package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func request(method, target string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	Handler().ServeHTTP(reply, httptest.NewRequest(method, target, nil))
	return reply
}

func TestEveryFileIsServedWithItsTypeAndThePolicy(t *testing.T) {
	entries, err := fs.ReadDir(files, "static")
	if err != nil {
		t.Fatal(err)
	}
	targets := map[string]string{"/": "index.html"}
	for _, entry := range entries {
		targets["/"+entry.Name()] = entry.Name()
	}
	for target, name := range targets {
		reply := request(http.MethodGet, target)
		if want, _ := files.ReadFile("static/" + name); reply.Code != http.StatusOK || reply.Body.String() != string(want) {
			t.Errorf("%s: status %d, and not the content of %s", target, reply.Code, name)
		}
		if reply.Header().Get("Content-Type") == "" || reply.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: its type is left to the browser: %v", target, reply.Header())
		}
		if got := reply.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") {
			t.Errorf("%s: the policy is %q", target, got)
		}
	}
}

func TestThePolicyAllowsNothingFromElsewhereOrInline(t *testing.T) {
	for directive := range strings.SplitSeq(policy, ";") {
		for _, source := range strings.Fields(directive)[1:] {
			if source != "'self'" && source != "'none'" && source != "'script'" {
				t.Errorf("%s allows %s", directive, source)
			}
		}
	}
}

func TestOtherRequestsAreRefused(t *testing.T) {
	for _, c := range []struct {
		method, target string
		want           int
	}{
		{http.MethodGet, "/missing.js", http.StatusNotFound},
		{http.MethodGet, "/static/", http.StatusNotFound},
		{http.MethodGet, "/../web.go", http.StatusNotFound},
		{http.MethodPost, "/api/missing", http.StatusNotFound},
		{http.MethodPost, "/", http.StatusMethodNotAllowed},
	} {
		if got := request(c.method, c.target).Code; got != c.want {
			t.Errorf("%s %s: status %d, want %d", c.method, c.target, got, c.want)
		}
	}
}
