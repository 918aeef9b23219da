package deps

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func readGoMod(r *reader, file string) (*graph, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse(file, doc.data, nil)
	if err != nil {
		return nil, modProblem(doc, err)
	}
	if mod.Module == nil {
		if len(mod.Require) == 0 {
			return nil, nil // an empty go.mod only keeps a folder out of the module around it
		}
		return nil, doc.problem(1, "has no module line")
	}
	g := newGraph(finding.Go, "go", file)
	g.HasEdges = false
	m := g.addMember(mod.Module.Mod.Path, g.Dir, file)
	replacements := map[module.Version]replacement{}
	addReplacements(replacements, file, mod.Replace)
	r.addWorkReplacements(replacements, g.Dir)

	listed := map[string]bool{}
	for _, require := range mod.Require {
		listed[require.Mod.Path] = true
		if p := g.addModule(require.Mod, file, require.Syntax.Start.Line, replacements); p != nil && !require.Indirect {
			m.Deps = append(m.Deps, Edge{As: require.Mod.Path, To: p})
		}
	}
	if p := g.addStdlib(mod); p != nil {
		m.Deps = append(m.Deps, Edge{As: p.Name, To: p})
	}
	// Before Go 1.17, go.mod leaves out most indirect requirements.
	if sum := r.find(g.Dir, "go.sum"); sum != "" && (mod.Go == nil || semver.Compare("v"+goVersion(mod.Go.Version), "v1.17.0-0") < 0) {
		if err := g.addGoSum(r, sum, listed, replacements); err != nil {
			r.report(sum, err)
		}
	}
	return g, nil
}

func modProblem(doc *document, err error) error {
	if list, ok := errors.AsType[modfile.ErrorList](err); ok && len(list) > 0 {
		return doc.problem(list[0].Pos.Line, "is not valid: %v", list[0].Err)
	}
	return doc.problem(0, "is not valid: %v", err)
}

type replacement struct {
	module.Version
	file string
	line int
}

func addReplacements(into map[module.Version]replacement, file string, replaces []*modfile.Replace) {
	for _, replace := range replaces {
		into[replace.Old] = replacement{replace.New, file, replace.Syntax.Start.Line}
	}
}

// addWorkReplacements applies the nearest go.work, if it uses the module.
func (r *reader) addWorkReplacements(into map[module.Version]replacement, moduleDir string) {
	dir := moduleDir
	for ; r.find(dir, "go.work") == ""; dir = path.Dir(dir) {
		if dir == "." {
			return
		}
	}
	file := r.find(dir, "go.work")
	doc, err := r.open(file)
	if err != nil {
		r.report(file, err)
		return
	}
	work, err := modfile.ParseWork(file, doc.data, nil)
	if err != nil {
		r.report(file, modProblem(doc, err))
		return
	}
	for _, use := range work.Use {
		if path.Join(dir, use.Path) == moduleDir {
			addReplacements(into, file, work.Replace)
		}
	}
}

// addModule returns nil for a module that a folder replaces.
func (g *graph) addModule(required module.Version, file string, line int, replacements map[module.Version]replacement) *Package {
	used := cmp.Or(replacements[required], replacements[module.Version{Path: required.Path}], replacement{required, file, line})
	if used.Version.Version == "" {
		g.noteUnversioned(Package{Name: required.Path, Source: "path", File: used.file, Line: used.line})
		return nil
	}
	if used.Path != required.Path {
		g.note(used.file, used.line, "%s is replaced by %s, and only the advisories of the replacement are matched", required.Path, used.Path)
	}
	return g.add(Package{Name: used.Path, Version: strings.TrimPrefix(used.Version.Version, "v"), File: used.file, Line: used.line, stated: forProduction})
}

func (g *graph) addStdlib(mod *modfile.File) *Package {
	p := Package{Name: "stdlib"}
	if mod.Go != nil {
		p.Version, p.Line = goVersion(mod.Go.Version), mod.Go.Syntax.Start.Line
	}
	if mod.Toolchain != nil {
		if version := goVersion(mod.Toolchain.Name); version != "" && semver.Compare("v"+version, "v"+p.Version) >= 0 {
			p.Version, p.Line = version, mod.Toolchain.Syntax.Start.Line
			return g.add(p)
		}
	}
	if p.Version == "" {
		g.note(g.File, 0, "there is no go or toolchain line, so no advisory is matched to the standard library")
		return nil
	}
	g.note(g.File, p.Line, "the standard library is matched as %s, the least that this line allows; a toolchain line would say which Go builds it", p.Version)
	return g.add(p)
}

var goRelease = regexp.MustCompile(`^(?:go)?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:(rc|beta|alpha)(\d+))?`)

// goVersion writes a release of Go as OSV does: go1.21rc2 is 1.21.0-rc.2.
func goVersion(name string) string {
	m := goRelease.FindStringSubmatch(name)
	if m == nil {
		return ""
	}
	version := m[1] + "." + cmp.Or(m[2], "0") + "." + cmp.Or(m[3], "0")
	if m[4] != "" {
		version += "-" + m[4] + "." + m[5]
	}
	return version
}

// addGoSum takes, of each module whose source was needed, the highest version, which is the one that Go selects.
func (g *graph) addGoSum(r *reader, file string, listed map[string]bool, replacements map[module.Version]replacement) error {
	doc, err := r.open(file)
	if err != nil {
		return err
	}
	highest := map[string]replacement{}
	for i, line := range strings.Split(string(doc.data), "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case len(words) != 3 || !semver.IsValid(strings.TrimSuffix(words[1], "/go.mod")):
			return doc.problem(i+1, "expected a module, a version and a hash")
		case !listed[words[0]] && !strings.HasSuffix(words[1], "/go.mod") && semver.Compare(words[1], highest[words[0]].Version.Version) > 0:
			highest[words[0]] = replacement{module.Version{Path: words[0], Version: words[1]}, file, i + 1}
		}
	}
	for _, name := range sortedKeys(highest) {
		g.addModule(highest[name].Version, file, highest[name].line, replacements)
	}
	return nil
}
