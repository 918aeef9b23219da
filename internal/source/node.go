// Package source reads the files that users write into values that know their file and line.
package source

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
)

// Kind is the type of a Node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// Node is a value from YAML, JSON or a table.
type Node struct {
	Kind Kind
	Pos  Pos
	// Raw is a scalar as it was written, so that 1.10 and 007 stay what they are as text.
	// A Number's Raw is always a valid JSON number; other spellings are a String.
	Raw    string
	Items  []*Node
	Fields []Field
}

// Field is an entry of a mapping.
type Field struct {
	Key   string
	Pos   Pos
	Value *Node
}

// Get returns the value at key, or nil.
func (n *Node) Get(key string) *Node {
	for _, field := range n.Fields {
		if field.Key == key {
			return field.Value
		}
	}
	return nil
}

// Only requires a mapping with none but the known keys. In errors it is called what.
func (n *Node) Only(what string, known ...string) error {
	if n.Kind != Map {
		return n.mismatch(what, "a mapping")
	}
	for _, field := range n.Fields {
		if !slices.Contains(known, field.Key) {
			return field.Pos.Errorf("unknown key %q in %s; %s", field.Key, what, Suggest(field.Key, known))
		}
	}
	return nil
}

// Text returns any scalar as the text that it is.
func (n *Node) Text(what string) (string, error) {
	if n.Kind == Null {
		return "", n.Pos.Errorf(`%s must be text, not nothing; put it in quotes if it is empty (""), "null" or starts with #`, what)
	}
	if n.Kind == List || n.Kind == Map {
		return "", n.mismatch(what, "text")
	}
	return n.Raw, nil
}

// List returns the items of a list.
func (n *Node) List(what string) ([]*Node, error) {
	if n.Kind != List {
		return nil, n.mismatch(what, "a list")
	}
	return n.Items, nil
}

// Amount returns a number that is not negative.
func (n *Node) Amount(what string) (float64, error) {
	value, err := strconv.ParseFloat(n.Raw, 64)
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, n.mismatch(what, "a number, 0 or more")
	}
	return value, nil
}

// Real returns any finite number.
func (n *Node) Real(what string) (float64, error) {
	value, err := strconv.ParseFloat(n.Raw, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, n.mismatch(what, "a number")
	}
	return value, nil
}

// Count returns a whole number that is not negative.
func (n *Node) Count(what string) (int, error) {
	value, err := strconv.Atoi(n.Raw)
	if err != nil || value < 0 {
		return 0, n.mismatch(what, "a whole number, 0 or more")
	}
	return value, nil
}

// Flag returns true or false.
func (n *Node) Flag(what string) (bool, error) {
	if n.Kind != Bool {
		return false, n.mismatch(what, "true or false")
	}
	return n.Raw[0] == 't' || n.Raw[0] == 'T', nil
}

// Value returns the node as encoding/json would decode it, with numbers as json.Number.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		flag, _ := n.Flag("")
		return flag
	case Number:
		return json.Number(n.Raw)
	case String:
		return n.Raw
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key] = field.Value.Value()
		}
		return fields
	default:
		return nil
	}
}

func (n *Node) mismatch(what, want string) error {
	found := n.Kind.String()
	if n.Kind != Null && n.Kind != List && n.Kind != Map {
		found = strconv.Quote(n.Raw)
	}
	return n.Pos.Errorf("%s must be %s, not %s", what, want, found)
}
