package deps

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/repo"
)

var update = flag.Bool("update", false, "rewrite the file named want in each archive")

type failer interface{ Fatal(...any) }

func discover(t failer, files []txtar.File) ([]*Project, []finding.Problem) {
	dir, err := os.MkdirTemp("", "deps")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := txtar.Write(&txtar.Archive{Files: files}, dir); err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	return Discover(tree)
}

func route(p *Package) string {
	var names []string
	for _, step := range p.Path {
		names = append(names, step.Name)
	}
	return fmt.Sprintf("%s %s%s [%s]%s", p.Name, p.Version, p.Range, strings.Join(names, " > "), map[bool]string{true: " dev"}[p.Dev])
}

func describe(projects []*Project, problems []finding.Problem) string {
	var b strings.Builder
	for _, project := range projects {
		fmt.Fprintf(&b, "%s (%s)\n", project.File, project.Tool)
		for _, m := range project.Members {
			var names []string
			for _, edge := range m.Deps {
				names = append(names, edge.As)
			}
			fmt.Fprintf(&b, "  member %s: %s\n", m.Dir, names)
		}
		for _, p := range project.Packages {
			fmt.Fprintf(&b, "  %s:%d %s\n", p.File, p.Line, route(p))
		}
		for _, note := range project.Notes {
			fmt.Fprintf(&b, "  note %s\n", note)
		}
	}
	for _, problem := range problems {
		fmt.Fprintf(&b, "problem %s\n", problem)
	}
	return b.String()
}

func archives(t *testing.T, pattern string) map[string]*txtar.Archive {
	names, _ := filepath.Glob(filepath.Join("testdata", pattern+".txtar"))
	if len(names) == 0 {
		t.Fatal("no archive matches", pattern)
	}
	all := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = archive
	}
	return all
}

// inputs puts in the marks of a merge conflict, which git would take for a real one.
func inputs(archive *txtar.Archive) (files []txtar.File) {
	for _, f := range archive.Files {
		if f.Name != "want" {
			files = append(files, txtar.File{Name: f.Name, Data: bytes.ReplaceAll(f.Data, []byte("CONFLICT"), []byte("<<<<<<<"))})
		}
	}
	return files
}

func TestDiscover(t *testing.T) {
	for name, archive := range archives(t, "*") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			got := describe(discover(t, inputs(archive)))
			if *update {
				archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want" })
				archive.Files = append(archive.Files, txtar.File{Name: "want", Data: []byte(got)})
				if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want := string(archive.Files[len(archive.Files)-1].Data)
			if got != want {
				t.Error(udiff.Unified("want", "got", want, got))
			}
			for form, encode := range savedForms {
				files := inputs(archive)
				for i := range files {
					files[i].Data = encode(files[i].Data)
				}
				if got := describe(discover(t, files)); got != want {
					t.Error(udiff.Unified("plain", form, want, got))
				}
			}
		})
	}
}

var savedForms = map[string]func([]byte) []byte{
	"BOM and CRLF": func(data []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	},
	"UTF-16": func(data []byte) []byte {
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
		return data
	},
}

// Each tool locked the same manifests, so this does not rest on what -update wrote.
func TestEveryToolsLockGivesTheSamePackages(t *testing.T) {
	want := map[finding.Ecosystem][]string{
		finding.NPM: {
			"@types/ms 0.7.31 [@types/ms]", "debug 2.6.8 [debug]", "isarray 1.0.0 [isarray] dev", "minimist 0.0.8 [mkdirp > minimist] dev",
			"mkdirp 0.5.1 [mkdirp] dev", "ms 0.7.1 [ms]", "ms 2.0.0 [debug > ms]", "ms 2.1.1 [ms]",
		},
		finding.PyPI: {
			"idna 3.6 [idna]", "iniconfig 2.0.0 [iniconfig] dev", "python-dateutil 2.8.1 [python-dateutil]",
			"six 1.17.0 [python-dateutil > six]", "typing-extensions 4.9.0 [typing-extensions]",
		},
	}
	for name, archive := range archives(t, "made-*") {
		projects, problems := discover(t, inputs(archive))
		if len(projects) != 1 || len(problems)+len(projects[0].Notes) > 0 {
			t.Fatalf("%s:\n%s", name, describe(projects, problems))
		}
		var got []string
		for _, p := range projects[0].Packages {
			got = append(got, route(p))
		}
		want := slices.Clone(want[projects[0].Ecosystem])
		if projects[0].Tool == "pipenv" {
			want[3] = "six 1.17.0 []"
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLetterCaseOfFileNamesDoesNotCount(t *testing.T) {
	for name, archive := range archives(t, "made-*") {
		files := inputs(archive)
		want := describe(discover(t, files))
		for i, f := range files {
			files[i].Name = path.Join(path.Dir(f.Name), strings.ToUpper(path.Base(f.Name)))
		}
		if got := describe(discover(t, files)); !strings.EqualFold(got, want) {
			t.Error(udiff.Unified(name, "in upper case", want, got))
		}
	}
}

func TestDeepNestingIsAProblem(t *testing.T) {
	nested := func(opening, closing string, depth int) string {
		return strings.Repeat(opening, depth) + strings.Repeat(closing, depth)
	}
	for name, content := range map[string]string{
		"package.json":      `{"a": ` + nested("[", "]", 1e6) + "}",
		"package-lock.json": `{"lockfileVersion": 1` + nested(`, "dependencies": {"a": {"version": "1.0.0"`, "}}", 300) + "}",
		"pnpm-lock.yaml":    "a: " + nested("[", "]", 300),
		"yarn.lock":         "__metadata: " + nested("[", "]", 1e6),
		"uv.lock":           "version = 1\na = " + nested("[", "]", 1e7),
	} {
		if projects, problems := discover(t, []txtar.File{{Name: name, Data: []byte(content)}}); len(projects) > 0 || len(problems) != 1 {
			t.Errorf("%s: %.300s", name, describe(projects, problems))
		}
	}
}

func TestADamagedFileKeepsTheGraphSound(t *testing.T) {
	all := archives(t, "*")
	rapid.Check(t, func(t *rapid.T) {
		files := inputs(all[rapid.SampledFrom(sortedKeys(all)).Draw(t, "archive")])
		f := &files[rapid.IntRange(0, len(files)-1).Draw(t, "file")]
		from := rapid.IntRange(0, len(f.Data)).Draw(t, "from")
		to := min(len(f.Data), from+rapid.IntRange(0, 60).Draw(t, "length"))
		f.Data = slices.Concat(f.Data[:from], []byte(rapid.StringMatching(`[@:"/\n {}\[\]^a1-]{0,3}`).Draw(t, "text")), f.Data[to:])
		projects, _ := discover(t, files)
		for _, project := range projects {
			for _, p := range project.Packages {
				if (p.Version == "") == (p.Range == "") || p.Line < 1 || len(p.Path) > 0 && p.Path[len(p.Path)-1] != p {
					t.Fatalf("%+v", p)
				}
				if !p.Dev && slices.ContainsFunc(p.Deps, func(e Edge) bool { return e.To.Dev }) {
					t.Fatalf("%s ships, and needs a package for development", p.Name)
				}
			}
		}
	})
}
