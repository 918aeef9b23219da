package check

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my suite #1 é%")
	if err := os.MkdirAll(filepath.Join(dir, "judge"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestJSON(t *testing.T) {
	const order = `json: {schema: {required: [id], additionalProperties: false, properties: {id: {type: integer}, on: {format: date}}}}`
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	runRows(t, nil, []row{
		{"json: true", " {\"a\": [1]}\r\n", Passed, ""},
		{"json: true", "false", Passed, ""},
		{"json: true", "0", Passed, ""},
		{"json: true", "", Failed, "it is empty"},
		{"json: true", `{"a": 1`, Failed, "ends before"},
		{"json: true", `{"a": 1} Done.`, Failed, `unexpected 'D' at character 10`},
		{"json: true", `{"a": 1}}`, Failed, `unexpected '}'`},
		{"json: true", "{\n“a”: 1}", Failed, `unexpected '“' at line 2, column 1`},
		{"json: true", "```json\n{}\n```", Failed, "code fence"},
		{"json: true", "Sure:\n```\n{}\n```", Failed, "code fence"},
		{"json: true", nested(deepestJSON), Passed, ""},
		{"json: true", nested(deepestJSON + 1), Errored, "200 levels"},
		{"json: true", nested(20000), Errored, "200 levels"},
		{"json: {schema: {minimum: 1}}", "1e999999999", Errored, "digits"},
		{"json: {schema: {const: 9007199254740993}}", "9007199254740992", Failed, ""},
		{order, `{"id": 1.0, "on": "2026-01-31"}`, Passed, ""},
		{order, `{"id": "1"}`, Failed, "at /id, got string, want integer"},
		{order, `{"id": 1, "on": "soon"}`, Failed, "at /on"},
		{order, `{"c": 1, "b": 1, "a": 1}`, Failed, "'a', 'b', 'c' not allowed; missing property 'id'"},
		{"json: {schema: {items: {type: string}}}", "[1,2,3,4,5]", Failed, "and 2 more"},
		{"json: {schema: {title: t, x-note: 1, properties: {typo: {const: '{{x}}'}}}}", `{"typo": "{{x}}"}`, Passed, ""},
	})
}

func TestSchemaFiles(t *testing.T) {
	o := Options{Dir: folder(t, map[string]string{
		"order.json": "\ufeff{\r\n\"properties\": {\"id\": {\"$ref\": \"id.yaml\"}}}",
		"id.yaml":    "type: integer",
		"bad.json":   "{\n\"properties\": {\n\"id\": {\"type\": \"int\"}}}",
		"cut.json":   "{\n\"type\":",
	})}
	for _, text := range []string{"json: {schema: order.json}", "json: {schema: {$ref: order.json}}"} {
		for output, want := range map[string]Status{`{"id": 1}`: Passed, `{"id": "1"}`: Failed} {
			if got := mustParse(t, text, o).Run(t.Context(), subject(output, nil)); got.Status != want {
				t.Errorf("%s on %s: %+v", text, output, got)
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	for text, want := range map[string]string{
		"json: {schema: bad.json}":                            "bad.json:3: bad schema: at /properties/id/type",
		"json: {schema: cut.json}":                            "cut.json:2",
		"json: {schema: none.json}":                           "s.yaml:1: the schema cannot be read",
		"json:\n  schema:\n    title: a\n    minimum: x":      "s.yaml:4: bad schema",
		"json:\n  schema:\n    items:\n      rqeuired: [a]":   `s.yaml:4: unknown keyword "rqeuired"`,
		"json: {schema: {$ref: '#/$defs/a'}}":                 "nothing there",
		`json: {schema: '{"type": "object"}'}`:                "without quotes",
		"json: {schema: '" + server.URL + "/s.json'}":         "never fetched",
		"json: {schema: {$ref: '" + server.URL + "/s.json'}}": "never fetched",
		"json: {schema: {$schema: '" + server.URL + "/s'}}":   "never fetched",
	} {
		refuse(t, text, want, o)
	}
}
