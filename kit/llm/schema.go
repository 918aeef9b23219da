package llm

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFor returns the JSON Schema of T, as a Tool or an Output takes it. A field is required
// unless its json tag says omitempty or omitzero, and its jsonschema tag is its description.
func SchemaFor[T any]() (json.RawMessage, error) {
	schema, err := schemaOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, fmt.Errorf("%v has no JSON Schema: %w", t, err)
	}
	return schema, nil
}
