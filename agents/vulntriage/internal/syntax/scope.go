package syntax

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	// mostValues and longestPath bound what is traced. A value that goes past them escapes.
	mostValues  = 12
	longestPath = 24
)

type scope struct {
	parent    *scope
	variables map[string]*variable
	// function marks where `var` belongs, and class a Python class's body, which hides nothing.
	function, class, fields bool
}

type variable struct {
	values []value
	offset int
	// refs are the values resolved, once state is done.
	refs  []Ref
	state int
	// loose is set if refs may be incomplete.
	loose bool
}

const (
	untouched = iota
	resolving
	done
)

func (s *scope) declare(name string) *variable {
	if s.variables == nil {
		s.variables = map[string]*variable{}
	}
	if s.variables[name] == nil {
		s.variables[name] = &variable{}
	}
	return s.variables[name]
}

func (s *scope) find(name string) (*variable, *scope) {
	for ; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v, s
		}
	}
	return nil, nil
}

func (s *scope) enclosingFunction() *scope {
	for !s.function && !s.class {
		s = s.parent
	}
	return s
}

// bind gives values to a variable.
func (b *builder) bind(v *variable, values []value, end int) {
	b.use(values, Bound, end)
	v.take(values, end)
}

func (v *variable) take(values []value, end int) {
	for _, each := range values {
		if each.scope != nil || each.Root != Unknown {
			v.values, v.offset = append(v.values, each), end
		}
	}
}

// extended ends a path that grows too long with Computed, which stands for any steps.
func extended(path []string, steps ...string) []string {
	if len(steps) == 0 {
		return path
	}
	if path = slices.Concat(path, steps); len(path) > longestPath {
		return append(path[:longestPath-1], Computed)
	}
	return path
}

// peek resolves by what has been seen so far, through variables that have one value.
func peek(values []value) Ref {
	var path []string
	for hops := 0; len(values) == 1 && hops < 8; hops++ {
		v := values[0]
		path = extended(v.Path, path...)
		if v.scope == nil {
			v.Path = path
			return v.Ref
		}
		found, _ := v.scope.find(v.name)
		if found == nil {
			return Ref{Root: Global, Path: extended([]string{v.name}, path...)}
		}
		values = found.values
	}
	return Ref{Path: path}
}

func (b *builder) resolve(v value, visit func(Ref)) {
	if v.scope == nil {
		visit(v.Ref)
		return
	}
	found, home := v.scope.find(v.name)
	if found == nil {
		if !v.scope.fields {
			path := extended([]string{v.name}, v.Path...)
			visit(Ref{Root: Global, Path: path})
			for _, star := range b.stars {
				visit(Ref{Root: Module, Module: star, Path: path})
			}
		}
		return
	}
	refs := b.refsOf(found)
	for _, ref := range refs {
		ref.Path = extended(ref.Path, v.Path...)
		visit(ref)
	}
	if len(refs) == 0 {
		visit(Ref{Path: v.Path})
	}
	if home.class {
		v.scope = home.parent
		b.resolve(v, visit)
	}
}

func (b *builder) refsOf(v *variable) []Ref {
	if v.state == resolving {
		v.loose = true
	}
	if v.state != untouched {
		return v.refs
	}
	v.state = resolving
	expose := func(ref Ref) {
		if len(b.facts.Uses) <= mostUses {
			b.facts.Uses = append(b.facts.Uses, Use{Ref: ref, Place: b.place(v.offset), How: Exposed})
		}
	}
	for _, each := range v.values {
		b.resolve(each, func(ref Ref) {
			known := slices.ContainsFunc(v.refs, func(r Ref) bool {
				return r.Root == ref.Root && r.Module == ref.Module && r.Def == ref.Def && slices.Equal(r.Path, ref.Path)
			})
			switch {
			case known || ref.Root == Unknown:
			case len(v.refs) < mostValues:
				v.refs = append(v.refs, ref)
			default:
				expose(ref)
			}
		})
	}
	if v.state = done; v.loose {
		for _, ref := range v.refs {
			expose(ref)
		}
	}
	return v.refs
}

// finish resolves every use. A use that loader accepts is a way to import that was not followed.
func (b *builder) finish(loader func(Use) bool) *Facts {
	if b.exposedAt > 0 {
		for _, name := range slices.Sorted(maps.Keys(b.top.variables)) {
			b.use(b.variable(name), Exposed, b.exposedAt)
		}
		for _, i := range b.facts.Imports {
			if !i.Dynamic && !i.TypeOnly && !i.Plugins {
				b.use(module(i.Module), Exposed, b.exposedAt)
			}
		}
	}
	b.facts.Uses = make([]Use, 0, len(b.uses))
	for _, u := range b.uses {
		if len(b.facts.Uses) > mostUses {
			break
		}
		b.resolve(u.value, func(ref Ref) {
			if ref.Root != Unknown || slices.ContainsFunc(ref.Path, func(step string) bool { return step != Call }) {
				b.facts.Uses = append(b.facts.Uses, Use{ref, b.place(u.offset), u.how, u.owner})
			}
		})
	}
	for def := range b.facts.Defs {
		for _, v := range b.aliases[def] {
			if len(b.facts.Uses) <= mostUses {
				b.resolve(v, func(ref Ref) { b.facts.Defs[def].Values = append(b.facts.Defs[def].Values, ref) })
			}
		}
	}
	if max(len(b.uses), len(b.facts.Uses)) > mostUses {
		b.facts.Gaps = append(b.facts.Gaps, Gap{Why: fmt.Sprintf("it has more than %d uses of values", mostUses)})
	}
	for _, u := range b.facts.Uses {
		if loader(u) {
			b.load(Import{Dynamic: true}, u.Offset)
		}
	}
	slices.SortStableFunc(b.facts.Uses, func(x, y Use) int { return cmp.Compare(x.Offset, y.Offset) })
	slices.SortStableFunc(b.facts.Gaps, func(x, y Gap) int { return cmp.Compare(x.Line, y.Line) })
	if gaps := b.facts.Gaps; len(gaps) > mostGaps {
		gaps[mostGaps-1].EndLine, b.facts.Gaps = b.facts.Defs[0].EndLine, gaps[:mostGaps]
	}
	facts := b.facts
	return &facts
}
