//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
)

func TestCopyKeepsModesFixesTimesAndIsRemoved(t *testing.T) {
	f := beside(t, map[string]string{"repo/run.sh": "", "repo/locked/a": ""})
	repo := filepath.Join(f.SuiteDir, "repo")
	modes := map[string]fs.FileMode{"run.sh": 0o751, "locked/a": 0o444, "locked": 0o555, ".": 0o750}
	for name, mode := range modes {
		must(t, os.Chmod(filepath.Join(repo, name), mode))
	}
	defer func() { must(t, os.Chmod(filepath.Join(repo, "locked"), 0o755)) }()
	must(t, os.Symlink("run.sh", filepath.Join(repo, "link")))
	must(t, syscall.Mkfifo(filepath.Join(repo, "pipe"), 0o600))
	must(t, f.copyRepo())
	must(t, f.MakeScratch())

	modes["link"] = 0
	for name, mode := range modes {
		info, err := os.Lstat(filepath.Join(f.Workspace, name))
		if must(t, err); mode != 0 && info.Mode().Perm() != mode || !info.ModTime().Equal(fixedTime) {
			t.Errorf("%s has the mode %s and the time %s", name, info.Mode(), info.ModTime())
		}
	}
	must(t, os.Symlink(repo, filepath.Join(f.Workspace, "out")))
	must(t, os.Chmod(f.Workspace, 0))
	must(t, f.Remove())
	if exists(filepath.Dir(f.Workspace)) || exists(filepath.Dir(f.Scratch)) || !exists(filepath.Join(repo, "locked/a")) {
		t.Error("Remove must delete the case's folders, and nothing else")
	}
}

func TestNoLinkLeadsToTheOriginal(t *testing.T) {
	for target, want := range map[string]string{
		"../a":                "../a",
		"missing":             "missing",
		"..":                  "..",
		"SUITE/repo/a":        "../a",
		"SUITE/repo/missing":  "../missing",
		"SUITE/alias/a":       "../a",
		"../../repo/a":        "../a",
		"SUITE/python":        "",
		"../../python":        "",
		"../..":               "",
		"SUITE":               "",
		"SUITE/missing":       "",
		"../sub/top/../other": "",
	} {
		f := beside(t, map[string]string{"repo/a": "", "repo/sub/b": "", "python": ""})
		must(t, os.Symlink("repo", filepath.Join(f.SuiteDir, "alias")))
		must(t, os.Mkdir(filepath.Join(f.SuiteDir, "other"), 0o755))
		must(t, os.Symlink("..", filepath.Join(f.SuiteDir, "repo/sub/top")))
		must(t, os.Symlink(strings.Replace(target, "SUITE", f.SuiteDir, 1), filepath.Join(f.SuiteDir, "repo/sub/link")))
		err := f.copyRepo()
		got, _ := os.Readlink(filepath.Join(f.Workspace, "sub/link"))
		if got = strings.Replace(got, f.SuiteDir, "SUITE", 1); got != want || (err != nil) != (want == "") {
			t.Errorf("a link to %s became %q, want %q: %v", target, got, want, err)
		}
	}
}

func TestLinksPipesAndModesAreChangesAndNothingOutsideIsRead(t *testing.T) {
	f := beside(t, map[string]string{"repo/run.sh": "x", "outside/private": "text"})
	outside := filepath.Join(f.SuiteDir, "outside")
	got := changesOf(t, f, nil, func() {
		must(t, os.Symlink(outside, filepath.Join(f.Workspace, "out")))
		must(t, syscall.Mkfifo(filepath.Join(f.Workspace, "pipe"), 0o600))
		must(t, os.Chmod(filepath.Join(f.Workspace, "run.sh"), 0o755))
	})
	want := []trace.FileChange{
		{Path: "out", Change: "added", Diff: "@@ -0,0 +1 @@\n+link to " + outside + "\n"},
		{Path: "pipe", Change: "added", Note: "not a file"},
		{Path: "run.sh", Change: "modified", Note: "mode -rw-r--r-- to -rwxr-xr-x"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for _, path := range []string{"out/private", "pipe"} {
		if content := f.Read(path); content.Text != "" || content.Unread == "" {
			t.Errorf("read %v", content)
		}
	}
}

func TestOnlyAVirtualEnvironmentKeepsALinkOut(t *testing.T) {
	for _, c := range []struct {
		link string
		mode os.FileMode
		kept bool
	}{{"repo/.venv/bin/python", 0o755, true}, {"repo/.venv/bin/notes", 0o644, false}, {"repo/run.sh", 0o755, false}} {
		f := beside(t, map[string]string{"repo/.venv/pyvenv.cfg": "", "repo/.venv/bin/activate": "", "outside": ""})
		outside := filepath.Join(f.SuiteDir, "outside")
		must(t, os.Chmod(outside, c.mode))
		must(t, os.Symlink(outside, filepath.Join(f.SuiteDir, c.link)))
		if err := f.copyRepo(); (err == nil) != c.kept {
			t.Errorf("%s: %v", c.link, err)
		}
	}
}
