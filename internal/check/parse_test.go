package check

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/offbook-dev/offbook/internal/source"
)

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	check, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("suite.json", map[string]any{"$defs": map[string]any{"check": check}}); err != nil {
		return nil, err
	}
	return compiler.Compile("suite.json#/$defs/check")
})

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func refuse(t *testing.T, text, want string, o Options) {
	t.Helper()
	_, err := Parse(node(t, text), o)
	if testing.Verbose() {
		t.Log(err)
	}
	if placed, _ := errors.AsType[*source.Error](err); placed == nil || placed.Pos.Line == 0 || !strings.Contains(err.Error(), want) {
		t.Errorf("%s:\n got %v\nwant %s", text, err, want)
	}
}

func TestParserAndSchemaRefuseBadShapes(t *testing.T) {
	for text, want := range map[string]string{
		"hello":                                 "a check is a key and a value",
		"json":                                  "needs a value",
		"{}":                                    "an empty mapping",
		"contanis: a":                           `s.yaml:1: unknown check "contanis"; did you mean "contains"?`,
		"type: contains\nvalue: a":              "a check's name is its key",
		"contains: a\nregex: b":                 `s.yaml:2: "contains" and "regex" are in one item, and an item holds one check; add a dash`,
		"requested:\ntool: a":                   "indent it further",
		"equals:":                               "must be text",
		"equals: {a: 1}":                        "json(output)",
		`contains: ""`:                          "cannot fail",
		"icontains: [a, b]":                     "`all` or `any`",
		`regex: ""`:                             "cannot fail",
		"json: false":                           "not: {json: true}",
		"json: {}":                              "json: true",
		"json: {type: object}":                  `unknown key "type"`,
		"json: {schema: {}, strict: true}":      `unknown key "strict"`,
		"json: {schema: 3}":                     "must be a mapping",
		`expr: ""`:                              "empty",
		"expr: [a]":                             "in quotes",
		"exec: python3 check.py":                "must be a list",
		"exec: []":                              "must be a list",
		"exec: [a, [b]]":                        "must be text",
		"not: [{equals: a}, {equals: b}]":       "not: {any:",
		"not: {equals: a, contains: b}":         "not: {any:",
		"not:\n  equal: a":                      `s.yaml:2: unknown check "equal"`,
		"any: []":                               "empty",
		"all: []":                               "empty",
		"all: {equals: a}":                      "must be a list",
		"requested:":                            "name of a tool",
		"requested: [a, b]":                     "one tool",
		"requested: {args: {a: 1}}":             "name of a tool",
		"requested: {tool: a, arg: {}}":         `did you mean "args"?`,
		"requested: {tool: a, args: b}":         "must be a mapping",
		"requested: {tool: a, times: -1}":       "whole number",
		"requested: {tool: a, times: {}}":       "cannot fail",
		"requested: {tool: a, times: {mx: 1}}":  `did you mean "max"?`,
		"requested: {tool: a, times: {min: x}}": "whole number",
		"budget: {}":                            "cannot fail",
		"budget:":                               "cannot fail",
		"budget: {token: 1}":                    `did you mean "tokens"?`,
		"budget: {tokens: 1.5}":                 "whole number",
		"budget: {cost_usd: $1}":                "must be a number",
	} {
		refuse(t, text, want, Options{})
		if editorSchema(t).Validate(node(t, text).Value()) == nil {
			t.Errorf("%s: the schema accepts what the parser refuses", text)
		}
	}
}

func TestParserRefusesBadContent(t *testing.T) {
	for text, want := range map[string]string{
		`regex: "("`:                                    "missing closing )",
		`regex: "({{plan}}"`:                            "missing closing ): `({{plan}}`",
		`regex: "a(?!b)"`:                               "no lookaround",
		`regex: ".*"`:                                   "cannot fail",
		`regex: "(?i)(yes|no|)"`:                        "cannot fail",
		`expr: size(output`:                             "bad expr at column",
		`expr: otuput == "a"`:                           `did you mean "output"?`,
		`expr: output == plan`:                          "write vars.plan",
		`expr: output == "a" or input == ""`:            "CEL writes ||",
		`expr: len(output) > 1`:                         `did you mean "size"?`,
		`expr: output.startswith("a")`:                  `did you mean "startsWith"?`,
		`expr: output == 3`:                             "no matching overload",
		`expr: size(output)`:                            "must be true or false",
		`expr: 1 < 2`:                                   "tests nothing",
		`expr: output.matches("(")`:                     "bad expr",
		`expr: 'bytes(output) == b"{{n}}"'`:             "bytes literal",
		`exec: ["", a]`:                                 "must name a program",
		`requested: {tool: a, times: {min: 2, max: 1}}`: "above its max",
		`requested: {tool: a, times: {min: 0}}`:         "cannot fail",
		`requested: {tool: a, args: {"{{n}}": 1}}`:      "cannot hold a placeholder",
		strings.Repeat("{not: ", 32) + "{equals: a}" + strings.Repeat("}", 32): "nested more than 32",
	} {
		refuse(t, text, want, Options{})
	}
}

func TestSchemaDescribesEveryCheckAndLimit(t *testing.T) {
	checks := editorSchema(t).Properties
	for _, name := range Names() {
		if checks[name] == nil || checks[name].Description == "" {
			t.Errorf("the schema does not describe %s", name)
		}
	}
	limits := maps.Clone(checks["budget"].Properties)
	for _, meter := range meters {
		if limits[meter.name] == nil {
			t.Errorf("the schema lacks the limit %s", meter.name)
		}
		delete(limits, meter.name)
	}
	if delete(limits, "role"); len(limits) > 0 {
		t.Errorf("the schema has limits that the parser lacks: %v", limits)
	}
}

func TestManualHasAWorkingExampleOfEveryCheck(t *testing.T) {
	var manual []byte
	for _, page := range []string{"checks.md", "invariants.md", "judge.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	dir := folder(t, map[string]string{"order.schema.json": "{}", "judge/scoring_rubric.md": "## Correctness\n## Clarity"})
	missing := Names()
	for _, block := range regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllSubmatch(manual, -1) {
		for _, item := range node(t, string(block[1])).Items {
			c, err := Parse(item, Options{Dir: dir})
			if err != nil {
				t.Fatal(err)
			}
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == c.Name() })
		}
	}
	if len(missing) > 0 {
		t.Errorf("the manual has no example of %v", missing)
	}
}
