package template

import (
	"encoding/json"

	"github.com/offbook-dev/offbook/internal/source"
)

// RenderJSON renders every string in a tree, keys too, and keeps the order of keys.
// A value that is exactly one placeholder keeps the JSON type of its var.
func RenderJSON(n *source.Node, s Scope) (json.RawMessage, error) {
	return appendNode(nil, n, s)
}

func appendNode(out []byte, n *source.Node, s Scope) ([]byte, error) {
	var err error
	switch n.Kind {
	case source.List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendNode(out, item, s); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case source.Map:
		return appendFields(out, n.Fields, s)
	}
	value := n.Value()
	if n.Kind == source.String {
		value, err = Parse(n.Raw).Value(s)
	}
	if err == nil {
		out, err = appendJSON(out, value)
	}
	if err != nil {
		return nil, n.Pos.Errorf("%v", err)
	}
	return out, nil
}

func appendFields(out []byte, fields []source.Field, s Scope) ([]byte, error) {
	out = append(out, '{')
	seen := make(map[string]bool, len(fields))
	for i, field := range fields {
		if i > 0 {
			out = append(out, ',')
		}
		key, err := Parse(field.Key).Render(s)
		if err == nil {
			out, err = appendJSON(out, key)
		}
		if err != nil {
			return nil, field.Pos.Errorf("%v", err)
		}
		if seen[key] {
			return nil, field.Pos.Errorf("two keys of this mapping render as %q", key)
		}
		seen[key] = true
		if out, err = appendNode(append(out, ':'), field.Value, s); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// Value is Render, except that a template of exactly one placeholder keeps the type of its var.
func (t Template) Value(s Scope) (any, error) {
	if name, ok := t.Sole(); ok {
		return s.Value(name)
	}
	return t.Render(s)
}
