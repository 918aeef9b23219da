package llm

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// envelope is the field that holds a value which is no object, since OpenAI takes only objects.
const envelope = "value"

// form is how a Go type is asked for and checked.
type form struct {
	output *Output
	// schema is the type's own, with the bounds that providers refuse, and without the envelope.
	schema  *jsonschema.Schema
	wrapped bool
}

func formOf(t reflect.Type) (*form, error) {
	schema, err := schemaOf(t)
	if err != nil {
		return nil, err
	}
	if kind := soleType(schema); kind != "" { // null is no answer.
		schema.Type, schema.Types = kind, nil
	}
	eachSchema(schema, allowNullIfOptional)
	f := &form{output: &Output{Name: "output", Strict: true}, schema: schema, wrapped: schema.Type != "object"}

	asked := schema.CloneSchemas()
	if f.wrapped {
		asked = &jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{envelope: asked}, PropertyOrder: []string{envelope},
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
	}
	eachSchema(asked, func(s *jsonschema.Schema) {
		if !makePortable(s) {
			f.output.Strict = false
		}
	})
	f.output.Schema, err = json.Marshal(asked)
	return f, err
}

// soleType returns a schema's type, null aside, or "" if it allows several.
func soleType(s *jsonschema.Schema) string {
	if len(s.Types) == 2 {
		return s.Types[1] // The library puts null first.
	}
	return s.Type
}

// allowNullIfOptional gives the model a way to leave a field out, since strict mode makes it write them all.
func allowNullIfOptional(s *jsonschema.Schema) {
	for name, property := range s.Properties {
		if property.Type != "" && !slices.Contains(s.Required, name) {
			property.Type, property.Types = "", []string{"null", property.Type}
			if property.Enum != nil {
				property.Enum = append(slices.Clip(property.Enum), nil)
			}
		}
	}
}

// makePortable rewrites one schema in the terms that OpenAI's strict mode, Anthropic and Gemini all
// take, and reports whether it could.
func makePortable(s *jsonschema.Schema) bool {
	kind := soleType(s)
	if kind == "" {
		return false
	}
	describeBounds(s)
	isStruct := kind == "object" && s.AdditionalProperties.Not != nil
	if isStruct {
		s.Required = slices.Clone(s.PropertyOrder)
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
	}
	// An empty list says as much as null, and Anthropic allows only 16 unions.
	nullable := s.Types != nil && kind != "array"
	s.Type, s.Types = kind, nil
	s.Enum = slices.DeleteFunc(slices.Clone(s.Enum), func(value any) bool { return value == nil })
	if nullable {
		value := *s
		value.Description = ""
		*s = jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{&value, {Type: "null"}}}
	}
	return isStruct || kind != "object"
}

// describeBounds turns bounds into words, as Anthropic refuses the keywords.
func describeBounds(s *jsonschema.Schema) {
	words := []string{s.Description}
	if s.Minimum != nil {
		words = append(words, fmt.Sprintf("(at least %.0f)", *s.Minimum))
	}
	if s.Maximum != nil {
		words = append(words, fmt.Sprintf("(at most %.0f)", *s.Maximum))
	}
	if s.MaxItems != nil {
		words = append(words, fmt.Sprintf("(exactly %d items)", *s.MaxItems))
	}
	s.Description = strings.TrimSpace(strings.Join(words, " "))
	s.Minimum, s.Maximum, s.MinItems, s.MaxItems = nil, nil, nil, nil
}
