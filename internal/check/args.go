package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// cell is the value of a placeholder that stands alone. Every cell of a table is text,
// so the text 5 here also matches the number 5, and the reverse.
type cell struct{ value any }

const argsSchema = `{"description": "Arguments that the call must have. It may have others.",
	"type": ["object", "string"], "pattern": "^[{][{].+[}][}]$"}`

// args reads a setting that picks calls by their arguments. A nil node gives nil, which picks all.
func (p parser) args(n *source.Node) (any, error) {
	if n == nil {
		return nil, nil
	}
	if _, alone := p.template(n.Raw).Sole(); n.Kind != source.Map && !alone {
		return nil, n.Pos.Errorf("args must be a mapping of names to values, not %s", n.Kind)
	}
	return p.pattern(n, 0)
}

func (s *Subject) expectedArgs(pattern any) (any, error) {
	args, err := fill(pattern, s.Scope)
	whole, ok := args.(cell)
	if err != nil || !ok {
		return args, err
	}
	args = whole.value
	if text, ok := args.(string); ok {
		args, err = decodeJSON(text)
	}
	if _, ok := args.(map[string]any); !ok || err != nil {
		return nil, fmt.Errorf("args must be a mapping, and %s is %s", pattern, s.brief(s.showJSON(whole)))
	}
	return args, nil
}

// pattern reads the arguments that a check expects. Its strings that hold placeholders are
// template.Template, until fill gives them the values of a case.
func (p parser) pattern(n *source.Node, depth int) (any, error) {
	if depth > deepestJSON {
		return nil, n.Pos.Errorf("args is nested more than %d deep", deepestJSON)
	}
	var err error
	switch n.Kind {
	case source.String:
		if text := p.template(n.Raw); !text.Fixed() {
			return text, nil
		}
	case source.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			if items[i], err = p.pattern(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	case source.Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			if !p.template(field.Key).Fixed() {
				return nil, field.Pos.Errorf("the name of an argument cannot hold a placeholder; use `expr` for that")
			}
			if fields[field.Key], err = p.pattern(field.Value, depth+1); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return n.Value(), nil
}

func fill(pattern any, scope template.Scope) (filled any, err error) {
	switch pattern := pattern.(type) {
	case template.Template:
		value, err := pattern.Value(scope)
		if _, alone := pattern.Sole(); alone {
			value = cell{value}
		}
		return value, err
	case []any:
		items := make([]any, len(pattern))
		for i, item := range pattern {
			if items[i], err = fill(item, scope); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := make(map[string]any, len(pattern))
		for _, key := range slices.Sorted(maps.Keys(pattern)) {
			if fields[key], err = fill(pattern[key], scope); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return pattern, nil
}

// mismatch is the first place where arguments are not as expected.
type mismatch struct {
	path      string
	want, got any
	missing   bool
}

// subset returns nil if got holds want. A mapping may have further keys, at any depth.
// A list must have the same items in the same order.
func subset(want, got any) *mismatch {
	switch want := want.(type) {
	case cell:
		if spelledAlike(want.value, got) || spelledAlike(got, want.value) {
			return nil
		}
		return subset(want.value, got)
	case map[string]any:
		if fields, ok := got.(map[string]any); ok {
			return subsetOfFields(want, fields)
		}
	case []any:
		if items, ok := got.([]any); ok && len(items) == len(want) {
			for i := range want {
				if m := subset(want[i], items[i]); m != nil {
					m.path = "[" + strconv.Itoa(i) + "]" + m.path
					return m
				}
			}
			return nil
		}
	case json.Number:
		if number, ok := got.(json.Number); ok && sameNumber(string(number), string(want)) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return &mismatch{want: want, got: got}
}

func subsetOfFields(want, got map[string]any) *mismatch {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		value, ok := got[key]
		if !ok {
			return &mismatch{path: "." + key, missing: true}
		}
		if m := subset(want[key], value); m != nil {
			m.path = "." + key + m.path
			return m
		}
	}
	return nil
}

// spelledAlike reports whether text is a string that spells value, which is not one.
func spelledAlike(text, value any) bool {
	spelling, ok := text.(string)
	if _, isText := value.(string); !ok || isText {
		return false
	}
	if flag, ok := value.(bool); ok {
		return fold(spelling) == strconv.FormatBool(flag) // spreadsheets write TRUE
	}
	decoded, err := decodeJSON(spelling)
	return err == nil && subset(decoded, value) == nil
}

func (m *mismatch) describe(s *Subject) string {
	if m.missing {
		return "args" + m.path + " is missing"
	}
	return fmt.Sprintf("args%s is %s, not %s", m.path, s.brief(s.showJSON(m.got)), s.brief(s.showJSON(m.want)))
}
