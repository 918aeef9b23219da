package llm

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFor returns the JSON Schema of T, as a Tool takes it. A field is required unless its json
// tag says omitempty or omitzero, and its jsonschema tag is its description. A string type with a
// method Enum() []string allows only those values. A type that holds itself has no schema.
func SchemaFor[T any]() (json.RawMessage, error) {
	schema, err := schemaOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	found := ownForms{schemas: map[reflect.Type]*jsonschema.Schema{}, seen: map[reflect.Type]bool{}}
	if err := found.search(t); err != nil {
		return nil, fmt.Errorf("%v has no JSON Schema: %w", t, err)
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: found.schemas})
	if err != nil {
		return nil, fmt.Errorf("%v has no JSON Schema: %w", t, err)
	}
	eachSchema(schema, func(s *jsonschema.Schema) {
		if s.Enum != nil && slices.Contains(s.Types, "null") {
			s.Enum = append(slices.Clip(s.Enum), nil)
		}
	})
	return schema, nil
}

// eachSchema visits the schemas of a Go type's values, each after those inside it.
func eachSchema(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil || s.Not != nil { // Not stands only in the schema that forbids further fields.
		return
	}
	for _, property := range s.Properties {
		eachSchema(property, visit)
	}
	eachSchema(s.Items, visit)
	eachSchema(s.AdditionalProperties, visit)
	visit(s)
}

// ownForms finds the types whose JSON is not what their Go kind suggests.
type ownForms struct {
	schemas map[reflect.Type]*jsonschema.Schema
	seen    map[reflect.Type]bool
}

func (f ownForms) search(t reflect.Type) error {
	if f.seen[t] {
		return nil
	}
	f.seen[t] = true
	if schema := ownForm(t); schema != nil {
		f.schemas[t] = schema
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return f.search(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if err := f.searchField(field); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchField refuses the two kinds of field that the schema library and encoding/json read differently.
func (f ownForms) searchField(field reflect.StructField) error {
	tag := strings.Split(field.Tag.Get("json"), ",")
	switch {
	case field.Anonymous && (tag[0] != "" || !isStruct(field.Type) && field.IsExported()):
		return fmt.Errorf("only a struct with no json name may be embedded; give %s a field name", field.Name)
	case field.Tag.Get("json") == "-", !field.IsExported() && !field.Anonymous:
		return nil
	case slices.Contains(tag[1:], "string"):
		return fmt.Errorf(`the field %s has the json option "string"; remove it`, field.Name)
	}
	return f.search(field.Type)
}

func isStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

func ownForm(t reflect.Type) *jsonschema.Schema {
	value := reflect.New(t).Interface()
	if enum, ok := value.(interface{ Enum() []string }); ok && t.Kind() == reflect.String {
		schema := &jsonschema.Schema{Type: "string", Enum: []any{}}
		for _, name := range enum.Enum() {
			schema.Enum = append(schema.Enum, name)
		}
		return schema
	}
	switch value.(type) {
	case *time.Time:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case *json.Number:
		return &jsonschema.Schema{Type: "number"}
	case *json.RawMessage:
		return &jsonschema.Schema{Types: []string{"null", "boolean", "number", "string", "array", "object"}}
	case encoding.TextUnmarshaler:
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}
