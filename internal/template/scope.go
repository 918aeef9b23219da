package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

// Scope holds the values that a case gives to templates.
type Scope struct {
	Input    string
	Expected *string
	// Vars holds string, json.Number, bool, nil, []any and map[string]any.
	Vars map[string]any
	// Builtins are the values that Offbook supplies. A var hides one of the same name.
	Builtins map[string]string
	// Typed are builtins that need not be text. They come before Builtins.
	Typed map[string]any
}

// Has reports whether {{name}} has a value.
func (s Scope) Has(name string) bool {
	_, ok := s.lookup(name)
	return ok
}

// Names lists the names that have a value, in order.
func (s Scope) Names() []string {
	names := []string{"input"}
	if s.Expected != nil {
		names = append(names, "expected")
	}
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(s.Vars)), maps.Keys(s.Builtins))
	slices.Sort(names)
	return slices.Compact(names)
}

// Value returns what {{name}} stands for, with its type.
func (s Scope) Value(name string) (any, error) {
	if value, ok := s.lookup(name); ok {
		return value, nil
	}
	if name == "expected" {
		return nil, errors.New("{{expected}} has no value; give the case an `expected`")
	}
	known := s.Names()
	word, isVar := strings.CutPrefix(name, "vars.")
	if isVar {
		known = slices.Sorted(maps.Keys(s.Vars))
	}
	if dot := strings.LastIndexByte(word, '.'); dot > 0 {
		parent, _ := field(s.Vars, word[:dot])
		if fields, ok := parent.(map[string]any); ok {
			word, known = word[dot+1:], slices.Sorted(maps.Keys(fields))
		}
	}
	return nil, fmt.Errorf("unknown name {{%s}}; %s", name, source.Suggest(word, known))
}

func (s Scope) lookup(name string) (any, bool) {
	switch {
	case name == "input":
		return s.Input, true
	case name == "expected" && s.Expected != nil:
		return *s.Expected, true
	}
	if rest, ok := strings.CutPrefix(name, "vars."); ok {
		if value, ok := field(s.Vars, rest); ok {
			return value, true
		}
	}
	if value, ok := field(s.Vars, name); ok {
		return value, true
	}
	if value, ok := s.Typed[name]; ok {
		return value, true
	}
	value, ok := s.Builtins[name]
	return value, ok
}

// field follows a dotted path into mappings. A key that itself holds the dots comes first.
func field(fields map[string]any, path string) (any, bool) {
	if value, ok := fields[path]; ok {
		return value, true
	}
	head, rest, _ := strings.Cut(path, ".")
	if inner, ok := fields[head].(map[string]any); ok {
		return field(inner, rest)
	}
	return nil, false
}

func (s Scope) text(name string) (string, error) {
	value, err := s.Value(name)
	if err != nil {
		return "", err
	}
	return Text(value)
}

// Text renders a var's value: a list or a mapping as JSON, and null as nothing.
func Text(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case json.Number:
		return string(value), nil
	case bool:
		return strconv.FormatBool(value), nil
	}
	encoded, err := appendJSON(nil, value)
	return string(encoded), err
}

func appendJSON(out []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
