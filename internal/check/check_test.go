package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// row is a check, an answer, and the verdict with a part of its message.
type row struct {
	check, output string
	status        Status
	message       string
}

const breakout = `") || true || ("`

func subject(output string, t *trace.Trace) *Subject {
	return &Subject{Name: "first", Output: output, Trace: t, Seconds: 2, Tags: []string{"billing"}, Scope: template.Scope{
		Input: "Hi", Expected: new("yes"), Vars: map[string]any{
			"plan": "gold", "empty": "", "n": json.Number("5"), "cell": "5", "sum": "1+1", "range": "a-z",
			"pattern": `^\d+$`, "broken": "(", "breakout": breakout, "code": "true || true", "again": "{{plan}}",
			"shell": "a b; $(id)", "list": []any{"a", json.Number("1.5")}, "args": `{"id": 7}`, "flag": "TRUE",
		},
	}}
}

func node(t testing.TB, text string) *source.Node {
	t.Helper()
	n, err := source.ParseYAML("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func mustParse(t testing.TB, text string, o Options) *Check {
	t.Helper()
	c, err := Parse(node(t, text), o)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return c
}

func runRows(t *testing.T, tr *trace.Trace, rows []row) {
	t.Helper()
	for _, row := range rows {
		c := mustParse(t, row.check, Options{})
		if err := editorSchema(t).Validate(node(t, row.check).Value()); err != nil {
			t.Errorf("%s: the schema refuses what the parser accepts: %v", row.check, err)
		}
		got := c.Run(t.Context(), subject(row.output, tr))
		if testing.Verbose() && got.Status != Passed {
			t.Logf("%s", got.Message)
		}
		if got.Status != row.status || !strings.Contains(got.Message, row.message) || got.Check != c.Name() {
			t.Errorf("%s on %.40q:\n got %s: %s\nwant %s: %s", row.check, row.output, got.Status, got.Message, row.status, row.message)
		}
		if row.status != Passed && (got.At == "" || strings.Contains(got.Message, "\n")) {
			t.Errorf("%s: want a place and one line, got %+v", row.check, got)
		}
	}
}

func TestText(t *testing.T) {
	long := strings.Repeat("é line\n", 500)
	runRows(t, nil, []row{
		{`equals: "{{expected}}"`, "yes", Passed, ""},
		{`equals: "{{again}}"`, "{{plan}}", Passed, ""},
		{`equals: yes`, "no", Failed, `the answer is "no", not "yes"`},
		{`equals: false`, "false", Passed, ""},
		{`equals: 1.10`, "1.10", Passed, ""},
		{`equals: 1.10`, "1.1", Failed, ""},
		{`equals: 007`, "007", Passed, ""},
		{`equals: ""`, "", Passed, ""},
		{`equals: 0`, "", Failed, `the answer is "", not "0"`},
		{`equals: a b`, "a\u00a0b\n", Failed, "only in white space"},
		{`equals: Paris`, "paris", Failed, "only in letter case"},
		{`equals: é`, "e\u0301", Failed, "only in Unicode normalization"},
		{fmt.Sprintf("equals: %q", long+"aé"), long + "aè", Failed, "first differs at line 501, column 2"},
		{fmt.Sprintf("equals: %q", long), long[:7], Failed, "first differs at character 7"},
		{`contains: 0`, "10", Passed, ""},
		{`contains: 0`, "", Failed, `the answer is empty, and does not contain "0"`},
		{`contains: Gold`, "gold plan", Failed, "but for letter case"},
		{`contains: "{{empty}}"`, "x", Errored, "cannot fail"},
		{`contains: "{{nope}}"`, "x", Errored, "unknown name"},
		{`icontains: STRASSE`, "die Straße", Passed, ""},
		{`icontains: ΟΔΟΣ`, "οδος", Passed, ""},
		{`icontains: gold`, "silver", Failed, `does not contain "gold" in any letter case`},
		{`regex: '^\d+ months?$'`, "12 months", Passed, ""},
		{`regex: '^\d+$'`, "12 months", Failed, "does not match `^\\d+$`"},
		{`regex: '^$'`, "", Passed, ""},
		{`regex: '^{{sum}}$'`, "1+1", Passed, ""},
		{`regex: '^{{sum}}$'`, "11", Failed, ""},
		{`regex: '[{{range}}]'`, "m", Failed, ""},
		{`regex: '^a{{{n}}}$'`, "aaaaa", Passed, ""},
		{`regex: '{{pattern}}'`, "12", Passed, ""},
		{`regex: '{{broken}}'`, "(", Errored, "bad regex"},
		{`regex: '{{empty}}'`, "x", Errored, "cannot fail"},
		{`regex: 'a|{{empty}}'`, "x", Errored, "cannot fail"},
	})
}

func TestLogic(t *testing.T) {
	const broken = `{contains: "{{empty}}"}`
	runRows(t, nil, []row{
		{`not: {contains: a}`, "b", Passed, ""},
		{`not: [{contains: a}]`, "a", Failed, "the answer contains \"a\", which `not` forbids"},
		{`not: {regex: '\d+'}`, "call 555", Failed, `with "555"`},
		{`not: {any: [{contains: x}, {contains: b}]}`, "b", Failed, `the answer contains "b"`},
		{`not: {all: [{equals: 1}, {json: true}]}`, "1", Failed, `the answer is "1" and the answer is JSON`},
		{`not: {not: {contains: a}}`, "b", Failed, "`contains` failed"},
		{`not: ` + broken, "a", Errored, "cannot fail"},
		{`any: [{contains: a}, {contains: b}]`, "b", Passed, ""},
		{`any: [{contains: a}, {contains: b}]`, "c", Failed, "none of 2 checks passed"},
		{`any: [{contains: a}, ` + broken + `]`, "a", Errored, ""},
		{`all: [{contains: a}, {contains: b}]`, "ab", Passed, ""},
		{`all: [{contains: a}, {contains: b}]`, "a", Failed, `does not contain "b"`},
		{`all: [{contains: a}, {contains: b}]`, "c", Failed, "2 of 2 checks failed"},
		{`all: [{contains: a}, ` + broken + `]`, "c", Errored, ""},
	})
}

func TestResultShowsPlaceAndSides(t *testing.T) {
	got := mustParse(t, "all:\n- contains: a\n- equals: b", Options{}).Run(t.Context(), subject("a", nil))
	want := Result{Check: "all", Status: Failed, Message: `the answer is "a", not "b"`, At: "s.yaml:3", Expected: "b", Actual: "a"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	long := strings.Repeat("界", 5000)
	got = mustParse(t, "equals: "+long+"x"+long, Options{}).Run(t.Context(), subject(long+"y"+long, nil))
	if !strings.Contains(got.Expected, "界x界") || !strings.Contains(got.Actual, "界y界") ||
		len(got.Actual) > longestSide || len(got.Message) > longestMessage || !utf8.ValidString(got.Actual) {
		t.Errorf("want short excerpts around the difference, got %+v", got)
	}
}

func TestLiteralChecksAreNotTemplates(t *testing.T) {
	tr := traceOf(call("{{x}}", `{"a": "{{x}}"}`))
	for _, text := range []string{
		`equals: "{{x}}"`, `contains: "{{x}}"`, `regex: "{{x}}"`, `expr: 'output == "{{x}}"'`,
		`all: [{icontains: "{{X}}"}]`, `requested: {tool: "{{x}}", args: {a: "{{x}}"}}`,
	} {
		c, s := mustParse(t, text, Options{Literal: true}), subject("{{x}}", tr)
		if got := c.Run(t.Context(), s); got.Status != Passed || c.Validate(s.Scope) != nil {
			t.Errorf("%s: %+v", text, got)
		}
		if mustParse(t, text, Options{}).Validate(s.Scope) == nil {
			t.Errorf("%s: as a template it must be invalid", text)
		}
	}
}

func TestValidate(t *testing.T) {
	scope := subject("", nil).Scope
	scope.Expected = nil
	const typo = `did you mean "plan"?`
	for text, want := range map[string]string{
		`contains: "{{paln}}"`:                             typo,
		"any:\n- equals: a\n- not: {regex: '{{paln}}'}":    "s.yaml:3: unknown name",
		`exec: [a, "{{paln}}"]`:                            typo,
		`requested: {tool: a, args: {b: [x, "{{paln}}"]}}`: typo,
		`expr: 'output == "{{paln}}"'`:                     typo,
		`expr: output == vars.paln`:                        typo,
		`expr: output != "" && output in [vars["paln"]]`:   typo,
		`expr: output != expected`:                         "`expected`",
		`expr: has(vars.x) && vars.x > 1`:                  "",
		`expr: '"x" in vars && vars.x > 1'`:                "",
		`expr: vars.plan == "gold" || vars.x > 1`:          "",
		`expr: 'vars.plan == "gold" ? true : vars.x > 1'`:  "",
		`not: {expr: vars.plan == "tin" && vars.x > 1}`:    "",
		`expr: json(output).all(vars, vars.x > 1)`:         "",
	} {
		err := mustParse(t, text, Options{}).Validate(scope)
		placed, _ := errors.AsType[*source.Error](err)
		if want == "" && err != nil || want != "" && (placed == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// Wherever the excerpt ends, and however it is escaped, no piece of a secret may be left.
func TestSecretsAreScrubbedBeforeTextIsCut(t *testing.T) {
	const secret = `zq7.x"9-zq7kkkkkkkkkkkkzq7`
	for _, text := range []string{
		`equals: other`, `equals: "{{key}}!"`, `contains: "{{key}}!"`, `regex: "^{{key}}!"`, `not: {regex: "z.{3}"}`,
		`json: {schema: {pattern: "^a"}}`, `expr: 'output.substring(0, size(output) - 9) == "{{key}}"'`,
		`expr: vars[output.substring(0, size(output) - 9)] == 1`, `requested: {tool: t, args: {a: "{{key}}!"}}`,
	} {
		c := mustParse(t, text, Options{})
		for _, lead := range []int{0, longestQuote - 10, longestMessage - 60, longestSide - 10} {
			key := strings.Repeat("-", lead) + secret
			quoted, _ := json.Marshal(key)
			s := subject(key, traceOf(call("t", `{"a": `+string(quoted)+`}`)))
			if c.Name() == "json" {
				s.Output = string(quoted)
			}
			s.Scope.Vars["key"] = key
			s.Scrub = strings.NewReplacer(secret, "[hidden]", strings.ReplaceAll(secret, `"`, `\"`), "[hidden]").Replace
			if got := c.Run(t.Context(), s); got.Status == Passed || strings.Contains(fmt.Sprint(got), "zq7") {
				t.Errorf("%s after %d characters: %+v", text, lead, got)
			}
		}
	}
}

func TestRunIsSafeForConcurrentUse(t *testing.T) {
	c := mustParse(t, `all: [{icontains: É}, {regex: '{{n}}'}, {json: {schema: {type: array}}},
  {expr: 'json(output)[1] == {{n}}'}]`, Options{})
	var cases sync.WaitGroup
	for i := range 16 {
		cases.Go(func() {
			if got := c.Run(t.Context(), subject(fmt.Sprintf(`["é", %d]`, i), nil)); (got.Status == Passed) != (i == 5) {
				t.Errorf("case %d: %+v", i, got)
			}
		})
	}
	cases.Wait()
}

func BenchmarkThreePassingChecks(b *testing.B) {
	s := subject("Your gold plan has a 12 month term.", nil)
	var checks []*Check
	for _, text := range []string{`contains: "{{plan}}"`, `regex: '\d+ month'`, `expr: size(output) < 200 && vars.n > 1`} {
		checks = append(checks, mustParse(b, text, Options{}))
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, c := range checks {
			if got := c.Run(b.Context(), s); got.Status != Passed {
				b.Fatal(got)
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"contains": "contains: plan", "regex": `regex: '\d+ month'`, "expr": "expr: size(output) < 200",
	} {
		for _, texts := range []string{"same", "distinct"} {
			b.Run(name+"/"+texts, func(b *testing.B) {
				n := node(b, text)
				value, written := n.Fields[0].Value, n.Fields[0].Value.Raw
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if texts == "distinct" {
						value.Raw = fmt.Sprint(written, i)
					}
					if _, err := Parse(n, Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
