package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// beside returns folders for a suite that has these files.
func beside(t testing.TB, files map[string]string) *Folders {
	t.Helper()
	f, err := New(t.TempDir())
	must(t, err)
	write(t, f.SuiteDir, files)
	t.Cleanup(func() { must(t, f.Remove()) })
	return f
}

func (f *Folders) copyRepo() error {
	return f.Copy(context.Background(), filepath.Join(f.SuiteDir, "repo"))
}

// changesOf copies the repo, and returns what edit changes in the copy.
func changesOf(t testing.TB, f *Folders, ignore []Glob, edit func()) []trace.FileChange {
	t.Helper()
	must(t, f.copyRepo())
	before, err := f.Snapshot(ignore)
	must(t, err)
	edit()
	after, err := f.Snapshot(ignore)
	must(t, err)
	return f.Changes(before, after, strings.NewReplacer("BEGIN\nkey1\nEND", "X", "BEGIN\nkey2\nEND", "X").Replace)
}

func TestChanges(t *testing.T) {
	f := beside(t, map[string]string{
		"repo/calc.py": "a\nb\n", "repo/gone.txt": "x\n", "repo/same.txt": "s", "repo/swap": "1\n", "repo/key.pem": "BEGIN\nkey1\nEND",
		"repo/was-file": "f\n", "repo/.git/HEAD": "main",
	})
	got := changesOf(t, f, []Glob{{"**", "*.log"}}, func() {
		must(t, os.Remove(filepath.Join(f.Workspace, "gone.txt")))
		must(t, os.Remove(filepath.Join(f.Workspace, "was-file")))
		write(t, f.Workspace, map[string]string{
			"calc.py": "a\nc", "same.txt": "s", "swap": "2\n", "key.pem": "BEGIN\nkey2\nEND", "new/empty": "", "image": "\x00\x01",
			"was-file/inner": "i\n", "long": strings.Repeat("a", longestText+1), "z.pem": "BEGIN\nkey1\nEND\n",
			".git/HEAD": "other", "src/__pycache__/a.pyc": "c", "logs/run.log": "l",
		})
		must(t, os.Chtimes(filepath.Join(f.Workspace, "swap"), fixedTime, fixedTime))
	})
	want := []trace.FileChange{
		{Path: "calc.py", Change: "modified", Diff: "@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"},
		{Path: "gone.txt", Change: "deleted", Diff: "@@ -1 +0,0 @@\n-x\n"},
		{Path: "image", Change: "added", Note: "binary, 2 bytes"},
		{Path: "key.pem", Change: "modified", Note: "changed only in a part that is redacted"},
		{Path: "long", Change: "added", Note: "1048577 bytes, too long for a diff"},
		{Path: "new/empty", Change: "added", Note: "empty"},
		{Path: "swap", Change: "modified", Diff: "@@ -1 +1 @@\n-1\n+2\n"},
		{Path: "was-file", Change: "deleted", Diff: "@@ -1 +0,0 @@\n-f\n"},
		{Path: "was-file/inner", Change: "added", Diff: "@@ -0,0 +1 @@\n+i\n"},
		{Path: "z.pem", Change: "added", Diff: "@@ -0,0 +1 @@\n+X\n"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if text, _ := os.ReadFile(filepath.Join(f.SuiteDir, "repo/calc.py")); string(text) != "a\nb\n" {
		t.Errorf("the original now holds %q", text)
	}
}

func TestDiffsAreBoundedAndEveryPathIsListed(t *testing.T) {
	f := beside(t, map[string]string{"repo/a": ""})
	got := changesOf(t, f, nil, func() {
		for i := range 20 {
			write(t, f.Workspace, map[string]string{fmt.Sprintf("f%02d", i): strings.Repeat(strings.Repeat("x", 99)+"\n", 1000)})
		}
	})
	total := 0
	for _, change := range got {
		total += len(change.Diff)
	}
	if len(got) != 20 || total > mostDiff || len(got[0].Diff) > longestDiff || !strings.HasSuffix(got[0].Diff, "x\n") ||
		got[0].Note != "the diff is cut short" || got[19].Note != tooMuch {
		t.Errorf("%d files, %d bytes, notes %q and %q", len(got), total, got[0].Note, got[19].Note)
	}
}

func TestAWorkspaceThatIsGoneHasLostItsFiles(t *testing.T) {
	f := beside(t, map[string]string{"repo/a": "1\n"})
	got := changesOf(t, f, nil, func() { must(t, os.RemoveAll(f.Workspace)) })
	if len(got) != 1 || got[0].Change != trace.Deleted || f.Read("a").Exists {
		t.Errorf("got %q", got)
	}
}

func TestRead(t *testing.T) {
	f := beside(t, map[string]string{"repo/a/b": "text", "repo/bin": "\xff", "repo/.git/HEAD": "main", "repo/long": strings.Repeat("a", longestText+1)})
	must(t, f.copyRepo())
	for _, want := range []trace.FileContent{
		{Path: "a/b", Exists: true, Text: "text"},
		{Path: ".git/HEAD", Exists: true, Text: "main"},
		{Path: "a", Exists: true, Unread: "is not a file"},
		{Path: "bin", Exists: true, Unread: "is not UTF-8 text"},
		{Path: "long", Exists: true, Unread: "is longer than 1 MiB"},
		{Path: "a/b/c"},
		{Path: "none"},
	} {
		if got := f.Read(want.Path); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestCopyOfTheSuitesOwnFolderLeavesOutWhatOffbookWrites(t *testing.T) {
	f := beside(t, map[string]string{"a.py": "", ".offbook/runs/x": "", "s.cassettes/x.json": ""})
	must(t, f.Copy(t.Context(), f.SuiteDir))
	if entries, _ := os.ReadDir(f.Workspace); len(entries) != 1 {
		t.Errorf("the copy holds %v", entries)
	}
}

func TestCopyRefuses(t *testing.T) {
	for words, files := range map[string]map[string]string{
		"there is no folder": {"other/a": ""},
		"is a file":          {"repo": ""},
		"it points git at":   {"repo/.git": "gitdir: ../.git/modules/repo\n"},
		"2 GiB":              {"repo/big": ""},
	} {
		f := beside(t, files)
		if words == "2 GiB" {
			must(t, os.Truncate(filepath.Join(f.SuiteDir, "repo/big"), mostBytes+1))
		}
		if err := f.copyRepo(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	must(t, beside(t, map[string]string{"repo/lib/.git": "gitdir: ../.git/modules/lib\n"}).copyRepo())

	f := beside(t, map[string]string{"repo/a": ""})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Copy(ctx, f.SuiteDir); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
}

func TestCommandKeepsTheMeaningOfPaths(t *testing.T) {
	f := beside(t, map[string]string{
		"agent.py": "", "bin/run": "", "test/a": "", "conf.yaml": "", "python3.12": "", "both.py": "",
		"repo/both.py": "", "repo/calc.py": "", "repo/run.sh": "",
	})
	must(t, f.copyRepo())
	write(t, f.Workspace, map[string]string{"agent.py": "made by the agent"})
	scope := template.Scope{Input: "agent.py", Vars: map[string]any{"tool": "run"}, Builtins: f.Builtins()}
	short := strings.NewReplacer(f.Workspace, "COPY", f.SuiteDir, "SUITE")
	for command, want := range map[string]string{
		"python3.12 agent.py calc.py":         "python3.12 SUITE/agent.py calc.py",
		"bin/{{tool}} --config=conf.yaml":     "SUITE/bin/run --config=SUITE/conf.yaml",
		"./run.sh test ./test . ./ ..":        "./run.sh test SUITE/test . ./ ..",
		"x {{input}} --task={{input}}":        "x agent.py --task=agent.py",
		"x repo/calc.py ./repo repo/new.py":   "x COPY/calc.py COPY COPY/new.py",
		"x {{suite_dir}}/both.py":             "x SUITE/both.py",
		"x ../no-such-file https://a.example": "x ../no-such-file https://a.example",
		"x both.py":                           `both.py is both beside the suite and in the workspace; write "{{suite_dir}}/both.py" or "{{workspace}}/both.py"`,
	} {
		var words []template.Template
		for word := range strings.FieldsSeq(command) {
			words = append(words, template.Parse(word))
		}
		spec, err := f.Command(f.SuiteDir, words, scope, nil)
		got := filepath.ToSlash(short.Replace(strings.Join(spec.Argv, " ")))
		if err != nil {
			got = err.Error()
		}
		if got != want || spec.Dir != f.Workspace {
			t.Errorf("%s\ngave %s\nwant %s", command, got, want)
		}
	}
}

func TestGlob(t *testing.T) {
	for pattern, paths := range map[string]struct{ match, miss string }{
		"calc.py":        {"calc.py", "src/calc.py calc.pyc"},
		"./src/":         {"src/a src/b/c", "srcs/a x/src/a"},
		`src\a.py`:       {"src/a.py", "a.py"},
		"*.log":          {"a.log x/y/a.log .log", "a.logs"},
		"./*.md":         {"a.md", "docs/a.md"},
		"src/*.py":       {"src/a.py", "src/x/a.py"},
		"src/**/t?.py":   {"src/t1.py src/a/b/t2.py", "src/t.py t1.py"},
		"**/a/b":         {"a/b a/a/b x/a/b/c", "a/x/b"},
		"app/[id]/p.tsx": {"app/[id]/p.tsx app/i/p.tsx", "app/x/p.tsx"},
	} {
		glob, err := ParseGlob(pattern)
		must(t, err)
		for path := range strings.FieldsSeq(paths.match + " " + paths.miss) {
			if want := strings.Contains(" "+paths.match+" ", " "+path+" "); glob.Match(path) != want {
				t.Errorf("%s matches %s: want %t", pattern, path, want)
			}
		}
	}
	for _, pattern := range []string{"", ".", "../a", "a/../..", "/etc", `C:\a`, "[a", "!a", "*.{js,ts}"} {
		if _, err := ParseGlob(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

// BenchmarkCase is all that a workspace of 1,000 files of 8 KiB adds to a case.
func BenchmarkCase(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf("repo/d%d/f%d", i/20, i)] = strings.Repeat("1234567\n", 1024)
	}
	f := beside(b, files)
	for b.Loop() {
		changesOf(b, f, nil, func() { write(b, f.Workspace, map[string]string{"d0/f0": "new\n"}) })
		must(b, f.Remove())
	}
}
