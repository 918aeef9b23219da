//go:build cgo

package cli

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github/githubtest"
)

// The standard library is upgraded without a download.
const fixableModule = "module app\n\ngo 1.21.0\n"

// runFix returns the exit status, and all that was printed, on a module with one flaw that has a fix and one that has none.
func runFix(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for id, fixed := range map[string]string{"GO-2026-0001": `, {"fixed": "1.21.5"}`, "GO-2026-0002": ""} {
		record, _ := archive.Create(id + ".json")
		fmt.Fprintf(record, `{"id": %q, "affected": [{"package": {"ecosystem": "Go", "name": "stdlib"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}%s]}]}]}`, id, fixed)
	}
	t.Chdir(t.TempDir())
	out, outErr := os.Create("stdout")
	messages, messagesErr := os.Create("stderr")
	if err := errors.Join(outErr, messagesErr, archive.Close(), os.MkdirAll("db/Go", 0o755), os.Mkdir("app", 0o755),
		os.WriteFile(filepath.Join("db", "Go", "all.zip"), packed.Bytes(), 0o644), os.WriteFile(filepath.Join("app", "go.mod"), []byte(fixableModule), 0o644)); err != nil {
		t.Fatal(err)
	}
	defer func(args []string, stdout, stderr *os.File) {
		os.Args, os.Stdout, os.Stderr = args, stdout, stderr
		out.Close()
		messages.Close()
	}(os.Args, os.Stdout, os.Stderr)
	os.Args, os.Stdout, os.Stderr = append([]string{"vulntriage", "fix", "app", "--db", "db"}, args...), out, messages
	status = Main()
	printed, _ := os.ReadFile("stdout")
	said, _ := os.ReadFile("stderr")
	return status, string(printed), string(said)
}

func TestFixExitsAndSays(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GITHUB_REPOSITORY", "")
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"--id go-2026-0001", 0, "+toolchain go1.21.5\n", "stdlib 1.21.0 to 1.21.5: clears GO-2026-0001\n"},
		{"--verdict any", 1, "+toolchain go1.21.5\n", "there is no fixed version for GO-2026-0002"},
		{"--id GO-2026-0002", 1, "", "there is no fixed version for GO-2026-0002"},
		{"--verdict reachable", 0, "", "2 of 2 findings are left alone"},
		{"--package stdlib --test false", 1, "", "the test command failed"},
		{"--timeout 1ns", 3, "", "the deadline of 1ns passed"},
		{"--package stdlb", 2, "", "--package stdlb matches no finding"},
		{"--test=", 2, "", "--test is empty"},
		{"--max-prs 1", 2, "", "go with --pr"},
		{"--pr", 2, "", "--repo owner/name"},
		{"--pr --repo acme/shop", 2, "", "GITHUB_TOKEN is not set"},
	} {
		status, stdout, stderr := runFix(t, strings.Fields(c.args)...)
		if status != c.status || !strings.Contains(stdout, c.stdout) || c.stdout == "" && stdout != "" || !strings.Contains(stderr, c.stderr) {
			t.Errorf("%s: exit status %d\n%s%s", c.args, status, stdout, stderr)
		}
	}
}

func TestFixOpensAPullRequestWhereTheEnvironmentSays(t *testing.T) {
	server := githubtest.New(t, map[string]string{"go.mod": fixableModule})
	t.Setenv("GITHUB_API_URL", server.URL)
	t.Setenv("GITHUB_TOKEN", githubtest.Token)
	t.Setenv("GITHUB_REPOSITORY", githubtest.Repo)
	for _, want := range []string{"opened", "already_proposed"} {
		status, stdout, stderr := runFix(t, "--pr", "--id", "GO-2026-0001", "--format", "json")
		if fix := gjson.Get(stdout, "fixes.0"); status != 0 || fix.Get("status").Str != want || fix.Get("pull_request").Int() != 1 || len(server.Pulls()) != 1 {
			t.Errorf("want %s; exit status %d\n%s%s", want, status, stdout, stderr)
		}
	}
}
