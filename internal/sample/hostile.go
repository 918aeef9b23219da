package sample

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Hostile is a whole value that is extreme, or that breaks its schema, in one place.
type Hostile struct {
	// Name says how, such as "largest" or "missing".
	Name  string
	At    Path
	Value any
	Valid bool
}

const (
	mostHostile = 200
	// What stands for no limit.
	hugeNumber = 1_000_000_000
	longText   = 10_000
	manyItems  = 100
	extraField = "offbook_extra"
)

// twist is what to put in one place, and whether that is meant to be valid.
type twist struct {
	name  string
	to    any
	valid bool
}

// Hostile changes a valid value in each way that its schema suggests. One of each name comes first.
func (s *Schema) Hostile(value any, o Options) []Hostile {
	var all []Hostile
	for _, p := range s.places() {
		if len(all) >= 2*mostHostile {
			break
		}
		old, _ := Get(value, p.at)
		var branch []twist
		if !s.describes(p.form, old) {
			if old, _ = s.maker(o, 0).build(p.form, p.at.name()); p.kind == "object" {
				branch = []twist{{"other-choice", old, true}}
			}
		}
		for _, t := range append(branch, s.maker(o, 0).twists(p, old)...) {
			at := p.at
			if field, ok := t.to.(fieldChange); ok {
				at, t.to = at.then(field.name), field.fields
			}
			changed := s.Set(value, p.at, t.to, o)
			if s.Accepts(changed) == t.valid && !equal(changed, value) &&
				!slices.ContainsFunc(all, func(h Hostile) bool { return slices.Equal(h.At, at) && equal(h.Value, changed) }) {
				all = append(all, Hostile{t.name, at, changed, t.valid})
			}
		}
	}
	return variedFirst(all)
}

func variedFirst(all []Hostile) []Hostile {
	var rounds [][]Hostile
	seen := map[string]int{}
	for _, h := range all {
		kind := fmt.Sprint(h.Name, h.Valid)
		if seen[kind] == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[seen[kind]] = append(rounds[seen[kind]], h)
		seen[kind]++
	}
	return slices.Concat(rounds...)[:min(len(all), mostHostile)]
}

// fieldChange is a mapping in which one field was added or removed.
type fieldChange struct {
	name   string
	fields object
}

func (m *maker) twists(p place, old any) (twists []twist) {
	switch {
	case p.kind == "null":
		return []twist{{"null", nil, true}}
	case p.choices() != nil:
		twists = choiceTwists(p.form, old)
	case p.kind == "object":
		twists = objectTwists(p.form, objectOf(old))
	case p.kind == "array":
		twists = m.listTwists(p, listOf(old))
	case p.kind == "string":
		twists = textTwists(p.form, old)
	case p.kind == "boolean":
		twists = []twist{{"other-choice", old != true, true}}
	default:
		twists = numberTwists(p.form)
	}
	if len(p.at) == 0 { // No provider lets a model send other than an object.
		return twists
	}
	// Each still says what old did, so that code which coerces it goes on.
	spelt, _ := json.Marshal(old)
	var wrong any = string(spelt)
	if p.kind == "string" {
		wrong = []any{old}
	}
	return append(twists, twist{"wrong-type", wrong, false}, twist{"null", nil, false})
}

func choiceTwists(f form, old any) (twists []twist) {
	const most = 8
	for _, choice := range f.choices()[:min(len(f.choices()), most)] {
		twists = append(twists, twist{"other-choice", choice, true})
	}
	var outside any = "not-a-choice"
	if kindOf(old) == "number" {
		outside = numberOf(whole(hugeNumber))
	}
	return append(twists, twist{"outside-enum", outside, false})
}

func objectTwists(f form, old object) (twists []twist) {
	for _, name := range f.required() {
		fields := maps.Clone(old)
		delete(fields, name)
		twists = append(twists, twist{"missing", fieldChange{name, fields}, false})
	}
	fields := object{extraField: "example"}
	maps.Copy(fields, old)
	// Many schemas leave out additionalProperties, so a field that is not declared is worth a try even where it is valid.
	extra := fieldChange{extraField, fields}
	return append(twists, twist{"extra", extra, false}, twist{"extra", extra, true})
}

func (m *maker) listTwists(p place, old []any) []twist {
	twists := []twist{{"empty", []any{}, true}}
	least, most := p.count("minItems", 0), p.count("maxItems", mostValues)
	if least > 0 && least <= len(old) {
		twists = append(twists, twist{"too-short", old[:least-1], false})
	}
	m.Least = false
	many, _ := m.list(p.form, p.at.name(), manyItems)
	if items := listOf(many); len(items) > 1 {
		twists = append(twists, twist{"many", items, true})
	}
	if items := listOf(many); len(items) > 0 && len(items) == most {
		twists = append(twists, twist{"too-long", append(slices.Clip(items), items[0]), false})
	}
	return twists
}

func textTwists(f form, old any) []twist {
	text, _ := old.(string)
	least, most := f.count("minLength", 0), f.count("maxLength", longestText)
	twists := []twist{{"empty", "", true}, {"long", padded(text, min(most, longText)), true}}
	if letters := []rune(text); least > 0 && least <= len(letters) {
		twists = append(twists, twist{"too-short", string(letters[:least-1]), false})
	}
	if most < longestText {
		twists = append(twists, twist{"too-long", padded(text, most+1), false})
	}
	if cmp.Or(f.text("pattern"), f.text("format")) != "" && least <= longestText {
		twists = append(twists, twist{"off-pattern", strings.Repeat("?", max(least, min(most, 3))), false})
	}
	return twists
}

func numberTwists(f form) (twists []twist) {
	for _, side := range []struct {
		sign            int
		within, outside string
	}{{1, "largest", "above"}, {-1, "smallest", "below"}} {
		edge, exclusive := f.bound(side.sign)
		switch {
		case edge == nil:
			edge = whole(int64(side.sign) * hugeNumber)
		case exclusive:
			twists = append(twists, twist{side.outside, numberOf(edge), false})
		default:
			twists = append(twists, twist{side.outside, numberOf(sum(edge, whole(int64(side.sign)))), false})
		}
		if n, ok := f.near(edge); ok {
			twists = append(twists, twist{side.within, n, true})
		}
	}
	if n, ok := f.near(whole(-1)); ok && rational(n).Sign() < 0 {
		twists = append(twists, twist{"negative", n, true})
	}
	return append(twists, twist{"zero", json.Number("0"), true})
}
