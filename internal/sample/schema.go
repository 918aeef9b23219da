// Package sample makes values for a JSON Schema: valid ones, other ones and hostile ones.
//
// A value is decoded JSON, with numbers as json.Number. No function changes a value that it is given,
// and the same arguments always give the same result.
package sample

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type object = map[string]any

// Schema is a JSON Schema of any draft, or Gemini's kind. It is safe for concurrent use.
type Schema struct {
	root object
	// validator gives nil for a schema that breaks the rules of JSON Schema.
	validator func() *jsonschema.Schema
}

// Decode returns the value of a JSON text, or nil if it is not one.
func Decode(raw []byte) (value any) {
	if !json.Valid(raw) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // It is valid.
	return value
}

// Parse reads a schema. With none it stands for any object, and what it cannot read limits nothing.
func Parse(raw []byte) *Schema {
	root, _ := Decode(raw).(object)
	if len(root) == 0 {
		root = object{"type": "object"}
	}
	standardize(root, root)
	return &Schema{root, sync.OnceValue(func() *jsonschema.Schema { return compile(root) })}
}

// Accepts reports whether a value is valid, formats included.
func (s *Schema) Accepts(value any) bool {
	if validator := s.validator(); validator != nil {
		return validator.Validate(value) == nil
	}
	return slices.ContainsFunc(s.forms(s.root), func(f form) bool { return f.admits(value) })
}

func compile(root object) *jsonschema.Schema {
	const address = "sample:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // An agent's schema may not have a file read.
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) { return lenient(pattern), nil })
	compiler.AssertFormat()
	if compiler.AddResource(address, root) != nil {
		return nil
	}
	compiled, _ := compiler.Compile(address)
	return compiled
}

var (
	// respelt holds the names that Gemini's SDKs use.
	respelt = map[string]string{
		"any_of": "anyOf", "additional_properties": "additionalProperties", "min_items": "minItems", "max_items": "maxItems",
		"min_length": "minLength", "max_length": "maxLength", "min_properties": "minProperties", "max_properties": "maxProperties",
		"ref": "$ref",
	}
	numberWords = strings.Fields(`minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minLength maxLength minItems maxItems minProperties maxProperties`)
	schemaWords = strings.Fields(`items prefixItems contains additionalProperties propertyNames allOf anyOf oneOf not if then else`)
	namedWords  = strings.Fields(`properties patternProperties dependentSchemas $defs definitions defs`)
	// kinds are in the order of Gemini's numbers for them, which start at 1.
	kinds = strings.Fields(`string number integer boolean array object null`)
)

// standardize rewrites a schema in place as one of draft 2020-12.
func standardize(node any, root object) {
	for _, item := range listOf(node) {
		standardize(item, root)
	}
	words, ok := node.(object)
	if !ok {
		return
	}
	maps.DeleteFunc(words, func(word string, value any) bool {
		return value == nil && word != "const" || word == "$schema" || word == "$id" || word == "required" && listOf(value) == nil
	})
	for old, word := range respelt {
		if value, ok := words[old]; ok {
			words[word] = value
		}
	}
	if ref, _ := words["$ref"].(string); resolve(root, ref) == nil {
		delete(words, "$ref")
	}
	if tuple := listOf(words["items"]); tuple != nil {
		if words["prefixItems"], words["items"] = tuple, words["additionalItems"]; words["items"] == nil {
			delete(words, "items")
		}
	}
	standardizeBounds(words)
	standardizeType(words)
	for _, word := range schemaWords {
		standardize(words[word], root)
	}
	for _, word := range namedWords {
		for _, inner := range objectOf(words[word]) {
			standardize(inner, root)
		}
	}
}

func standardizeBounds(words object) {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if words[exclusive] == true {
			words[exclusive] = words[bound]
		}
	}
	for _, word := range numberWords {
		if text, ok := words[word].(string); ok { // Gemini writes a count as text.
			words[word] = Decode([]byte(text))
		}
		if n := rational(words[word]); n == nil || word == "multipleOf" && n.Sign() <= 0 {
			delete(words, word)
		}
	}
}

func standardizeType(words object) {
	var types []any
	if number, ok := words["type"].(json.Number); ok {
		if n, err := strconv.Atoi(string(number)); err == nil && 1 <= n && n <= len(kinds) {
			words["type"] = strings.ToUpper(kinds[n-1])
		}
	}
	for _, name := range append(listOf(words["type"]), words["type"]) {
		if name, _ := name.(string); slices.Contains(kinds, strings.ToLower(name)) {
			types = append(types, strings.ToLower(name))
		}
	}
	if words["type"] == "INTEGER" || words["type"] == "NUMBER" { // Gemini's choices are all text.
		for i, choice := range listOf(words["enum"]) {
			if text, ok := choice.(string); ok && rational(Decode([]byte(text))) != nil {
				listOf(words["enum"])[i] = json.Number(text)
			}
		}
	}
	if words["nullable"] == true {
		if types != nil && !slices.Contains(types, "null") {
			types = append(types, "null")
		}
		for word, null := range (object{"enum": nil, "anyOf": object{"type": "null"}}) {
			if list := listOf(words[word]); list != nil && !slices.Contains(list, nil) {
				words[word] = append(list, null)
			}
		}
	}
	if words["type"] = types; types == nil {
		delete(words, "type")
	}
}

// resolve follows a $ref within the schema, or returns nil.
func resolve(root object, ref string) (node any) {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	node = root
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(listOf(node)) {
			node = listOf(node)[i]
		} else {
			node = objectOf(node)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return node
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func objectOf(value any) object {
	fields, _ := value.(object)
	return fields
}

func keys(fields object) []string { return slices.Sorted(maps.Keys(fields)) }
