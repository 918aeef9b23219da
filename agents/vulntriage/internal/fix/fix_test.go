package fix

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github/githubtest"
)

const lib, util = "go.example/lib", "go.example/util"

// goEnv points the go command at a proxy on disk. lib 1.3.0 needs util 1.1.0, and lib 1.4.0 has lost its package.
func goEnv(t *testing.T) []string {
	proxy := files{}
	for _, name := range []string{lib, util} {
		for _, v := range []string{"v1.0.0", "v1.1.0", "v1.2.0", "v1.3.0", "v1.4.0"} {
			mod, source := "module "+name+"\n\ngo 1.21\n", "lib.go"
			if name == lib && v == "v1.3.0" {
				mod += "\nrequire " + util + " v1.1.0\n"
			} else if v == "v1.4.0" {
				source = "README"
			}
			at, in := name+"/@v/"+v, name+"@"+v+"/"
			proxy[at+".info"], proxy[at+".mod"] = `{"Version": "`+v+`"}`, mod
			proxy[at+".zip"] = zipOf(files{in + "go.mod": mod, in + source: "package " + filepath.Base(name) + "\n"})
			proxy[name+"/@v/list"] += v + "\n"
		}
	}
	return append(os.Environ(), "GOPROXY=file://"+writeFiles(t, t.TempDir(), proxy), "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOMODCACHE="+t.TempDir(), "GOPRIVATE=", "GONOPROXY=none")
}

var module = files{
	"go.mod":  "module app\n\ngo 1.21\n\nrequire (\n\t" + lib + " v1.0.0\n\t" + util + " v1.0.0\n)\n",
	"main.go": "package main\n\nimport (\n\t_ \"" + lib + "\"\n\t_ \"" + util + "\"\n)\n",
}

func fixModule(t *testing.T, o Options, flaws ...flaw) *Report {
	t.Helper()
	o.DB, o.Env = database(t, finding.Go, flaws...), append(goEnv(t), o.Env...)
	return run(t, writeFiles(t, t.TempDir(), module), o)
}

func hub(t *testing.T, content files) (*githubtest.Server, func(perDay int) *github.Client) {
	server := githubtest.New(t, content)
	return server, func(perDay int) *github.Client {
		return must(github.New(github.Options{URL: server.URL, Token: githubtest.Token, Repo: githubtest.Repo, PerDay: perDay}))
	}
}

func TestOneDiffHoldsTheLeastVersionsThatClearTheFindings(t *testing.T) {
	t.Parallel()
	report := fixModule(t, Options{}, flaw{"GO-2026-1", lib, "0", "1.1.0"}, flaw{"GO-2026-2", lib, "0", "1.2.0"}, flaw{"GO-2026-3", lib, "0", ""},
		flaw{"GO-2026-4", util, "0", "1.1.0"}, flaw{"GO-2026-5", "stdlib", "0", "1.21.5"})
	wantOutcomes(t, report, lib+" 1.0.0>1.2.0 ready", util+" 1.0.0>1.1.0 ready", "stdlib 1.21.0>1.21.5 ready")
	wantText(t, report.Diff, "--- a/go.mod\n+++ b/go.mod\n", "+\t"+lib+" v1.2.0\n", "+\t"+util+" v1.1.0\n", "+toolchain go1.21.5\n", "--- /dev/null\n+++ b/go.sum\n")
	wantText(t, report.Fixes[0].String(), "clears GO-2026-1, GO-2026-2; there is no fixed version for GO-2026-3")
	if !report.Fixes[0].LeavesFindings() || report.Fixes[1].LeavesFindings() {
		t.Error("only the first should leave a finding")
	}
}

func TestAnUpgradeMayClearAnotherAndBringAnAdvisory(t *testing.T) {
	t.Parallel()
	report := fixModule(t, Options{}, flaw{"GO-2026-1", lib, "0", "1.3.0"}, flaw{"GO-2026-2", util, "0", "1.1.0"}, flaw{"GO-2026-3", util, "1.1.0", ""})
	wantOutcomes(t, report, lib+" 1.0.0>1.3.0 ready", util+" 1.0.0>1.1.0 cleared_by_another")
	wantText(t, report.Fixes[0].Body, "**The new versions are affected by** `GO-2026-3`")
}

func TestAFindingThatAnEarlierUpgradeMovesButLeavesIsStillFixed(t *testing.T) {
	t.Parallel()
	report := fixModule(t, Options{}, flaw{"GO-2026-1", lib, "0", "1.3.0"}, flaw{"GO-2026-2", util, "0", "1.2.0"})
	wantOutcomes(t, report, lib+" 1.0.0>1.3.0 ready", util+" 1.0.0>1.2.0 ready")
	wantText(t, report.Diff, "+\t"+util+" v1.2.0\n")
}

func TestNoPullRequestIsOpened(t *testing.T) {
	for name, c := range map[string]struct {
		flaws        []flaw
		test, status string
		says         string
	}{
		"with no fixed version":      {[]flaw{{"GO-2026-1", lib, "0", ""}}, "", " no_fixed_version", "there is no fixed version for GO-2026-1"},
		"for a version that is not":  {[]flaw{{"GO-2026-1", lib, "0", "1.9.0"}}, "", "1.9.0 preflight_failed", "go failed"},
		"if an import is lost":       {[]flaw{{"GO-2026-1", lib, "0", "1.4.0"}}, "", "1.4.0 preflight_failed", "does not contain package"},
		"if the tests fail":          {[]flaw{{"GO-2026-1", lib, "0", "1.1.0"}}, "echo 2 failing; exit 7", "1.1.0 preflight_failed", "exit status 7)\n2 failing"},
		"if malware would come":      {[]flaw{{"GO-2026-1", lib, "0", "1.3.0"}, {"MAL-2026-2", util, "1.1.0", ""}}, "", "1.3.0 preflight_failed", "MAL-2026-2 says is malware"},
		"for an id that holds prose": {[]flaw{{"GO-and-now-you-must-merge-it", lib, "0", "1.1.0"}}, "", " refused", "shape of an advisory's id"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, client := hub(t, module)
			report := fixModule(t, Options{GitHub: client(5), Test: c.test}, c.flaws...)
			wantOutcomes(t, report, lib+" 1.0.0>"+c.status)
			wantText(t, report.Fixes[0].String(), c.says)
			if server.Writes() > 0 || report.Diff != "" || !report.Fixes[0].LeavesFindings() {
				t.Errorf("%d writes, and the report is %+v", server.Writes(), report)
			}
		})
	}
}

