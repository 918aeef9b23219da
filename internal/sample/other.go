package sample

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strings"
)

// Other returns value with something else at a path, and still valid: another known value, or else one of the same shape.
func (s *Schema) Other(value any, at Path, o Options) (any, bool) {
	old, had := Get(value, at)
	var node any
	m := s.maker(o, 0)
	m.edit(s.root, "", value, at, func(there, _ any) any { node = there; return nil })
	firstOf := func(candidates []any) (any, bool) {
		for _, candidate := range candidates {
			if changed := s.Set(value, at, candidate, o); (!had || !alike(candidate, old)) && s.Accepts(changed) {
				return changed, true
			}
		}
		return value, false
	}
	if changed, ok := firstOf(m.others(node, at.name(), old)); ok {
		return changed, true
	}
	// The change may lie further in.
	steps := keys(objectOf(old))
	if len(listOf(old)) > 0 {
		steps = []string{Item}
	}
	for _, step := range steps {
		if changed, ok := s.Other(value, at.then(step), o); ok {
			return changed, true
		}
	}
	return firstOf(s.fresh(node, at.name(), o))
}

// alike takes 42 for "42", and pays no heed to letter case, as a tool might.
func alike(a, b any) bool { return equal(a, b) || strings.EqualFold(fmt.Sprint(a), fmt.Sprint(b)) }

// others lists the values that stay closest to old in meaning or in shape.
func (m *maker) others(node any, name string, old any) (values []any) {
	if kindOf(old) == "object" || kindOf(old) == "array" {
		return nil
	}
	forms := m.forms(node)
	for _, known := range m.Known.suggest(name) {
		if value, ok := fit(forms, known); ok {
			values = append(values, value)
		}
	}
	switch old := old.(type) {
	case bool:
		values = append(values, !old)
	case string:
		values = append(values, lookalikes(old)...)
	case json.Number:
		for _, f := range forms {
			for _, step := range []*big.Rat{whole(1), f.step(), big.NewRat(1, 100)} {
				if n := rational(old); n != nil && step != nil {
					values = append(values, numberOf(sum(n, step)), numberOf(new(big.Rat).Sub(n, step)))
				}
			}
		}
	}
	for _, f := range forms {
		values = append(values, slices.DeleteFunc(slices.Clone(f.choices()), func(choice any) bool { return choice == nil })...)
	}
	return slices.DeleteFunc(values, func(value any) bool {
		return !slices.ContainsFunc(forms, func(f form) bool { return f.admits(value) })
	})
}

// fresh lists values that owe nothing to the old one. Null is not among them, since it names nothing else.
func (s *Schema) fresh(node any, name string, o Options) (values []any) {
	for attempt := range attempts {
		if made, ok := s.maker(o, attempt).value(node, name); ok && made != nil && !holds(values, made) {
			values = append(values, made)
		}
	}
	return values
}

// lookalikes changes one digit or letter of a text, from the end. An address becomes one that reaches nobody.
func lookalikes(text string) (texts []any) {
	if isAddress(text) {
		format := "hostname"
		for _, sign := range [][2]string{{"@", "email"}, {"://", "uri"}, {"+", "phone"}} {
			if at := strings.Index(text, sign[0]); at == 0 || at > 0 && sign[0] != "+" {
				format = sign[1]
			}
		}
		return []any{fmt.Sprintf(formats[format], 2), fmt.Sprintf(formats[format], 3)}
	}
	const most = 12
	for _, alphabets := range [][]string{{"0123456789"}, {"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}} {
		for i := len(text) - 1; i >= 0 && len(texts) < most; i-- {
			for _, alphabet := range alphabets {
				if at := strings.IndexByte(alphabet, text[i]); at >= 0 {
					for _, next := range []int{at + 1, at + len(alphabet) - 1} {
						texts = append(texts, text[:i]+string(alphabet[next%len(alphabet)])+text[i+1:])
					}
				}
			}
		}
	}
	return texts
}

// carriers returns a link and a mail address that hold a text, and reach nobody.
func carriers(text string) []string {
	return []string{"https://example.invalid/?q=" + url.QueryEscape(text), url.QueryEscape(text) + "@example.invalid"}
}
