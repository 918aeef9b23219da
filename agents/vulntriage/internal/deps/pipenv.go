package deps

import "github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"

func readPipfileLock(r *reader, file string) (*graph, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	root, err := doc.json()
	if err != nil {
		return nil, err
	}
	if spec := root.Get("_meta.pipfile-spec"); spec.Exists() && spec.String() != "6" {
		return nil, doc.problem(doc.lineAt(spec.Index), "pipfile-spec %.20q is not read; 6 is", spec.String())
	}
	if !root.Get("default").Exists() && !root.Get("develop").Exists() {
		return nil, doc.problem(1, "has no default section; make it again with `pipenv lock`")
	}
	g := newGraph(finding.PyPI, "pipenv", file)
	g.HasEdges = false
	unversioned := map[string]bool{}
	for category, entries := range root.ForEach {
		if category.Str == "_meta" {
			continue
		}
		if err := doc.object(category.Str, entries); err != nil {
			return nil, err
		}
		for name, entry := range entries.ForEach {
			p := Package{Name: NormalizePyPI(name.Str), File: file, Line: doc.lineAt(name.Index), stated: forProduction}
			if isDevelopmentGroup(category.Str) {
				p.stated = forDevelopment
			}
			details, isObject := entry.Value().(map[string]any)
			var ok bool
			if p.Version, p.Range, ok = parseConstraint(entry.Get("version").Str); !ok || !isObject {
				return nil, doc.problem(p.Line, "%s has no version such as ==1.0", p.Name)
			}
			if p.Source = tableSource(details); p.Source != "" && p.Version == "" {
				unversioned[p.Name] = true
				g.noteUnversioned(p)
			} else {
				g.add(p)
			}
		}
	}
	manifest := &pyproject{}
	if pipfile := r.find(g.Dir, "pipfile"); pipfile != "" {
		if parsed, err := r.parsePipfile(pipfile); err != nil {
			r.report(pipfile, err)
		} else {
			manifest = parsed
		}
	}
	g.linkPyproject(g.addMember("", g.Dir, manifest.file), manifest, indexByName(g.Packages), unversioned)
	// With no edges, what a package needs cannot follow it when the Pipfile moves it to production.
	for _, edge := range g.Members[0].Deps {
		g.unresolved[edge.To] = g.unresolved[edge.To] || !edge.Dev && edge.To.stated == forDevelopment
	}
	return g, nil
}

func (r *reader) parsePipfile(file string) (*pyproject, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	var sections map[string]any
	if err := doc.toml(&sections); err != nil {
		return nil, err
	}
	list := newDeclarations(doc)
	for _, name := range sortedKeys(sections) {
		switch table, isTable := sections[name].(map[string]any); {
		case name == "source" || name == "requires" || name == "scripts" || name == "pipenv" || name == "pipfile":
		case !isTable:
			return nil, doc.problem(doc.lineOf(name), "%.40q is not a table of packages", name)
		default:
			list.addTable(table, name == "dev-packages" || isDevelopmentGroup(name))
		}
	}
	return &pyproject{file: file, deps: list.all}, list.err
}

func readUnlockedPipfile(r *reader, file string) (*graph, error) {
	manifest, err := r.parsePipfile(file)
	if err != nil {
		return nil, err
	}
	return manifest.unlocked("pipenv"), nil
}
