package sample

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The bounds on making one value.
const (
	attempts    = 24
	deepest     = 24
	mostValues  = 5000
	longestText = 1 << 16
)

// Options steers the making of a value.
type Options struct {
	Seed uint64
	// Known values are preferred to made-up ones. It may be nil.
	Known *Pool
	// Full gives every optional field. Least gives none, and empty lists, and null where that is valid.
	// With neither, an optional field is given if it is known.
	Full, Least bool
}

// Valid returns a value that the schema accepts. If it found none, it returns its first try and false.
func (s *Schema) Valid(o Options) (value any, ok bool) {
	return s.search(o, func(m *maker) (any, bool) { return m.value(s.root, "") })
}

// search strays from the plainest value only if that breaks a rule that makers do not read, such as `not` or `if`.
func (s *Schema) search(o Options, try func(*maker) (any, bool)) (first any, ok bool) {
	for attempt := range attempts {
		value, made := try(s.maker(o, attempt))
		if made && s.Accepts(value) {
			return value, true
		}
		if attempt == 0 {
			first = value
		}
	}
	return first, false
}

// maker builds one value.
type maker struct {
	*Schema
	Options
	random *rand.Rand
	// stray makes every choice a matter of chance.
	stray bool
	left  int
	// within holds the origins of the forms that are being built.
	within []string
}

func (s *Schema) maker(o Options, attempt int) *maker {
	return &maker{Schema: s, Options: o, random: rand.New(rand.NewPCG(o.Seed, uint64(attempt))), stray: attempt > 0, left: mostValues}
}

// pick chooses among things that are equally good.
func (m *maker) pick(n int) int {
	if m.Seed == 0 && !m.stray {
		return 0
	}
	return m.random.IntN(n)
}

func (m *maker) strays() bool { return m.stray && m.random.IntN(2) == 0 }

func (m *maker) value(node any, name string) (any, bool) {
	forms := m.forms(node)
	if n := len(forms); n > 1 && m.stray {
		m.random.Shuffle(n, func(i, j int) { forms[i], forms[j] = forms[j], forms[i] })
	} else if n > 1 && m.Least && forms[n-1].kind == "null" && len(m.within) > 0 {
		return nil, true
	}
	if !m.strays() {
		for _, known := range m.Known.suggest(name) {
			if value, ok := fit(forms, known); ok {
				return value, true
			}
		}
	}
	for _, f := range forms {
		if value, ok := m.build(f, name); ok {
			return value, true
		}
	}
	return nil, false
}

// fit returns a scalar or a free mapping as one of the forms has it, since 42 in a table is text.
func fit(forms []form, value any) (any, bool) {
	spellings := []any{value}
	switch value := value.(type) {
	case object:
		return value, slices.ContainsFunc(forms, func(f form) bool {
			return f.open() && f.admits(value) && len(f.required()) == 0 && len(objectOf(f.words["additionalProperties"])) == 0
		})
	case []any:
		return nil, false
	case json.Number:
		spellings = append(spellings, string(value))
	case string:
		if read := Decode([]byte(strings.ToLower(value))); kindOf(read) == "number" || kindOf(read) == "boolean" {
			spellings = append(spellings, read)
		}
	}
	for _, spelling := range spellings {
		if slices.ContainsFunc(forms, func(f form) bool { return f.admits(spelling) }) {
			return spelling, true
		}
	}
	return nil, false
}

// recurs lets a definition hold itself once.
func recurs(within []string, f form) bool {
	at := slices.Index(within, f.origin)
	return len(within) > deepest || f.origin != "" && at >= 0 && slices.Contains(within[at+1:], f.origin)
}

func (m *maker) build(f form, name string) (any, bool) {
	if m.left--; m.left < 0 || recurs(m.within, f) {
		return nil, false
	}
	if choices := f.choices(); choices != nil {
		if choices = slices.DeleteFunc(slices.Clone(choices), func(c any) bool { return !f.admits(c) }); len(choices) == 0 {
			return nil, false
		}
		return choices[m.pick(len(choices))], true
	}
	m.within = append(m.within, f.origin)
	defer func() { m.within = m.within[:len(m.within)-1] }()
	switch f.kind {
	case "object":
		return m.object(f)
	case "array":
		return m.list(f, name, 1)
	case "null":
		return nil, true
	}
	for _, value := range m.scalars(f, name) {
		if f.admits(value) {
			return value, true
		}
	}
	return nil, false
}

// scalars lists values that may suit a form, best first.
func (m *maker) scalars(f form, name string) (values []any) {
	if !m.strays() {
		values = slices.DeleteFunc(slices.Concat(listOf(f.words["examples"]), []any{f.words["example"], f.words["default"]}),
			func(value any) bool { return value == "" || isAddress(value) })
	}
	switch f.kind {
	case "string":
		return append(values, m.texts(f, name)...)
	case "boolean":
		// What a tool or its caller calls true is mostly what lets things go on.
		halts := slices.ContainsFunc([]string{"error", "fail", "dry"}, func(word string) bool { return strings.Contains(loosely(name), word) })
		return append(values, halts == m.strays())
	}
	target := whole(1 + int64(m.pick(9)))
	if low, _ := f.bound(-1); m.stray {
		if step := f.step(); step != nil {
			target.Mul(target, step)
		}
		if low != nil && m.strays() {
			target = sum(low, target)
		} else if m.strays() {
			target.Neg(target)
		}
	}
	number, _ := f.near(target)
	return append(values, number)
}

func (m *maker) object(f form) (any, bool) {
	fields := object{}
	add := func(name string) bool {
		if _, has := fields[name]; has {
			return true
		}
		value, ok := m.value(f.field(name), name)
		if ok {
			fields[name] = value
		}
		return ok
	}
	for _, name := range f.required() {
		if !add(name) {
			return fields, false
		}
	}
	least, most := f.count("minProperties", 0), f.count("maxProperties", mostValues)
	for _, name := range keys(f.properties()) {
		wanted := m.Full || !m.Least && len(m.Known.Values(name)) > 0
		if len(fields) < most && wanted != m.strays() || len(fields) < least {
			add(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, needed := range listOf(objectOf(f.words["dependentRequired"])[name]) {
			needed, _ := needed.(string)
			add(needed)
		}
	}
	for i := 1; len(fields) < least; i++ {
		if !add("key" + strconv.Itoa(i)) {
			return fields, false
		}
	}
	return fields, true
}

// list has as near to size items as it may.
func (m *maker) list(f form, name string, size int) (any, bool) {
	least := f.count("minItems", 0)
	if m.Least {
		size = 0
	}
	if f.words["contains"] != nil {
		least = max(least, 1)
	}
	items := []any{}
	for len(items) < min(max(size, least, len(listOf(f.words["prefixItems"]))), f.count("maxItems", mostValues)) {
		node := f.item(len(items))
		if contains := f.words["contains"]; contains != nil && len(items) == 0 {
			node = object{"allOf": []any{node, contains}}
		}
		item, ok := m.value(node, name)
		if ok && f.words["uniqueItems"] == true && holds(items, item) {
			item, ok = m.unlike(items, node, name)
		}
		if !ok {
			break
		}
		items = append(items, item)
	}
	return items, len(items) >= least
}

func (m *maker) unlike(taken []any, node any, name string) (any, bool) {
	defer func(stray bool) { m.stray = stray }(m.stray)
	m.stray = true
	for range attempts {
		if value, ok := m.value(node, name); ok && !holds(taken, value) {
			return value, true
		}
	}
	return nil, false
}
