package deps

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/version"
)

// use is what a file states about a package, apart from its edges. The greater one wins.
type use int

const (
	forDevelopment use = iota + 1
	unstated
	forProduction
)

// graph builds a Project, with one Package for each name and version.
type graph struct {
	*Project
	byRelease map[[4]string]*Package
	// unresolved holds the packages that no lock has resolved, so that they may need any other.
	unresolved map[*Package]bool
	// overridden holds the names whose version the root manifest dictates, whatever is declared.
	overridden map[string]bool
}

func newGraph(ecosystem finding.Ecosystem, tool, file string) *graph {
	return &graph{
		Project:    &Project{Ecosystem: ecosystem, Tool: tool, File: file, Dir: path.Dir(file), HasEdges: true},
		byRelease:  map[[4]string]*Package{},
		unresolved: map[*Package]bool{},
	}
}

func (g *graph) add(p Package) *Package {
	p.File = cmp.Or(p.File, g.File)
	p.stated = cmp.Or(p.stated, unstated)
	if p.Version == "" {
		p.Range = cmp.Or(p.Range, "*")
	}
	key := [4]string{p.Name, p.Version, p.Range, p.Source}
	if known := g.byRelease[key]; known != nil {
		known.stated = max(known.stated, p.stated)
		return known
	}
	if p.Source != "" {
		g.note(p.File, p.Line, "%s comes from a %s source, and is matched as %s though its code may differ from the registry's", p.Name, p.Source, cmp.Or(p.Version, "any version"))
	}
	g.byRelease[key] = &p
	g.Packages = append(g.Packages, &p)
	return &p
}

// declared is a dependency as a manifest asks for it.
type declared struct {
	Package
	as, spec string
	dev      bool
	// mayBeAbsent is set for a peer or an optional dependency, which a lock need not hold.
	mayBeAbsent bool
}

// fits reports whether one of the packages is what was declared. A range or a version that cannot be read fits.
func (g *graph) fits(d declared, packages []*Package) bool {
	wanted := cmp.Or(d.Range, "*")
	if d.Version != "" {
		wanted = map[finding.Ecosystem]string{finding.PyPI: "=="}[g.Ecosystem] + d.Version
	}
	allowed, err := version.ParseRange(g.Ecosystem, wanted)
	return slices.ContainsFunc(packages, func(p *Package) bool {
		v, unread := version.Parse(g.Ecosystem, p.Version)
		return g.overridden[d.Name] || err != nil || unread != nil || allowed.Contains(v)
	})
}

// addUnlocked adds a dependency of which only the declaration is known.
func (g *graph) addUnlocked(m *Member, d declared) {
	if d.Source != "" {
		g.noteUnversioned(d.Package)
		return
	}
	p := g.add(d.Package)
	g.unresolved[p] = true
	m.Deps = append(m.Deps, Edge{As: d.as, To: p, Dev: d.dev})
}

// addMissing adds a dependency that a stale lock lacks.
func (g *graph) addMissing(m *Member, d declared) {
	if d.Source == "" {
		g.note(d.File, d.Line, "%s is declared, but %s does not lock it; it is matched as declared, without what it needs", d.as, g.File)
	}
	g.addUnlocked(m, d)
}

func (g *graph) noteUnversioned(p Package) {
	g.note(p.File, p.Line, "%s comes from a %s source and has no registry version, so no advisory is matched to it", p.Name, p.Source)
}

func (g *graph) note(file string, line int, format string, args ...any) {
	g.Notes = append(g.Notes, finding.Problem{File: file, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (g *graph) addMember(name, dir, manifest string) *Member {
	m := &Member{Name: name, Dir: dir, Manifest: manifest}
	g.Members = append(g.Members, m)
	return m
}

// finish puts everything in order, and works out each Path and Dev.
func (g *graph) finish() *Project {
	slices.SortFunc(g.Packages, comparePackages)
	slices.SortStableFunc(g.Members, func(a, b *Member) int { return cmp.Compare(a.Dir, b.Dir) })
	slices.SortFunc(g.Notes, compareProblems)
	g.Notes = slices.Compact(g.Notes)
	for _, p := range g.Packages {
		p.Deps = tidy(p.Deps)
	}
	var production, development []*Package
	for _, m := range g.Members {
		m.Deps = tidy(m.Deps)
		for _, edge := range m.Deps {
			if edge.Dev {
				development = append(development, edge.To)
			} else {
				production = append(production, edge.To)
			}
		}
	}
	parents := map[*Package]*Package{}
	walk(production, parents)
	walk(development, parents)
	for p := range parents {
		p.Path = pathTo(p, parents)
	}
	g.markDev(production, parents)
	return g.Project
}

// markDev takes a package that nothing leads to for production, unless the file says otherwise.
func (g *graph) markDev(production []*Package, rooted map[*Package]*Package) {
	for _, p := range g.Packages {
		if _, ok := rooted[p]; p.stated == forProduction || !ok && p.stated == unstated {
			production = append(production, p)
		}
	}
	shipped := map[*Package]*Package{}
	walk(production, shipped)
	for p := range shipped {
		if g.unresolved[p] {
			return
		}
	}
	for _, p := range g.Packages {
		_, ships := shipped[p]
		p.Dev = !ships
	}
}

// walk goes breadth first, and notes from where it came to each package that parents does not hold yet.
func walk(roots []*Package, parents map[*Package]*Package) {
	var queue []*Package
	visit := func(p, from *Package) {
		if _, seen := parents[p]; !seen {
			parents[p] = from
			queue = append(queue, p)
		}
	}
	for _, p := range roots {
		visit(p, nil)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, edge := range queue[0].Deps {
			visit(edge.To, queue[0])
		}
	}
}

// longestPath keeps a lockfile that is one long chain from taking memory by the square of its length.
const longestPath = 100

func pathTo(p *Package, parents map[*Package]*Package) []*Package {
	var steps []*Package
	for ; p != nil; p = parents[p] {
		if len(steps) == longestPath {
			return nil
		}
		steps = append(steps, p)
	}
	slices.Reverse(steps)
	return steps
}

// tidy sorts edges and leaves one of each, which is for production if any was.
func tidy(edges []Edge) []Edge {
	slices.SortFunc(edges, func(a, b Edge) int {
		if order := cmp.Or(cmp.Compare(a.As, b.As), comparePackages(a.To, b.To)); order != 0 || a.Dev == b.Dev {
			return order
		}
		if a.Dev {
			return 1
		}
		return -1
	})
	return slices.CompactFunc(edges, func(a, b Edge) bool { return a.As == b.As && a.To == b.To })
}

func comparePackages(a, b *Package) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Range, b.Range), cmp.Compare(a.Source, b.Source))
}

func compareProblems(a, b finding.Problem) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
