package sample

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

type failer interface{ Fatalf(string, ...any) }

// judge compiles a schema as it was written, with none of this package's help.
func judge(t failer, raw string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", Decode([]byte(raw))); err != nil {
		t.Fatalf("%s: %v", raw, err)
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatalf("%s: %v", raw, err)
	}
	return schema
}

// requireSound holds each kind of value to the judge. Only a field with a single choice may have no other value.
func requireSound(t failer, s *Schema, judge *jsonschema.Schema, o Options) {
	value, ok := s.Valid(o)
	if again, _ := s.Valid(o); !ok || judge.Validate(value) != nil || text(again) != text(value) {
		t.Fatalf("%s: got %s, %v, and then %s: %v", text(s.root), text(value), ok, text(again), judge.Validate(value))
	}
	for _, p := range s.places() {
		old, has := Get(value, p.at)
		if !has || kindOf(old) == "object" || kindOf(old) == "array" || !p.admits(old) || len(p.choices()) == 1 {
			continue
		}
		other, ok := s.Other(value, p.at, o)
		if now, _ := Get(other, p.at); !ok || equal(now, old) || judge.Validate(other) != nil {
			t.Fatalf("%s: at %s of %s got %s, %v", text(s.root), p.at, text(value), text(other), ok)
		}
	}
}

func drawSchema(t *rapid.T, depth int) object {
	small := func(label string, least, most int) int { return rapid.IntRange(least, most).Draw(t, label) }
	one := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "one") }
	switch small("kind", 0, min(11, 5+depth*6)) {
	case 0:
		least := small("minLength", 0, 12)
		return object{"type": "string", "minLength": least, "maxLength": least + small("room", 1, 9)}
	case 1:
		return object{"type": "string", "format": one("email", "uri", "date", "date-time", "time", "uuid", "ipv4", "ipv6", "hostname", "duration")}
	case 2:
		return object{"type": "string", "pattern": one(`^[A-Z]{2}\d{4}$`, `^(a|b)+c?$`, `\d`, `^\+?[1-9]\d{7,14}$`, `^[^\s@]+@[^\s@]+$`, `^\p{Lu}\w*$`)}
	case 3:
		low := small("low", -1000, 1000)
		return object{"type": one("integer", "number"), "multipleOf": json.Number(one("1", "0.01", "2.5", "7")),
			one("minimum", "exclusiveMinimum"): low, one("maximum", "exclusiveMaximum"): low + small("room", 22, 99)}
	case 4:
		return object{"type": one("boolean", "string", "number", "integer"), "default": nil}
	case 5:
		return object{"enum": []any{"a", 2, "c"}[:small("choices", 1, 3)]}
	case 6:
		return object{"anyOf": []any{drawSchema(t, depth-1), object{"type": "null"}}}
	case 7:
		return object{"type": "array", "items": drawSchema(t, depth-1), "minItems": small("minItems", 0, 3)}
	case 8:
		return object{"$ref": one("#/$defs/Tree", "#/$defs/Sum")}
	case 9:
		return object{"type": "array", "uniqueItems": true, "minItems": small("minItems", 0, 4), "items": object{"type": one("string", "integer")}}
	}
	return drawObject(t, depth-1)
}

func drawObject(t *rapid.T, depth int) object {
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("id email url amount start_date items")), 0, 4, rapid.ID).Draw(t, "names")
	fields := object{}
	for _, name := range names {
		fields[name] = drawSchema(t, depth)
	}
	required := append([]string{}, names[:rapid.IntRange(0, len(names)).Draw(t, "required")]...)
	return object{"type": "object", "properties": fields, "required": required, "additionalProperties": rapid.Bool().Draw(t, "open")}
}

const recursive = `{
	"Tree": {"type": "object", "required": ["children"], "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}},
	"Sum": {"oneOf": [{"type": "object", "required": ["a", "b"], "properties": {"a": {"$ref": "#/$defs/Sum"}, "b": {"$ref": "#/$defs/Sum"}}},
		{"type": "integer"}]}}`

func TestValuesAreAsValidAsTheyClaim(t *testing.T) {
	known := pool(`{"id": ["7", "AB1234"], "amount": 12.5, "email": "jo@example.invalid", "items": {"a": 1}}`)
	rapid.Check(t, func(t *rapid.T) {
		root := drawObject(t, 2)
		root["$defs"] = json.RawMessage(recursive)
		o := Options{Seed: rapid.Uint64().Draw(t, "seed"), Known: rapid.SampledFrom([]*Pool{nil, known}).Draw(t, "known")}
		o.Full = rapid.Bool().Draw(t, "full")
		o.Least = !o.Full && rapid.Bool().Draw(t, "least")
		s, judge := Parse([]byte(text(root))), judge(t, text(root))
		requireSound(t, s, judge, o)
		value, _ := s.Valid(o)
		for _, h := range s.Hostile(value, o) {
			if err := judge.Validate(h.Value); h.Valid != (err == nil) {
				t.Fatalf("%s at %s: %v", h.Name, h.At, err)
			}
		}
	})
}

// schemasIn finds those of tools and of structured answers in a request.
func schemasIn(value any, found map[string]bool) {
	for _, item := range listOf(value) {
		schemasIn(item, found)
	}
	for key, inner := range objectOf(value) {
		names := strings.Fields("parameters input_schema schema parametersJsonSchema parameters_json_schema responseSchema responseJsonSchema")
		if slices.Contains(names, key) && objectOf(inner)["type"] != nil && objectOf(inner)["type"] != "document" { // That is an argument.
			found[text(inner)] = true
		} else {
			schemasIn(inner, found)
		}
	}
}

func TestCorpusSchemas(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder of real traffic")
	}
	files, _ := filepath.Glob(filepath.Join(corpus, "wire", "*", "*.json"))
	found := map[string]bool{}
	for _, file := range files {
		raw, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, exchange := range listOf(objectOf(Decode(raw))["exchanges"]) {
			body, _ := objectOf(objectOf(exchange)["request"])["body"].(string)
			schemasIn(Decode([]byte(body)), found)
		}
	}
	if t.Logf("%d schemas", len(found)); len(found) < 20 {
		t.Fatal("too few schemas were found")
	}
	gemini := regexp.MustCompile(`"type":"[A-Z]+"`)
	for raw := range found {
		standard := strings.NewReplacer(`"required":null`, `"required":[]`, `"properties":null`, `"properties":{}`,
			`"type":1`, `"type":"string"`, `"type":6`, `"type":"object"`).
			Replace(gemini.ReplaceAllStringFunc(raw, strings.ToLower))
		for seed := range uint64(4) {
			requireSound(t, Parse([]byte(raw)), judge(t, standard), Options{Seed: seed, Full: seed%2 == 1})
		}
	}
}
