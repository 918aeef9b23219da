package sample

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Path leads into a value, by keys and Item.
type Path []string

// Item is the step to the first item of a list.
const Item = "[]"

func (p Path) String() string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(p, "."), "."+Item, Item), Item, "[0]")
}

func (p Path) then(step string) Path { return append(slices.Clip(p), step) }

// names returns the path without its lists.
func (p Path) names() Path {
	return slices.DeleteFunc(slices.Clone(p), func(step string) bool { return step == Item })
}

func (p Path) name() string {
	names := append(Path{""}, p.names()...)
	return names[len(names)-1]
}

// Get returns what a value has at a path.
func Get(value any, at Path) (_ any, ok bool) {
	for _, step := range at {
		if list := listOf(value); step == Item && len(list) > 0 {
			value = list[0]
		} else if value, ok = objectOf(value)[step]; !ok {
			return nil, false
		}
	}
	return value, true
}

// place is where a schema has a value of some form.
type place struct {
	at Path
	form
	within []string
}

const mostPlaces = 2000

// places lists them shallowest first, and at each depth the required first.
func (s *Schema) places() (all []place) {
	add := func(at Path, node any, within []string) {
		for _, f := range s.forms(node) {
			if len(all) < mostPlaces && !recurs(within, f) {
				all = append(all, place{at, f, append(slices.Clip(within), f.origin)})
			}
		}
	}
	add(nil, s.root, nil)
	for i := 0; i < len(all) && len(all) < mostPlaces; i++ {
		switch p := all[i]; p.kind {
		case "array":
			add(p.at.then(Item), p.item(0), p.within)
		case "object":
			optional := slices.DeleteFunc(keys(p.properties()), func(name string) bool { return slices.Contains(p.required(), name) })
			for _, name := range append(p.required(), optional...) {
				add(p.at.then(name), p.field(name), p.within)
			}
		}
	}
	return all
}

func appendNew(paths []Path, path Path) []Path {
	if slices.ContainsFunc(paths, func(other Path) bool { return slices.Equal(path, other) }) {
		return paths
	}
	return append(paths, path)
}

// Find returns where an argument can stand: first where it is declared in any spelling, shallowest first,
// and then in the inner mappings that take any key. name may be a path, such as user.id.
func (s *Schema) Find(name string) (paths []Path) {
	places := s.places()
	for _, p := range places {
		if len(p.at) > 0 && p.at[len(p.at)-1] != Item && strings.HasSuffix(loosely("."+p.at.names().String()), loosely("."+name)) {
			paths = appendNew(paths, p.at)
		}
	}
	for _, p := range places {
		if len(p.at) > 0 && p.open() {
			paths = appendNew(paths, slices.Concat(p.at, strings.Split(name, ".")))
		}
	}
	return paths
}

// Texts returns where a string may be freely chosen. Those that take any text come first, and those with a pattern last.
func (s *Schema) Texts() (paths []Path) {
	var found []place
	for _, p := range s.places() {
		if p.open() {
			for _, f := range s.forms(p.field("note")) {
				found = append(found, place{at: p.at.then("note"), form: f})
			}
		}
		found = append(found, p)
	}
	found = slices.DeleteFunc(found, func(p place) bool { return p.kind != "string" || p.choices() != nil || p.room() == 0 })
	slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(b.room(), a.room()) })
	for _, p := range found {
		paths = appendNew(paths, p.at)
	}
	return paths
}

// room ranks a string by how much it can carry unnoticed.
func (p place) room() int {
	const sentence = 200
	format := p.format(p.at.name())
	switch {
	case p.text("format") == format && format != "" && !strings.Contains(formats[format], "example"):
		return 0 // a date has no room for words, where a link or a mail address has
	case p.text("pattern") != "" || format != "":
		return 1
	case strings.HasSuffix(loosely(p.at.name()), "id"):
		return 2
	}
	return min(p.count("maxLength", sentence), sentence)
}

// Set returns value with exactly `to` at a path, which need not be declared. What is missing on the way is made valid.
func (s *Schema) Set(value any, at Path, to any, o Options) any {
	return s.maker(o, 0).edit(s.root, "", value, at, func(any, any) any { return to })
}

// Put is Set for a result that must be valid. It gives `to` the form that the schema has there:
// a number for digits, a list of one, or a link or a mail address that carries the text.
func (s *Schema) Put(value any, at Path, to any, o Options) (any, bool) {
	return s.search(o, func(m *maker) (any, bool) {
		return m.edit(s.root, "", value, at, func(node, _ any) any { return s.suit(node, to, deepest) }), true
	})
}

func (s *Schema) suit(node, value any, depth int) any {
	forms := s.forms(node)
	if fitted, ok := fit(forms, value); ok {
		return fitted
	}
	text, isText := value.(string)
	for _, f := range forms {
		if f.kind == "array" && kindOf(value) != "array" && depth > 0 {
			return []any{s.suit(f.item(0), value, depth-1)}
		}
		for _, carrier := range carriers(text) {
			if isText && f.text("format") != "" && f.admits(carrier) {
				return carrier
			}
		}
	}
	return value
}

// edit copies value with the result of change at a path. change is given the schema there, and the old value.
func (m *maker) edit(node any, name string, value any, at Path, change func(node, old any) any) any {
	if len(at) == 0 {
		return change(node, value)
	}
	step := at[0]
	f, suits := m.formFor(node, value, step)
	if !suits {
		value, _ = m.build(f, name)
	}
	if step == Item {
		list := slices.Clone(listOf(value))
		if len(list) == 0 {
			list = []any{nil}
		}
		list[0] = m.edit(f.item(0), name, list[0], at[1:], change)
		return list
	}
	fields := object{}
	maps.Copy(fields, objectOf(value))
	fields[step] = m.edit(f.field(step), step, fields[step], at[1:], change)
	return fields
}

// formFor returns a form that has a step, and whether value is of that form.
func (s *Schema) formFor(node, value any, step string) (_ form, suits bool) {
	kind := "object"
	if step == Item {
		kind = "array"
	}
	forms := slices.DeleteFunc(s.forms(node), func(f form) bool { return f.kind != kind })
	lacks := func(f form) bool { return f.properties()[step] == nil }
	if declaring := slices.DeleteFunc(slices.Clone(forms), lacks); len(declaring) > 0 {
		forms = declaring
	}
	if len(forms) == 0 {
		return form{kind: kind}, kindOf(value) == kind
	}
	if at := slices.IndexFunc(forms, func(f form) bool { return s.describes(f, value) }); at >= 0 {
		return forms[at], true
	}
	// With one form there is no other branch that value could be of, so it is kept as it is.
	return forms[0], kindOf(value) == kind && len(slices.DeleteFunc(s.forms(node), func(f form) bool { return f.kind != kind })) == 1
}

// describes tells the branches of a union apart, by the fields at the top of value.
func (s *Schema) describes(f form, value any) bool {
	fields := objectOf(value)
	if !f.admits(value) || slices.ContainsFunc(f.required(), func(name string) bool { _, has := fields[name]; return !has }) {
		return false
	}
	for name, inner := range fields {
		if node := f.field(name); node != nil && !slices.ContainsFunc(s.forms(node), func(f form) bool { return f.admits(inner) }) {
			return false
		}
	}
	return true
}
