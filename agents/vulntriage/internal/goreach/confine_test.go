//go:build unix

package goreach

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func contents(dir string) map[string]string {
	files := map[string]string{}
	must(0, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(os.ReadFile(name)))
		}
		return err
	}))
	return files
}

func TestTheRepositoryChoosesNoProgramAndIsNotWritten(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"go1.99.0", "cc", "gopackagesdriver"} {
		must(0, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho >\"$0.ran\"\nexit 1\n"), 0o755))
	}
	for name, value := range map[string]string{
		"PATH": bin + ":" + os.Getenv("PATH"), "GOTOOLCHAIN": "auto", "CC": filepath.Join(bin, "cc"), "CGO_ENABLED": "1", "GOFLAGS": "-mod=mod",
	} {
		t.Setenv(name, value)
	}
	dir := unpack(t, strings.Replace(small, "go 1.22\n", "go 1.22\ntoolchain go1.99.0\n", 1), "-- c.go --\npackage app\nimport \"C\"")
	t.Chdir(dir)
	before := contents(dir)
	expect(t.Context(), t, dir, ".", row{"LIB:Used", finding.SymbolUsed, ""})
	expect(t.Context(), t, unpack(t, strings.Replace(small, "go 1.22", "go 1.99.0", 1)), ".", row{"LIB:Used", NotLoaded, "requires go >= 1.99.0"})
	if ran := must(filepath.Glob(filepath.Join(bin, "*.ran"))); len(ran) > 0 || !maps.Equal(before, contents(dir)) || os.Getenv("GOTOOLCHAIN") != "auto" {
		t.Errorf("these ran, or the files or the environment changed: %v", ran)
	}
}

func TestAWorkspaceInsideIsUsed(t *testing.T) {
	t.Parallel()
	dir := unpack(t, `-- go.work --
go 1.22
use ./service
replace lib.test/lib => ./lib
-- lib/go.mod --
module lib.test/lib
-- lib/lib.go --
package lib
func Used() {}
func Unused() {}
-- service/go.mod --
module app.test/service
go 1.22
require lib.test/lib v1.0.0
-- service/cmd/main.go --
package main
import "lib.test/lib"
func main() { lib.Used() }`)
	before := contents(dir)
	expect(t.Context(), t, dir, "service", row{"LIB:Used", SymbolInReach, "service/cmd/main.go: func main()"}, row{"LIB:Unused", finding.SymbolUnused, ""})
	if !maps.Equal(before, contents(dir)) {
		t.Error("the files changed")
	}
}

func TestNothingLeadsOutOfTheFolder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ files, link, target, why string }{
		{files: "-- go.mod --\nmodule app.test/app\nreplace lib.test/lib => ../outside", why: "go.mod:2: it names a folder"},
		{files: "-- go.mod --\nmodule app.test/app\nreplace lib.test/lib => ./link", link: "link", why: "go.mod:2"},
		{files: "-- go.work --\nuse .\nuse ../outside", why: "go.work:2"},
		{files: "-- go.work --\nuse .\nreplace lib.test/lib => ../outside", why: "go.work:2"},
		{files: "-- b.go --\npackage app\nimport _ \"app.test/app/link\"", link: "link", why: "link: the link was not followed"},
		{link: "more.go", target: "lib.go", why: "more.go: the link was not followed"},
		{link: "vendor", why: "vendor: the link was not followed"},
		{link: "vendor/lib.test", why: "vendor/lib.test"},
	} {
		dir := unpack(t, small, c.files, "-- ../outside/go.mod --\nmodule lib.test/lib\n-- ../outside/lib.go --\npackage lib")
		if c.link != "" {
			must(0, os.RemoveAll(filepath.Join(dir, c.link)))
			must(0, os.Symlink(filepath.Join(dir, "../outside", c.target), filepath.Join(dir, c.link)))
		}
		expect(t.Context(), t, dir, ".", row{"LIB/other:", NotLoaded, c.why})
	}

	// A go.work above the folder, and a link that nothing imports, change nothing.
	dir := unpack(t, small, "-- ../go.work --\nnonsense")
	must(0, os.Symlink(t.TempDir(), filepath.Join(dir, "result")))
	expect(t.Context(), t, dir, ".", row{"LIB/other:", finding.NotImported, ""})
}
