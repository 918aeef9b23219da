package github_test

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github/githubtest"
)

func connect(t *testing.T, o github.Options) *github.Client {
	t.Helper()
	client, err := github.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func proposal(files ...github.File) github.Proposal {
	return github.Proposal{Branch: github.BranchPrefix + "contract-" + rand.Text(), Title: "Test the client", Body: "Close this.", Files: files}
}

// contract holds for GitHub and for the fake. readme is README.md on the default branch. It opens one pull request.
func contract(t *testing.T, o github.Options, readme []byte) {
	o.PerDay = 100
	p := proposal(github.File{Path: "README.md", Old: readme, New: []byte("changed\n")}, github.File{Path: "contract/new.txt", New: []byte("new\n")})

	if standing, err := connect(t, o).Check(t.Context(), p.Branch); err != nil || standing != (github.Standing{}) {
		t.Fatalf("a new branch stands as %+v, %v", standing, err)
	}
	opened, err := connect(t, o).Open(t.Context(), p)
	if err != nil || opened.Number == 0 || opened.Existed {
		t.Fatalf("opened %+v, %v", opened, err)
	}
	t.Run("a later run finds it and opens no other", func(t *testing.T) {
		if again, err := connect(t, o).Open(t.Context(), p); err != nil || again != (github.Standing{Number: opened.Number, Existed: true}) {
			t.Errorf("got %+v, %v", again, err)
		}
	})
	t.Run("it counts towards a later run's limit", func(t *testing.T) {
		limited := o
		limited.PerDay = 1
		if got, err := connect(t, limited).Open(t.Context(), proposal(p.Files...)); err != nil || got != (github.Standing{Limited: true}) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
	for name, file := range map[string]github.File{
		"a file that differs there": {Path: "README.md", Old: []byte("local edits\n"), New: []byte("x")},
		"a file that is not there":  {Path: "absent/go.mod", Old: []byte("x"), New: []byte("y")},
		"a new file that is there":  {Path: "README.md", New: []byte("x")},
	} {
		t.Run(name+" is refused", func(t *testing.T) {
			if _, err := connect(t, o).Open(t.Context(), proposal(file)); !errors.Is(err, github.ErrDiverged) || !strings.Contains(err.Error(), file.Path) {
				t.Errorf("got %v", err)
			}
		})
	}
	for want, change := range map[string]func(*github.Options){
		"status 401":                     func(o *github.Options) { o.Token = "not-the-right-one" },
		"status 404":                     func(o *github.Options) { o.Repo += "-absent" },
		"read the branch no-such-branch": func(o *github.Options) { o.Base = "no-such-branch" },
	} {
		t.Run(want, func(t *testing.T) {
			wrong := o
			change(&wrong)
			if _, err := connect(t, wrong).Open(t.Context(), proposal(p.Files...)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func fake(t *testing.T, files map[string]string) (*githubtest.Server, github.Options) {
	server := githubtest.New(t, files)
	return server, github.Options{URL: server.URL, Token: githubtest.Token, Repo: githubtest.Repo, PerDay: 2}
}

func TestTheFakeKeepsTheContract(t *testing.T) {
	server, o := fake(t, map[string]string{"README.md": "hello\n", "src/app.js": "kept\n"})
	contract(t, o, []byte("hello\n"))
	pulls := server.Pulls()
	if len(pulls) != 1 || pulls[0].Base != "trunk" {
		t.Fatalf("pull requests: %+v", pulls)
	}
	for file, want := range map[string]string{"README.md": "changed\n", "contract/new.txt": "new\n", "src/app.js": "kept\n"} {
		if got := server.File(pulls[0].Branch, file); got != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	if got := server.File("trunk", "README.md"); got != "hello\n" {
		t.Errorf("trunk was changed: %q", got)
	}
}
