package github_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github/githubtest"
)

var newFile = github.File{Path: "go.sum", New: []byte("sums\n")}

func TestTheLimitCountsOurPullRequestsOfTheLastDay(t *testing.T) {
	server, o := fake(t, nil)
	now := time.Now()
	server.Add(githubtest.Pull{Branch: "vulntriage/old", Created: now.Add(-25 * time.Hour)})
	server.Add(githubtest.Pull{Branch: "vulntriage/closed", Created: now.Add(-23 * time.Hour), Closed: true})
	server.Add(githubtest.Pull{Branch: "vulntriage/fork", Created: now, FromFork: true})
	for range 120 {
		server.Add(githubtest.Pull{Branch: "feature", Created: now})
	}
	o.PerDay = 3
	client := connect(t, o)
	for i, wantLimited := range []bool{false, false, true} {
		writes := server.Writes()
		got, err := client.Open(t.Context(), proposal(newFile))
		if err != nil || got.Limited != wantLimited || wantLimited && server.Writes() != writes {
			t.Errorf("pull request %d: %+v, %v", i, got, err)
		}
	}
}

func TestAClosedPullRequestIsNotOpenedAgain(t *testing.T) {
	server, o := fake(t, nil)
	p := proposal(newFile)
	server.Add(githubtest.Pull{Branch: p.Branch, Created: time.Now().AddDate(-1, 0, 0), Closed: true})
	if got, err := connect(t, o).Open(t.Context(), p); err != nil || !got.Existed || server.Writes() != 0 {
		t.Errorf("got %+v, %v, after %d writes", got, err, server.Writes())
	}
}

func TestARunThatWasCutShortIsFinishedByTheNext(t *testing.T) {
	server, o := fake(t, nil)
	p := proposal(newFile)
	server.FailOnce("pulls/create", http.StatusBadGateway)
	if _, err := connect(t, o).Open(t.Context(), p); err == nil || !strings.Contains(err.Error(), "Bearer [token]") {
		t.Fatalf("got %v, want an error that hides the echoed token", err)
	}
	other := p
	other.Files = []github.File{{Path: "go.sum", New: []byte("other\n")}}
	if _, err := connect(t, o).Open(t.Context(), other); err == nil || !strings.Contains(err.Error(), "exists with other changes") {
		t.Errorf("got %v", err)
	}
	if got, err := connect(t, o).Open(t.Context(), p); err != nil || got.Number != 1 || server.File(p.Branch, "go.sum") != "sums\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNothingIsOpenedWhenAnyCallFails(t *testing.T) {
	for operation := range strings.FieldsSeq("pulls/list repos/get git/get-ref git/get-commit git/get-tree git/create-blob git/create-tree git/create-commit git/create-ref") {
		server, o := fake(t, nil)
		server.FailOnce(operation, http.StatusInternalServerError)
		if _, err := connect(t, o).Open(t.Context(), proposal(newFile)); err == nil || len(server.Pulls()) > 0 {
			t.Errorf("%s failed, and the result is %v with %d pull requests", operation, err, len(server.Pulls()))
		}
	}
}

func TestACheckoutWithCRLFIsSentWithLF(t *testing.T) {
	server, o := fake(t, map[string]string{"api/go.mod": "a\n"})
	p := proposal(github.File{Path: "api/go.mod", Old: []byte("a\r\n"), New: []byte("b\r\n")})
	if _, err := connect(t, o).Open(t.Context(), p); err != nil || server.File(p.Branch, "api/go.mod") != "b\n" {
		t.Errorf("got %q, %v", server.File(p.Branch, "api/go.mod"), err)
	}
}

func TestTheTokenFollowsNoRedirectToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was called") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	_, err := connect(t, github.Options{URL: first.URL, Token: githubtest.Token, Repo: githubtest.Repo}).Check(t.Context(), "vulntriage/x")
	if err == nil || !strings.Contains(err.Error(), "was not followed") {
		t.Errorf("got %v", err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, o := range map[string]github.Options{
		"owner/name":     {Repo: "acme/..", Token: "t"},
		"GITHUB_TOKEN":   {Repo: "acme/shop", Token: " "},
		"GITHUB_API_URL": {Repo: "acme/shop", Token: "t", URL: "http://github.example"},
	} {
		if _, err := github.New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", o, err, want)
		}
	}
}

func TestFindCheckout(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "services", "api")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) {
		if out, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init")
	for address, want := range map[string]string{
		"git@github.example:acme/shop.git": "acme/shop", "https://me@github.example/acme/shop.js/": "acme/shop.js", "/srv/shop": "",
	} {
		git("config", "remote.origin.url", address)
		if got := github.FindCheckout(t.Context(), dir); got != (github.Checkout{Prefix: "services/api", Origin: want}) {
			t.Errorf("%s: got %+v", address, got)
		}
	}
}
