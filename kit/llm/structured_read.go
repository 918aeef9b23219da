package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxReasons keeps the correction short when a long list is wrong throughout.
const maxReasons = 10

// read puts a reply's value into target, or says why it cannot in words for the model.
func (f *form) read(text string, target any) error {
	text = unfenced(text)
	var value, exact any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if reasons := explain(nil, f.schema, f.unwrap(value), "$"); reasons != nil {
		return errors.Join(reasons...)
	}
	// The text itself is not decoded into target, since a key written twice would bring in a value
	// that was never checked. This second reading keeps the digits that a float64 would lose.
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&exact); err != nil {
		return err
	}
	checked, err := json.Marshal(f.unwrap(exact))
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, target)
}

// unwrap takes a value out of its envelope. A host that does not enforce schemas may have sent it bare.
func (f *form) unwrap(value any) any {
	object, _ := value.(map[string]any)
	if inner, ok := object[envelope]; ok && f.wrapped && len(object) == 1 {
		return inner
	}
	return value
}

// unfenced returns what stands in a Markdown code fence, if the text has one and is not JSON itself.
func unfenced(text string) string {
	const fence = "```"
	_, rest, opened := strings.Cut(text, fence)
	end := strings.LastIndex(rest, fence)
	if !opened || end == -1 || json.Valid([]byte(text)) {
		return text
	}
	inside := strings.TrimSpace(strings.Trim(rest[:end], "`"))
	for _, language := range []string{"json", "JSON"} {
		inside = strings.TrimPrefix(inside, language)
	}
	return inside
}

// explain adds the ways in which a value breaks a schema. The library names only one, chosen at
// random, and a correction that varies could not be replayed.
func explain(reasons []error, schema *jsonschema.Schema, value any, path string) []error {
	if schema == nil || len(reasons) == maxReasons || validate(schema, value) == nil {
		return reasons
	}
	if schema.Not != nil {
		return append(reasons, fmt.Errorf("%.200s: there is no such field", path))
	}
	shallow := *schema
	shallow.Properties, shallow.PropertyOrder, shallow.AdditionalProperties, shallow.Items = nil, nil, nil, nil
	if err := validate(&shallow, value); err != nil {
		reasons = append(reasons, fmt.Errorf("%.200s: %.300s", path, strings.TrimPrefix(err.Error(), "validating root: ")))
	}
	object, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property, declared := schema.Properties[name]
		if !declared {
			property = schema.AdditionalProperties
		}
		reasons = explain(reasons, property, object[name], fmt.Sprintf("%s.%s", path, name))
	}
	items, _ := value.([]any)
	for i, item := range items {
		reasons = explain(reasons, schema.Items, item, fmt.Sprintf("%s[%d]", path, i))
	}
	return reasons
}

func validate(schema *jsonschema.Schema, value any) error {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}
