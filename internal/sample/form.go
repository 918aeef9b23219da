package sample

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	mostForms = 64
	// mostSteps bounds the references and branches that are followed for one node.
	mostSteps = 1000
)

// form is one way to meet a schema: of one kind, and with no reference or branch left at its top.
type form struct {
	kind  string
	words object
	// origin is the definition and the branch that it came from, by which recursion is noticed. It may be "".
	origin string
}

// forms lists the ways to meet a node, with null last.
func (s *Schema) forms(node any) (forms []form) {
	steps := mostSteps
	for _, f := range s.expand(node, "", &steps) {
		for _, kind := range kindsOf(f.words) {
			forms = append(forms, form{kind, f.words, f.origin})
		}
	}
	isNull := func(f form) bool { return f.kind == "null" }
	if at := slices.IndexFunc(forms, isNull); at >= 0 {
		null := forms[at]
		forms = append(slices.DeleteFunc(forms, isNull), null)
	}
	return forms
}

func (s *Schema) expand(node any, origin string, steps *int) []form {
	if *steps--; node == false || *steps < 0 {
		return nil
	}
	words := objectOf(node)
	forms := []form{{words: words, origin: origin}}
	if ref, ok := words["$ref"].(string); ok {
		forms = cross(forms, s.expand(resolve(s.root, ref), ref, steps))
	}
	for _, part := range listOf(words["allOf"]) {
		forms = cross(forms, s.expand(part, origin, steps))
	}
	for _, word := range []string{"anyOf", "oneOf"} {
		var branches []form
		for i, branch := range listOf(words[word]) {
			inner := origin
			if inner != "" {
				inner += "/" + strconv.Itoa(i)
			}
			branches = append(branches, s.expand(branch, inner, steps)...)
		}
		if len(listOf(words[word])) > 0 {
			forms = cross(forms, branches)
		}
	}
	return forms
}

func cross(these, those []form) (both []form) {
	for _, a := range these {
		for _, b := range those[:min(len(those), mostForms-len(both))] {
			if b.words = merge(a.words, b.words); b.origin == "" {
				b.origin = a.origin
			}
			both = append(both, b)
		}
	}
	return both
}

// merge returns the words of a schema that asks for what both do.
func merge(a, b object) object {
	both := object{}
	maps.Copy(both, b)
	for word, mine := range a {
		theirs, shared := b[word]
		switch both[word] = mine; {
		case !shared:
		case word == "required":
			both[word] = slices.Concat(listOf(mine), listOf(theirs))
		case word == "items":
			both[word] = object{"allOf": []any{mine, theirs}}
		case word == "properties":
			fields := object{}
			maps.Copy(fields, objectOf(theirs))
			for name, node := range objectOf(mine) {
				if other, ok := fields[name]; ok {
					node = object{"allOf": []any{node, other}}
				}
				fields[name] = node
			}
			both[word] = fields
		case word == "type" || word == "enum":
			both[word] = common(word, listOf(mine), listOf(theirs))
		case slices.Contains(numberWords, word) && rational(mine) != nil && rational(theirs) != nil:
			if larger := rational(theirs).Cmp(rational(mine)) > 0; larger != strings.Contains(strings.ToLower(word), "max") {
				both[word] = theirs
			}
		}
	}
	return both
}

func common(word string, a, b []any) []any {
	kept := []any{}
	for _, item := range slices.Concat(a, b) {
		in := func(list []any) bool {
			return holds(list, item) || word == "type" && item == "integer" && holds(list, "number")
		}
		if in(a) && in(b) && !holds(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// kindsOf returns the types that a schema names, or else those that its other words suggest.
func kindsOf(words object) (found []string) {
	if types, ok := words["type"]; ok {
		for _, name := range listOf(types) {
			if name, ok := name.(string); ok {
				found = append(found, name)
			}
		}
		return found
	}
	if choices := (form{words: words}).choices(); choices != nil {
		for _, choice := range choices {
			if !slices.Contains(found, kindOf(choice)) {
				found = append(found, kindOf(choice))
			}
		}
		return found
	}
	for _, hint := range [][2]string{
		{"properties", "object"}, {"required", "object"}, {"additionalProperties", "object"},
		{"items", "array"}, {"prefixItems", "array"}, {"minimum", "number"}, {"maximum", "number"},
	} {
		if words[hint[0]] != nil {
			return []string{hint[1]}
		}
	}
	return []string{"string", "number", "boolean"}
}

func kindOf(value any) string {
	switch value.(type) {
	case object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	}
	return "null"
}

func (f form) text(word string) string {
	text, _ := f.words[word].(string)
	return text
}

// count returns a bound on a size, or otherwise if there is none.
func (f form) count(word string, otherwise int) int {
	if n := rational(f.words[word]); n != nil {
		count, _ := n.Float64()
		return int(max(0, min(count, math.MaxInt32)))
	}
	return otherwise
}

func (f form) choices() []any {
	if only, ok := f.words["const"]; ok {
		return []any{only}
	}
	return listOf(f.words["enum"])
}

func (f form) properties() object { return objectOf(f.words["properties"]) }

func (f form) required() (names []string) {
	for _, name := range listOf(f.words["required"]) {
		if name, ok := name.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// open reports whether the form is a mapping whose keys are the caller's to choose.
func (f form) open() bool {
	return f.kind == "object" && len(f.properties()) == 0 && f.words["additionalProperties"] != false
}

func (f form) field(name string) any {
	if node, ok := f.properties()[name]; ok {
		return node
	}
	return f.words["additionalProperties"]
}

func (f form) item(i int) any {
	if tuple := listOf(f.words["prefixItems"]); i < len(tuple) {
		return tuple[i]
	}
	return f.words["items"]
}

// admits judges a scalar in full, and a list or a mapping only by its kind.
func (f form) admits(value any) bool {
	if kind := kindOf(value); kind != f.kind && (kind != "number" || f.kind != "integer") {
		return false
	}
	if choices := f.choices(); choices != nil && !holds(choices, value) {
		return false
	}
	switch value := value.(type) {
	case json.Number:
		return f.admitsNumber(rational(value))
	case string:
		length := utf8.RuneCountInString(value)
		return f.count("minLength", 0) <= length && length <= f.count("maxLength", length) &&
			lenient(f.text("pattern")).MatchString(value) && hasFormat(value, f.text("format"))
	}
	return true
}

var formatCheckers sync.Map

func hasFormat(text, format string) bool {
	if format == "" {
		return true
	}
	checker, ok := formatCheckers.Load(format)
	if !ok {
		checker, _ = formatCheckers.LoadOrStore(format, compile(object{"format": format}))
	}
	return checker.(*jsonschema.Schema).Validate(text) == nil
}

func holds(list []any, value any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return equal(item, value) })
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case object:
		b, ok := b.(object)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		if a == b {
			return true
		}
		x, y := rational(a), rational(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	}
	return a == b
}
