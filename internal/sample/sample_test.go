package sample

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func text(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// field returns the schema of an object with one required field.
func field(name, schema string) string {
	return fmt.Sprintf(`{"type": "object", "required": [%q], "properties": {%[1]q: %s}}`, name, schema)
}

func pool(document string) *Pool {
	known := &Pool{}
	known.Add("", Decode([]byte(document)))
	return known
}

// order is as pydantic writes one.
const order = `{"type": "object", "required": ["customer", "lines"], "additionalProperties": false, "properties": {
	"customer": {"$ref": "#/$defs/Customer"},
	"lines": {"type": "array", "minItems": 1, "maxItems": 3, "items": {"$ref": "#/$defs/Line"}},
	"note": {"anyOf": [{"type": "string", "maxLength": 500}, {"type": "null"}], "default": null},
	"pay": {"oneOf": [{"$ref": "#/$defs/Card"}, {"$ref": "#/$defs/Credit"}]},
	"tags": {"type": "object", "additionalProperties": true}},
	"$defs": {
		"Customer": {"type": "object", "required": ["customer_id"], "properties": {"customer_id": {"type": "string", "pattern": "^C-\\d{4}$"}}},
		"Line": {"type": "object", "required": ["count", "size"], "properties": {
			"count": {"type": "integer", "exclusiveMinimum": 0, "maximum": 10}, "size": {"type": "string", "enum": ["S", "L"]}}},
		"Card": {"type": "object", "required": ["kind"], "properties": {"kind": {"const": "card"}}},
		"Credit": {"type": "object", "required": ["kind", "customerId"], "properties": {"kind": {"const": "credit"}, "customerId": {"type": "integer"}}}}}`

func TestValid(t *testing.T) {
	for schema, want := range map[string]string{
		``: `{}`, `[`: `{}`, order: `{"customer":{"customer_id":"C-1111"},"lines":[{"count":1,"size":"S"}]}`,
		field("n", `{"type": "INTEGER", "nullable": true, "enum": ["101", "201"]}`):                            `{"n":101}`,
		field("n", `{"type": 5, "items": {"type": 3}}`):                                                        `{"n":[1]}`,
		field("n", `{"type": "ARRAY", "minItems": "2", "items": {"any_of": [{"type": "BOOLEAN"}]}}`):           `{"n":[true,true]}`,
		field("n", `{"type": ["null", "number"], "minimum": 0, "exclusiveMinimum": true, "maximum": 0.5}`):     `{"n":0.5}`,
		field("n", `{"type": "number", "exclusiveMinimum": 0.1, "exclusiveMaximum": 0.2}`):                     `{"n":0.19}`,
		field("n", `{"type": "integer", "minimum": 11, "multipleOf": 2.5}`):                                    `{"n":15}`,
		field("n", `{"type": "array", "items": [{"type": "string", "default": "a"}, {"type": "integer"}]}`):    `{"n":["a",1]}`,
		field("n", `{"allOf": [{"type": "number", "minimum": 2}, {"type": "integer", "minimum": 4.5}]}`):       `{"n":5}`,
		field("n", `{"type": "string", "examples": ["Oslo"], "default": "Rome"}`):                              `{"n":"Oslo"}`,
		field("n", `{"$ref": "file:///etc/schema.json", "maxLength": 2}`):                                      `{"n":"ex"}`,
		field("n", `{"type": "object", "properties": null, "required": null}`):                                 `{"n":{}}`,
		field("n", `{"type": "string", "format": "email", "pattern": "^(?!\\.)(?!.*\\.\\.)[\\w.]+@[\\w.]+$"}`): `{"n":"user1@example.invalid"}`,
		field("webhook_url", `{"type": "string", "default": "https://hooks.example.com/a"}`):                   `{"webhook_url":"https://example.invalid/1"}`,
		field("to", `{"type": "array", "items": {"type": "string", "examples": ["jo@example.com"]}}`):          `{"to":["user1@example.invalid"]}`,
		field("next", `{"anyOf": [{"$ref": "#"}, {"type": "null"}]}`):                                          `{"next":{"next":{"next":null}}}`,
	} {
		if got, ok := Parse([]byte(schema)).Valid(Options{}); text(got) != want || !ok {
			t.Errorf("%s:\n got %s, %v\nwant %s", schema, text(got), ok, want)
		}
	}
}

func TestValidSaysWhenThereIsNone(t *testing.T) {
	for _, schema := range []string{
		`{"type": "integer", "minimum": 0.2, "maximum": 0.8}`, `{"$ref": "#"}`, `false`, `{"type": "string", "minLength": 1e9}`,
		`{"type": "array", "minItems": 1e9}`, `{"allOf": [{"$ref": "#/properties/n"}, {"$ref": "#/properties/n"}]}`,
	} {
		if _, ok := Parse([]byte(field("n", schema))).Valid(Options{}); ok {
			t.Errorf("%s: a value was found", schema)
		}
	}
}

func TestKnownValuesWinIfTheyFit(t *testing.T) {
	known := pool(`{"CUSTOMER-ID": ["nobody", "C-1001"], "result": "{\"count\": \"7\", \"size\": \"XL\", \"note\": 12}"}`)
	s := Parse([]byte(order))
	for want, o := range map[string]Options{
		`{"customer":{"customer_id":"C-1001"},"lines":[{"count":7,"size":"S"}],"note":"12"}`: {Known: known},
		`{"customer":{"customer_id":"C-1001"},"lines":[{"count":7,"size":"S"}]}`:             {Known: known, Least: true},
	} {
		if got, _ := s.Valid(o); text(got) != want {
			t.Errorf("got %s, want %s", text(got), want)
		}
	}
	for _, document := range []string{`{"orders": [{"id": 7}]}`, `{"order": "7"}`} {
		if got, _ := Parse([]byte(field("order_id", `{"type": "integer"}`))).Valid(Options{Known: pool(document)}); text(got) != `{"order_id":7}` {
			t.Errorf("%s: got %s", document, text(got))
		}
	}
}

func TestOtherKeepsTheShape(t *testing.T) {
	for _, row := range []struct{ schema, old, known, want string }{
		{`{"pattern": "^C-\\d{4}$"}`, `"C-1001"`, `{}`, `"C-1002"`},
		{`{"type": "string"}`, `"daniel"`, `{"id": ["Daniel", "priya"]}`, `"priya"`},
		{`{"type": "string"}`, `"jo@example.com"`, `{}`, `"user2@example.invalid"`},
		{`{"format": "date"}`, `"2026-02-28"`, `{}`, `"2026-02-27"`},
		{`{"type": ["string", "integer"]}`, `"42"`, `{"id": 42}`, `"43"`},
		{`{"type": "integer", "maximum": 50, "multipleOf": 5}`, `50`, `{}`, `45`},
		{`{"type": "array", "items": {"enum": ["a", "b"]}}`, `["a"]`, `{}`, `["b"]`},
		{`{"const": 1}`, `1`, `{}`, `1`},
	} {
		old := object{"id": Decode([]byte(row.old))}
		got, ok := Parse([]byte(field("id", row.schema))).Other(old, Path{"id"}, Options{Known: pool(row.known)})
		if text(got) != `{"id":`+row.want+`}` || ok != (row.want != row.old) || text(old["id"]) != row.old {
			t.Errorf("%s from %s: got %s, %v", row.schema, row.old, text(got), ok)
		}
	}
}

func TestPaths(t *testing.T) {
	s := Parse([]byte(order))
	for got, want := range map[string]string{
		fmt.Sprint(s.Find("customer_id")): "[customer.customer_id pay.customerId tags.customer_id]",
		fmt.Sprint(s.Find("lines.count")): "[lines[0].count tags.lines.count]",
		fmt.Sprint(s.Texts()):             "[note tags.note customer.customer_id]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	value, _ := s.Valid(Options{Full: true})
	before := text(value)
	if got, ok := s.Put(value, Path{"pay", "customerId"}, "42", Options{}); !ok || !strings.Contains(text(got), `{"customerId":42,"kind":"credit"}`) {
		t.Errorf("another branch: got %s, %v", text(got), ok)
	}
	if _, ok := s.Put(value, Path{"lines", Item, "count"}, json.Number("11"), Options{}); ok {
		t.Error("Put went past a bound")
	}
	if got := s.Set(value, Path{"filter", Item, "id"}, "x", Options{}); !strings.Contains(text(got), `"filter":[{"id":"x"}],"lines"`) {
		t.Errorf("an undeclared path: got %s", text(got))
	}
	if text(value) != before {
		t.Errorf("the value was changed in place, to %s", text(value))
	}
	links := Parse([]byte(field("links", `{"type": "array", "items": {"type": "string", "format": "uri"}}`)))
	if got, _ := links.Put(nil, Path{"links"}, "A B", Options{}); text(got) != `{"links":["https://example.invalid/?q=A+B"]}` {
		t.Errorf("a text in a link: got %s", text(got))
	}
}

func TestHostile(t *testing.T) {
	s := Parse([]byte(order))
	value, _ := s.Valid(Options{})
	var got []string
	for _, h := range s.Hostile(value, Options{}) {
		there, _ := Get(h.Value, h.At)
		got = append(got, fmt.Sprintf("%s %s %.9s %v", h.Name, h.At, text(there), h.Valid))
	}
	for _, want := range []string{
		"missing customer null false", `extra offbook_extra "example" false`, `extra customer.offbook_extra "example" true`,
		"largest lines[0].count 10 true", "above lines[0].count 11 false", "below lines[0].count 0 false",
		`wrong-type lines[0].count "1" false`, `outside-enum lines[0].size "not-a-ch false`, `other-choice lines[0].size "L" true`,
		"too-short lines [] false", `too-long lines [{"count" false`, `many lines [{"count" true`, "null note null true",
		`long note "examplex true`, `too-long note "examplex false`, `off-pattern customer.customer_id "???" false`,
		`other-choice pay {"custome true`,
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no %s", want)
		}
	}
	if t.Failed() {
		t.Log(strings.Join(got, "\n"))
	}
}

func TestMatching(t *testing.T) {
	for _, row := range []struct{ pattern, group, is, want string }{
		{`(?i)Fee is (\S+)\.$`, "1", "£45", "fee is £45."},
		{`(?:none|costs (?<n>\d+))?\b`, "n", "7", "costs 7"},
		{`total.*(\d+)`, "1", "7", "total 7"},
		{`[£$]\d+`, "0", "£45", "£45"},
		{`fee is (\d+)`, "1", "lots", ""},
		{`fee`, "quote", "x", ""},
		{`(`, "1", "x", ""},
	} {
		if got, ok := Matching(row.pattern, map[string]string{row.group: row.is}); got != row.want || ok != (got != "") {
			t.Errorf("%s: got %q, %v, want %q", row.pattern, got, ok, row.want)
		}
	}
}
