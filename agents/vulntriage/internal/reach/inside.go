package reach

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// look reports whether the touches may run any of the symbols, and why.
func (v *view) look(n *node, touches []touch, symbols []string) (insight, string) {
	if v.installs.list(v.installedAs(n)) == nil {
		return sourceUnread, "its source is not installed"
	}
	l := &liveness{
		view: v, pkg: n.source, owned: map[*source]map[int][]syntax.Use{},
		defs: map[unit]level{}, names: map[string]level{}, byName: map[string][]unit{},
	}
	if n.source.opaque {
		return sourceUnread, "not all of its installed code can be read"
	}
	for _, to := range touches {
		l.enter(n, to)
	}
	for _, s := range v.scope {
		for name := range s.untraced {
			// Such a value may have come from the package, as a callback's argument does.
			l.anyMethod = l.anyMethod || name == syntax.Computed
			l.names[name] = whole
		}
	}
	l.run()
	for _, symbol := range symbols {
		if at, runs := l.runs(lastName(symbol)); runs {
			return sourceMayCall, fmt.Sprintf("what is used may call %s inside the package (%s)", symbol, at)
		}
	}
	if l.blind != "" {
		return sourceMayCall, l.blind
	}
	for _, symbol := range symbols {
		if !l.defines(lastName(symbol)) {
			return sourceUnread, "its source defines nothing by the name " + symbol
		}
	}
	return sourceClears, ""
}

func (l *liveness) enter(n *node, to touch) {
	steps, _ := l.steps(n, to)
	// The single files of lodash are the same functions as its bundle, without the table that joins them all.
	if isLodash(n.Name) && to.entry == "" && (len(steps) == 0 && to.how <= syntax.Bound || len(steps) > 0 && !lodashWholes[steps[0]] && l.pkg.has(path.Join(l.pkg.dir, steps[0]+".js"))) && l.pkg.has(path.Join(l.pkg.dir, "_baseGet.js")) {
		if len(steps) == 0 {
			return
		}
		to.entry, to.path = steps[0], steps[1:]
	}
	call := slices.Index(to.path, syntax.Call)
	l.anyMethod = l.anyMethod || call >= 0 && to.how > syntax.Bound
	use := syntax.Use{Ref: syntax.Ref{Root: syntax.Module, Module: to.entry, Path: to.path}, How: to.how}
	from := &source{name: path.Join(l.pkg.dir, n.Name, "_"), within: l.pkg}
	files := l.loadedFiles(from, to.entry)
	if l.language == syntax.JavaScript {
		files = l.entries(l.pkg, to.entry)
	}
	if len(files) == 0 {
		l.blind = "the module that is imported was not found in its source"
	}
	l.load(files)
	if l.language == syntax.Python {
		l.use(from, use)
	} else {
		l.reach(l.units(files), use)
	}
}

// runs reports whether something of that name is live, or what it stands for.
func (l *liveness) runs(name string) (at spot, runs bool) {
	for _, s := range l.loaded {
		for i, def := range s.facts.Defs {
			if (def.Name == name || def.Name == syntax.Default && stem(s.name) == name) && l.isLive(unit{s, i}, map[unit]bool{}) {
				return spot{s.name, def.Place}, true
			}
		}
		if l.language == syntax.Python && stem(s.name) == name {
			return spot{file: s.name}, true
		}
	}
	// It may be a member that has no Def, such as one that is set while the code runs.
	return spot{file: l.pkg.dir}, l.names[name] > 0
}

func (l *liveness) isLive(u unit, seen map[unit]bool) bool {
	if seen[u] || l.defs[u] > 0 {
		return !seen[u]
	}
	seen[u] = true
	return slices.ContainsFunc(u.facts.Defs[u.def].Values, func(value syntax.Ref) bool {
		var targets []unit
		switch {
		case slices.Contains(value.Path, syntax.Call) || slices.Contains(value.Path, syntax.Computed) || value.Root == syntax.Unknown:
			// What it was made from may be called in other ways.
			return true
		case len(value.Path) > 0 && value.Path[len(value.Path)-1] != syntax.Default:
			targets = l.byName[value.Path[len(value.Path)-1]]
		case value.Root == syntax.Local:
			targets = []unit{{u.source, value.Def}}
		default:
			for _, s := range l.parse(l.moduleFiles(u.source, value.Module), l.pkg, nil) {
				for _, i := range s.members[0] {
					targets = append(targets, unit{s, i})
				}
			}
		}
		return slices.ContainsFunc(targets, func(target unit) bool { return l.isLive(target, seen) })
	})
}

// defines guards against a word of the advisory that is no function of the package at all.
func (l *liveness) defines(name string) bool {
	holds := func(s *source) bool {
		return s.facts != nil && slices.ContainsFunc(s.facts.Defs, func(def syntax.Def) bool {
			return def.Name == name && (def.Kind != syntax.Alias || l.language == syntax.JavaScript) || def.Name == syntax.Default && stem(s.name) == name
		})
	}
	if slices.ContainsFunc(l.loaded, holds) {
		return true
	}
	// Code that is not loaded may be another build of what is, in which the symbol has lost its name.
	for _, file := range l.pkg.files {
		if (stem(file) == name || l.language == syntax.Python) && holds(l.parse([]string{file}, l.pkg, func(file string, text []byte) bool {
			return stem(file) == name || bytes.Contains(text, []byte(name))
		})[0]) && !slices.ContainsFunc(l.loaded, isBundle) {
			return true
		}
	}
	return false
}

// isBundle reports whether a file is so dense or so long that it may be many others in one.
func isBundle(s *source) bool {
	lines := s.facts.Defs[0].EndLine
	return path.Ext(s.name) != ".py" && (len(s.facts.Uses) > 20*lines || lines > 1000)
}
