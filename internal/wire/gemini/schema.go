package gemini

import (
	"encoding/json"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
)

// readSchema returns JSON Schema, from itself or else from Google's older form.
func readSchema(standard, google codec.Value) json.RawMessage {
	if standard.IsSet() || !google.IsObject() {
		return standard.JSON()
	}
	var w codec.Writer
	convertSchema(&w, google)
	return w.JSON()
}

func convertSchema(w *codec.Writer, schema codec.Value) {
	if !schema.IsObject() {
		w.Put(`?`, schema)
		return
	}
	w.Put(`{`)
	for key, value := range schema.Members() {
		switch key = camel(key); key {
		case "type":
			convertType(w, value, schema.Get("nullable").IsTrue())
		case "nullable", "propertyOrdering":
		case "items":
			w.Put(`"items":`)
			convertSchema(w, value)
		case "properties":
			w.Put(`"properties":{`)
			for name, property := range value.Members() {
				w.Put(`?:`, name)
				convertSchema(w, property)
			}
			w.Put(`}`)
		case "anyOf":
			w.Put(`"anyOf":[`)
			for option := range value.Items() {
				convertSchema(w, option)
			}
			w.Put(`]`)
		case "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties":
			w.Put(`?:?`, key, value.AsCount()) // protobuf quotes these
		default:
			w.Put(`?:?`, key, value)
		}
	}
	w.Put(`}`)
}

func convertType(w *codec.Writer, kind codec.Value, nullable bool) {
	name := strings.ToLower(enum(kind, "type_unspecified", "string", "number", "integer", "boolean", "array", "object", "null"))
	switch {
	case kind.IsArray():
		w.Put(`"type":?`, kind)
	case name == "" || name == "type_unspecified":
	case nullable && name != "null":
		w.Put(`"type":[?,"null"]`, name)
	default:
		w.Put(`"type":?`, name)
	}
}

// camel turns a key in snake case into camel case.
func camel(key string) string {
	before, after, found := strings.Cut(key, "_")
	if !found {
		return key
	}
	var name strings.Builder
	name.WriteString(before)
	for word := range strings.SplitSeq(after, "_") {
		if word != "" {
			name.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return name.String()
}