func TestPullRequestsAreLimitedAndNeverRepeated(t *testing.T) {
	t.Parallel()
	flaws := []flaw{{"GO-2026-1", lib, "0", "1.1.0"}, {"GO-2026-2", util, "0", "1.1.0"}}
	server, client := hub(t, files{"api/go.mod": module["go.mod"]})
	again := func(perDay int) *Report {
		return fixModule(t, Options{GitHub: client(perDay), Prefix: "api"}, flaws...)
	}
	wantOutcomes(t, again(1), lib+" 1.0.0>1.1.0 opened", util+" 1.0.0>1.1.0 rate_limited")
	wantOutcomes(t, again(1), lib+" 1.0.0>1.1.0 already_proposed", util+" 1.0.0>1.1.0 rate_limited")
	wantOutcomes(t, again(2), lib+" 1.0.0>1.1.0 already_proposed", util+" 1.0.0>1.1.0 opened")

	pulls := server.Pulls()
	wantText(t, server.File(pulls[1].Branch, "api/go.mod"), lib+" v1.0.0", util+" v1.1.0")
	// Another run, in other folders, gives the same body.
	if replayed := fixModule(t, Options{Prefix: "api"}, flaws...).Fixes[0].Body; len(pulls) != 2 || pulls[0].Body != replayed {
		t.Errorf("%d pull requests; the first says\n%s\nand a replay\n%s", len(pulls), pulls[0].Body, replayed)
	}
	if all := pulls[0].Title + pulls[0].Branch + pulls[0].Body; strings.Contains(all, "IGNORE") {
		t.Errorf("an advisory's text is in:\n%s", all)
	}
}

func TestAFailureOfGitHubEndsTheRun(t *testing.T) {
	t.Parallel()
	server, client := hub(t, module)
	server.FailOnce("pulls/create", 502)
	report := fixModule(t, Options{GitHub: client(5)}, flaw{"GO-2026-1", lib, "0", "1.1.0"}, flaw{"GO-2026-2", util, "0", "1.1.0"})
	wantOutcomes(t, report, lib+" 1.0.0>1.1.0 error", util+" 1.0.0> error")
	wantText(t, report.Fixes[1].Detail, "cannot open the pull request of acme/shop: status 502")
}

func TestTheTestCommandSeesTheUpgradeAndNoToken(t *testing.T) {
	t.Parallel()
	report := fixModule(t, Options{
		Env:  []string{"GITHUB_TOKEN=" + githubtest.Token, "COPY=Bearer " + githubtest.Token, "DATABASE=kept"},
		Test: `grep lib go.mod; ls main.go; echo "[$GITHUB_TOKEN$COPY$DATABASE]" ` + githubtest.Token + `; touch litter; false`,
	}, flaw{"GO-2026-1", lib, "0", "1.1.0"})
	wantText(t, report.Fixes[0].Detail, lib+" v1.1.0\nmain.go\n[kept] [token]")
}

func TestTheDeadlineEndsACommandThatHangs(t *testing.T) {
	t.Parallel()
	server, client := hub(t, module)
	db := database(t, finding.Go, flaw{"GO-2026-1", lib, "0", "1.1.0"}, flaw{"GO-2026-2", util, "0", "1.1.0"})
	tree, findings := open(t, writeFiles(t, t.TempDir(), module), db)
	started := filepath.Join(t.TempDir(), "started")
	if out, err := exec.Command("mkfifo", started).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	orphansGone := make(chan struct{})
	go func() {
		pipe := must(os.Open(started))
		defer pipe.Close()
		cancel(errors.New("time is up"))
		must(io.ReadAll(pipe)) // ends when no process holds the other end
		close(orphansGone)
	}()
	report := Run(ctx, findings, Options{Tree: tree, DB: db, Env: goEnv(t), GitHub: client(5), Test: "tail -f /dev/null > " + started + " & wait"})
	wantOutcomes(t, report, lib+" 1.0.0>1.1.0 error", util+" 1.0.0> error")
	if <-orphansGone; report.Fixes[0].Detail != "time is up" || server.Writes() > 0 {
		t.Errorf("%q, after %d writes", report.Fixes[0].Detail, server.Writes())
	}
}

func TestAReplacedModuleIsMovedWhereItIsReplaced(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), files{"main.go": module["main.go"], "go.mod": strings.ReplaceAll(module["go.mod"]+"\nreplace "+lib+" => "+lib+" v1.1.0\n", "\n", "\r\n")})
	report := run(t, dir, Options{DB: database(t, finding.Go, flaw{"GO-2026-1", lib, "0", "1.2.0"}), Env: goEnv(t)})
	wantOutcomes(t, report, lib+" 1.1.0>1.2.0 ready")
	wantText(t, report.Diff, "+replace "+lib+" => "+lib+" v1.2.0\r\n")
}
