package deps

import (
	"cmp"
	"path"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

type uvReference struct{ Name, Version string }

type uvPackage struct {
	Name, Version string
	Source        struct{ Git, URL, Path, Directory, Editable, Virtual string }
	Dependencies  []uvReference
	Extras        map[string][]uvReference `toml:"optional-dependencies"`
	Groups        map[string][]uvReference `toml:"dev-dependencies"`
}

func readUvLock(r *reader, file string) (*graph, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	var lock struct {
		Version      int
		Package      []uvPackage
		Distribution []struct{}
	}
	if err := doc.toml(&lock); err != nil {
		return nil, err
	}
	if lock.Version != 1 || len(lock.Distribution) > 0 {
		return nil, doc.problem(doc.lineOf("version"), "only version 1 with [[package]] tables is read; make it again with `uv lock`")
	}
	g := newGraph(finding.PyPI, "uv", file)
	lines := doc.packageLines(len(lock.Package))
	packages, members := make([]*Package, len(lock.Package)), make([]*Member, len(lock.Package))
	own, hasRoot := map[string]bool{}, false
	for i, entry := range lock.Package {
		name := NormalizePyPI(entry.Name)
		switch folder := cmp.Or(entry.Source.Editable, entry.Source.Virtual, entry.Source.Directory); {
		case name == "" || folder == "" && entry.Version == "":
			return nil, doc.problem(lines[i], "the package has no name or no version")
		case folder != "":
			members[i], own[name] = g.addMember(name, path.Join(g.Dir, folder), ""), true
			hasRoot = hasRoot || members[i].Dir == g.Dir
		default:
			packages[i] = g.add(Package{Name: name, Version: entry.Version, Line: lines[i], Source: entry.source()})
		}
	}
	byName := indexByName(g.Packages)
	if err := checkReleases(doc, byName); err != nil {
		return nil, err
	}
	for i, entry := range lock.Package {
		if packages[i] != nil {
			packages[i].Deps = append(packages[i].Deps, entry.edges(byName, false)...)
		} else {
			members[i].Deps = entry.edges(byName, true)
		}
	}
	// A workspace's root need not be a package, and may still have groups.
	if !hasRoot {
		g.addMember("", g.Dir, "")
	}
	g.overridden = r.pyproject(g.Dir).overridden
	for _, m := range g.Members {
		manifest := r.pyproject(m.Dir)
		m.Manifest = manifest.file
		g.linkPyproject(m, manifest, byName, own)
	}
	return g, nil
}

func (p uvPackage) source() string {
	switch {
	case p.Source.Git != "":
		return "git"
	case p.Source.URL != "":
		return "url"
	case p.Source.Path != "":
		return "path"
	}
	return ""
}

// edges counts every extra as installed. The lock holds only those that something asks for, and all of a member's.
func (p uvPackage) edges(byName map[string][]*Package, isMember bool) []Edge {
	var edges []Edge
	add := func(references []uvReference, dev bool) {
		for _, ref := range references {
			for _, to := range byName[NormalizePyPI(ref.Name)] {
				if ref.Version == "" || ref.Version == to.Version {
					edges = append(edges, Edge{As: to.Name, To: to, Dev: dev})
				}
			}
		}
	}
	add(p.Dependencies, false)
	for _, references := range p.Extras {
		add(references, false)
	}
	for group, references := range p.Groups {
		add(references, isMember && isDevelopmentGroup(group))
	}
	return edges
}
