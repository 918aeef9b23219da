package template

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/source"
)

var scope = Scope{
	Input: "hi", Expected: new("yes"),
	Builtins: map[string]string{"case": "first", "plan": "hidden"},
	Vars: map[string]any{
		"plan": "gold", "input": "var", "n": json.Number("1.10"), "on": false, "none": nil,
		"list": []any{"<a>", json.Number("2")}, "user": map[string]any{"name": "Ann"}, "a.b": "dotted",
		"First name": "Bo", "名前": "花", "नाम": "राम", "odd": `{{plan}} {# $(id) "\`,
	},
}

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "",
		"{{input}}/{{ expected }}":      "hi/yes",
		"{{vars.input}} {{vars.plan}}":  "var gold",
		"{{plan}} {{case}}":             "gold first",
		"{{n}} {{on}} [{{none}}]":       "1.10 false []",
		"{{list}} {{user}}":             `["<a>",2] {"name":"Ann"}`,
		"{{user.name}} {{a.b}}":         "Ann dotted",
		"{{ First name }}{{名前}}{{नाम}}": "Bo花राम",
		"<{{odd}}>":                     `<{{plan}} {# $(id) "\>`,
		`{"a":{"b":{{n}}}}`:             `{"a":{"b":1.10}}`,
		`{"a":{"b":1}}`:                 `{"a":{"b":1}}`,
		"{{{plan}}}":                    "{gold}",
		"{{{{x}}}} {{plan}}":            "{{x}} gold",
		`C:\{{plan}}`:                   `C:\gold`,
		"{{}} {{...}} {{a|b}} {{plan":   "{{}} {{...}} {{a|b}} {{plan",
	} {
		if got, err := Parse(text).Render(scope); got != want || err != nil {
			t.Errorf("%s renders %q, %v; want %q", text, got, err, want)
		}
		if got, err := Literal(text).Render(scope); got != text || err != nil {
			t.Errorf("the literal %s renders %q, %v", text, got, err)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	bare := Scope{Vars: scope.Vars, Builtins: scope.Builtins}
	for text, want := range map[string]string{
		"a {{paln}}":     `unknown name {{paln}}; did you mean "plan"?`,
		"{{vars.paln}}":  `did you mean "plan"?`,
		"{{first name}}": `did you mean "First name"?`,
		"{{user.nmae}}":  `did you mean "name"?`,
		"{{vars.case}}":  "unknown name",
		"{{expected}}":   "give the case an `expected`",
	} {
		parsed := Parse(text)
		_, err := parsed.Render(bare)
		for _, err := range []error{err, parsed.Validate(bare)} {
			if err == nil || !strings.Contains(err.Error(), want) || bare.Has(parsed.Names()[0]) {
				t.Errorf("%s: got %v, want %s", text, err, want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	if got := Parse("{{b}} {{{{c}}}} {{ vars.a }} {{b}}").Names(); !slices.Equal(got, []string{"b", "vars.a"}) {
		t.Errorf("the template's names are %q", got)
	}
	s := Scope{Vars: map[string]any{"z": 1, "a": 1}, Builtins: map[string]string{"a": "", "b": ""}}
	if got := s.Names(); !slices.Equal(got, []string{"a", "b", "input", "z"}) {
		t.Errorf("the scope's names are %q", got)
	}
}

func TestRenderJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{z: "{{n}}", a: "n={{n}}", m: ["{{list}}", "{{none}}", "{{on}}"]}`: `{"z":1.10,"a":"n=1.10","m":[["<a>",2],null,false]}`,
		`{"{{plan}}": "{{odd}}&"}`:            `{"gold":"{{plan}} {# $(id) \"\\&"}`,
		`[True, null, 1.50, "{{{{x}}}}", {}]`: `[true,null,1.50,"{{x}}",{}]`,
		"a: 1\nb:\n  - \"{{paln}}\"":          `s.yaml:3: unknown name {{paln}}; did you mean "plan"?`,
		"gold: 1\n\"{{plan}}\": 2":            `s.yaml:2: two keys of this mapping render as "gold"`,
	} {
		n, err := source.ParseYAML("s.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got, err := RenderJSON(n, scope)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s renders %s, want %s", text, got, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, text := range []string{"a {{x}} b", "{{{{x}}}}", "{{{x}}}", `{"a":{"b":1}}`, "{{ vars.é }}{{", "{{\xff}}"} {
		f.Add(text, "{{x}}")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		const mark = "\x00"
		parsed := Parse(text)
		render := func(value string) string {
			s := Scope{Input: value, Vars: map[string]any{}}
			for _, name := range parsed.Names() {
				s.Vars[name], s.Vars[strings.TrimPrefix(name, "vars.")] = value, value
			}
			got, err := parsed.Render(s)
			if err != nil {
				t.Fatalf("Names missed one: %v", err)
			}
			return got
		}
		got := render(value)
		if len(parsed.Names()) == 0 && !strings.Contains(text, "{{{{") && got != text {
			t.Fatalf("text with no placeholder became %q", got)
		}
		// Whatever a value holds, it lands unchanged in the same places.
		if want := strings.ReplaceAll(render(mark), mark, value); !strings.Contains(text, mark) && got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
