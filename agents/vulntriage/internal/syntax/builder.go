package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	longestString = 200
	// mostUses bounds memory. A file that has more has a Gap.
	mostUses = 200_000
	mostGaps = 100
)

// value is a Ref whose root may still be a variable, since a variable's values are known only at the end of the file.
type value struct {
	Ref
	// scope is where name is looked up, and nil if the root is not a variable.
	scope *scope
	name  string
}

type pending struct {
	value
	how           How
	owner, offset int
}

// builder collects facts while a language's walker goes through a tree.
type builder struct {
	facts Facts
	text  []byte
	// lines are the offsets at which the second and later lines start.
	lines []int
	top   *scope
	scope *scope
	owner int
	// self is what `this` stands for.
	self []value
	// fields are the attributes of each class's instances, taken as variables.
	fields  map[int]*scope
	uses    []pending
	aliases map[int][]value
	// stars are the modules whose every name is imported.
	stars []string
	// exposedAt is where code was seen that can read any variable, such as eval, or 0.
	exposedAt int
}

func newBuilder(text []byte, t *tree) *builder {
	b := &builder{text: text, top: &scope{function: true}, fields: map[int]*scope{}, aliases: map[int][]value{}}
	b.scope = b.top
	for i, c := range text {
		if c == '\n' {
			b.lines = append(b.lines, i+1)
		}
	}
	b.facts.Defs = []Def{{Holder: Nobody, Place: Place{Line: 1}, EndLine: b.place(len(text)).Line}}
	for _, n := range t.broken {
		b.gap(n.start, n.end, "it does not parse")
	}
	for _, n := range t.tooDeep {
		b.gap(n.start, n.end, fmt.Sprintf("it is nested more than %d deep", deepestNode))
	}
	return b
}

// place takes the offset just past something.
func (b *builder) place(end int) Place {
	line, _ := slices.BinarySearch(b.lines, end)
	return Place{Line: line + 1, Offset: end}
}

func (b *builder) gap(start, end int, why string) {
	b.facts.Gaps = append(b.facts.Gaps, Gap{b.place(min(start+1, end)).Line, b.place(end).Line, why})
}

func (b *builder) source(n *node) string {
	if n == nil {
		return ""
	}
	return string(b.text[n.start:n.end])
}

func (b *builder) variable(name string) []value { return []value{{scope: b.scope, name: name}} }

func local(def int, path ...string) []value {
	return []value{{Ref: Ref{Root: Local, Def: def, Path: path}}}
}

func module(name string) []value { return []value{{Ref: Ref{Root: Module, Module: name}}} }

// step goes on from each value, or from an unknown one if there is none.
func (b *builder) step(from []value, name string) []value {
	if len(from) == 0 {
		return []value{{Ref: Ref{Path: []string{name}}}}
	}
	to := make([]value, 0, len(from))
	for _, v := range from {
		v.Path = extended(v.Path, name)
		to = append(to, v)
	}
	return to
}

// either joins the values of alternatives.
func (b *builder) either(first, second []value, end int) []value {
	all := slices.Concat(first, second)
	if len(all) > mostValues {
		b.use(all[mostValues:], Passed, end)
		return all[:mostValues]
	}
	return all
}

func (b *builder) use(values []value, how How, end int) {
	for _, v := range values {
		if len(b.uses) <= mostUses {
			b.uses = append(b.uses, pending{v, how, b.owner, end})
		}
	}
}

// called records a call whose callee ends at end, and returns its result.
func (b *builder) called(callee []value, end int) []value {
	result := b.step(callee, Call)
	b.use(result, Read, end)
	return result
}

func (b *builder) literal(text string, end int) {
	if text != "" && len(text) <= longestString {
		b.facts.Strings = append(b.facts.Strings, String{b.place(end), text, b.owner})
	}
}

// load records an import, and returns the module if its name is known.
func (b *builder) load(i Import, end int) []value {
	i.Place = b.place(end)
	b.facts.Imports = append(b.facts.Imports, i)
	if i.Dynamic || i.TypeOnly || i.Plugins {
		return nil
	}
	return module(i.Module)
}

func (b *builder) define(name string, kind Kind, holder int, n *node) int {
	b.facts.Defs = append(b.facts.Defs, Def{
		Name: name, Kind: kind, Holder: holder, Place: b.place(min(n.start+1, n.end)), EndLine: b.place(n.end).Line,
	})
	return len(b.facts.Defs) - 1
}

// alias makes values a member of holder.
func (b *builder) alias(name string, holder int, values []value, how How, n *node) {
	if len(values) > 0 {
		b.aliases[b.define(name, Alias, holder, n)] = values
		b.use(values, how, n.end)
	}
}

// field is the variable that stands for an attribute of a class's instances.
func (b *builder) field(class int, name string) value {
	if b.fields[class] == nil {
		b.fields[class] = &scope{fields: true}
	}
	return value{scope: b.fields[class], name: name}
}

// enter opens a scope, and returns the call that restores all as it was.
func (b *builder) enter(s scope) (leave func()) {
	outer, owner, self := b.scope, b.owner, b.self
	s.parent = outer
	b.scope = &s
	return func() { b.scope, b.owner, b.self = outer, owner, self }
}

// unescape decodes the escapes that the languages share. It reports false for any other.
func unescape(text string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	var plain strings.Builder
	for text != "" {
		if len(text) > 1 && text[0] == '\\' && strings.IndexByte("'\"`/.", text[1]) >= 0 {
			text = text[1:]
		}
		if digits, rest, closed := strings.Cut(text[:min(len(text), 10)], "}"); closed && strings.HasPrefix(digits, `\u{`) {
			code, err := strconv.ParseInt(digits[3:], 16, 32)
			if err != nil {
				return plain.String(), false
			}
			plain.WriteRune(rune(code))
			text = text[min(len(text), 10)-len(rest):]
			continue
		}
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			return plain.String(), false
		}
		plain.WriteRune(r)
		text = rest
	}
	return plain.String(), true
}
