package reach

import (
	"fmt"
	"path"
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// liveness finds all of a package's code that some uses of it may run. It goes by names and not by types: once live
// code mentions a member's name, every member of that name is live.
type liveness struct {
	*view
	pkg *installed
	// loaded are the files that run, in order.
	loaded []*source
	owned  map[*source]map[int][]syntax.Use
	defs   map[unit]level
	names  map[string]level
	byName map[string][]unit
	todo   []func()
	// anyMethod is set once a method may be called without being named.
	anyMethod bool
	// anyMember is set once any object's member may be.
	anyMember bool
	// blind says why some live code cannot be followed.
	blind string
}

type unit struct {
	*source
	def int
}

// level says how much of a Def is live.
type level int

const (
	named level = iota + 1
	// whole includes its members.
	whole
)

func (l *liveness) units(files []string) (units []unit) {
	for _, s := range l.load(files) {
		units = append(units, unit{s, 0})
	}
	return units
}

func (l *liveness) load(files []string) []*source {
	if len(l.loaded) > mostParsed {
		l.blind = fmt.Sprintf("it loads more than %d files", mostParsed)
		return nil
	}
	sources := l.parse(files, l.pkg, nil)
	for _, s := range sources {
		if l.owned[s] != nil {
			continue
		}
		l.loaded, l.owned[s] = append(l.loaded, s), map[int][]syntax.Use{}
		for _, u := range s.facts.Uses {
			l.owned[s][u.Owner] = append(l.owned[s][u.Owner], u)
		}
		for _, text := range s.facts.Strings {
			l.owned[s][text.Owner] = append(l.owned[s][text.Owner], syntax.Use{Ref: syntax.Ref{Path: []string{lastName(text.Text)}}, How: syntax.Passed})
		}
		l.todo = append(l.todo, func() { l.start(s) })
	}
	return sources
}

// start runs a file's top level.
func (l *liveness) start(s *source) {
	if len(s.facts.Gaps) > 0 {
		l.blind = s.name + " does not parse whole"
	}
	for i, def := range s.facts.Defs {
		name := def.Name
		if i == 0 && l.language == syntax.Python {
			if name = stem(s.name); name == "__init__" {
				name = path.Base(path.Dir(s.name))
			}
		} else if def.Holder == syntax.Nobody || name == syntax.Default && def.Holder == 0 && l.language == syntax.JavaScript {
			// A function in a block may be hoisted out of it.
			name = "." + name
		}
		l.byName[name] = append(l.byName[name], unit{s, i})
		l.mark(unit{s, i}, l.names[name])
	}
	l.mark(unit{s, 0}, named)
	for _, i := range s.facts.Imports {
		files := l.loadedFiles(s, i.Module)
		missing := len(files) == 0 && isRelative(i.Module) && l.language == syntax.JavaScript && path.Ext(i.Module) != ".json" && path.Base(i.Module) != "package"
		if i.Dynamic || missing && !i.TypeOnly {
			l.blind = fmt.Sprintf("%s imports what cannot be followed", spot{s.name, i.Place})
		} else if !i.TypeOnly {
			l.load(files)
		}
	}
}

func (l *liveness) run() {
	for settled := false; !settled; {
		for ; len(l.todo) > 0; l.todo = l.todo[1:] {
			l.todo[0]()
		}
		for _, s := range l.loaded {
			for i, def := range s.facts.Defs {
				if u := (unit{s, i}); l.defs[u] > 0 && (l.anyMember || l.anyMethod && (def.Kind == syntax.Class || def.Kind == syntax.Function)) {
					l.mark(u, whole)
				}
			}
		}
		settled = len(l.todo) == 0
	}
}

// implicitNames are the members that JavaScript itself calls.
var implicitNames = words("constructor toString valueOf toJSON then next return handleEvent")

func (l *liveness) mark(u unit, to level) {
	if l.defs[u] >= to {
		return
	}
	first := l.defs[u] == 0
	l.defs[u] = to
	l.todo = append(l.todo, func() {
		for _, value := range u.facts.Defs[u.def].Values {
			l.use(u.source, syntax.Use{Ref: value, How: map[level]syntax.How{named: syntax.Read, whole: syntax.Passed}[to], Owner: u.def})
		}
		for _, i := range u.members[u.def] {
			if member := u.facts.Defs[i]; to == whole {
				l.mark(unit{u.source, i}, whole)
			} else if member.Implicit || implicitNames[member.Name] {
				l.mark(unit{u.source, i}, named)
			}
		}
		for _, use := range l.owned[u.source][u.def] {
			// What is only given a name as the file loads is live once that name is.
			if wiring := use.How == syntax.Stored && u.def == 0 || use.How == syntax.Bound && u.def == 0 && use.Root != syntax.Unknown; wiring {
				use.Path, use.How = use.Path[:lastIndex(use.Path, syntax.Call)+1], syntax.Read
				if len(use.Path) == 0 {
					continue
				}
			}
			if first {
				l.use(u.source, use)
			}
		}
	})
}

func lastIndex(steps []string, step string) int {
	for i, each := range slices.Backward(steps) {
		if each == step {
			return i
		}
	}
	return -1
}

func (l *liveness) mention(name string, to level) {
	if l.names[name] < to {
		l.names[name] = to
		for _, u := range l.byName[name] {
			l.mark(u, to)
		}
	}
}

func (l *liveness) use(s *source, u syntax.Use) {
	var roots []unit
	switch u.Root {
	case syntax.Local:
		roots = []unit{{s, u.Def}}
		if len(u.Path) > 0 && u.Path[0] == syntax.This {
			l.anyMember = l.anyMember || len(u.Path) == 1 && u.How > syntax.Bound || len(u.Path) > 1 && u.Path[1] == syntax.Computed
		}
	case syntax.Global:
		l.mention("."+u.Path[0], whole)
	case syntax.Module:
		roots = l.units(l.moduleFiles(s, u.Module))
		module := u.Module
		for _, step := range u.Path {
			if module = submodule(module, step); l.language == syntax.Python {
				l.load(l.moduleFiles(s, module))
			}
		}
	}
	l.reach(roots, u)
}

// reach makes the roots live, and each name on the path from them.
func (l *liveness) reach(roots []unit, u syntax.Use) {
	// levelAt says how much is live of the value before step i.
	levelAt := func(i int) level {
		if i == len(u.Path) && u.How > syntax.Bound || i < len(u.Path) && (u.Path[i] == syntax.Computed || u.Path[i] == "prototype") {
			return whole
		}
		return named
	}
	for _, root := range roots {
		l.mark(root, levelAt(0))
		if root.def == 0 && l.language == syntax.JavaScript && (len(u.Path) == 0 || u.Path[0] == syntax.Call || u.Path[0] == syntax.Default || len(root.member(0, u.Path[0])) == 0) {
			for _, i := range slices.Concat(root.member(0, syntax.Default), root.member(0, syntax.Computed)) {
				if len(u.Path) > 0 && u.Path[0] == syntax.Default {
					l.mark(root, levelAt(1))
					l.mark(unit{root.source, i}, levelAt(1))
				}
				l.mark(unit{root.source, i}, named)
			}
		}
	}
	for i, step := range u.Path {
		if step == syntax.Computed {
			l.anyMethod = true
		} else if step != syntax.Call {
			l.mention(step, levelAt(i+1))
		}
	}
}
