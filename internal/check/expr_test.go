package check

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
)

func exprOf(code string) string { return "expr: |-\n  " + strings.ReplaceAll(code, "\n", "\n  ") }

func TestExpr(t *testing.T) {
	runRows(t, nil, []row{
		{exprOf(`output == expected && input == "Hi"`), "yes", Passed, ""},
		{exprOf(`size(output) < 3`), "long", Failed, "`size(output) < 3` is false, where size(output) is 4"},
		{exprOf(`input == "Hi" && output == vars.plan`), "tin", Failed, `, where output is "tin" and vars.plan is "gold"`},
		{exprOf(`!output.contains("a") || vars.n > 9`), "a", Failed, `output is "a" and vars.n is 5`},
		{exprOf(`vars.n > 9 ? input == "" : output == ""`), "a", Failed, `vars.n is 5 and output is "a"`},
		{exprOf(`json(output).all(x, x > 1)`), "[2, 1]", Failed, "json(output) is [2,1]"},
		{exprOf(`json(output).filter(x, x > 1).size() == 2`), "[2, 1]", Failed, "json(output).filter(x, x > 1).size() is 1"},
		{exprOf(`json(output).ok && vars.n == 5`), `{"ok": false}`, Failed, "json(output).ok is false"},
		{exprOf(`json(output).n == 5 && vars.n == 5.0 && vars.list[1] > 1 && size(output) > 0.5`), `{"n": 5.0}`, Passed, ""},
		{exprOf(`double(output) == 3 && size(output) != 2.0`), "3.0", Passed, ""},
		{exprOf(`double(output) == 3`), "3.5", Failed, "where double(output) is 3.5"},
		{exprOf(`json(output) == 9007199254740993`), "9007199254740992", Failed, ""},
		{exprOf(`output.trim().lowerAscii().split(",").sort() == ["a", "b"] && math.abs(-vars.n) == 5`), " B,a", Passed, ""},
		{exprOf(`json(output).a == 1`), "no", Errored, "json() cannot read its text"},
		{exprOf(`json(output).a == 1`), `{"b": 1}`, Errored, `no such key: a (has() tests for a key), where json(output) is {"b":1}`},
		{exprOf(`vars.cell > 3`), "", Errored, `the types do not fit (int(), double() and string() convert), where vars.cell is "5"`},
		{exprOf(`json(output)`), "1", Errored, "not true or false"},
		{exprOf(`size(trace.spans) == 0`), "", Errored, "needs a trace"},
		{exprOf(`output.contains(output)`), strings.Repeat("a", 100_000), Errored, "too costly"},
	})
}

func TestValuesCannotChangeAnExpr(t *testing.T) {
	runRows(t, nil, []row{
		{exprOf(`output == "{{breakout}}"`), breakout, Passed, ""},
		{exprOf(`(output == "{{breakout}}")`), "other", Failed, ""},
		{exprOf(`output == {{code}}`), "other", Failed, `{{code}} is "true || true"`},
		{exprOf(`{{code}}`), "", Errored, "not true or false"},
		{exprOf(`size(output) < {{n}}`), "four", Passed, ""},
		{exprOf(`output == 'a\'{{n}}' + r"\{{plan}}\" + """"{{ again }}""" // it's {{none}}`), `a'5\gold\"{{plan}}`, Passed, ""},
		{exprOf(`"{{plan}} plan".startsWith(output)`), "tin", Failed, `"{{plan}} plan" is "gold plan"`},
		{exprOf(`output == "{{{{x}}}}"`), "{{x}}", Passed, ""},
		{exprOf(`json(output) == {"a":{"b":{{n}}}}`), `{"a": {"b": 5}}`, Passed, ""},
	})
}

func TestExprOverTrace(t *testing.T) {
	runRows(t, traceOf(call("get", `{"id": 7}`)), []row{
		{exprOf(`trace.spans.exists(s, s.tool_calls.exists(c, c.name == "get" && c.args.id == 7))`), "", Passed, ""},
		{exprOf(`trace.spans[0].cost_usd + trace.spans[1].cost_usd < 0.5`), "", Passed, ""},
		{exprOf(`trace.spans[0].usage.input < 10`), "", Failed, "trace.spans[0].usage.input is 100"},
	})
	runRows(t, &trace.Trace{Spans: []trace.Span{{Kind: trace.Model, Source: trace.Scripted}}}, []row{
		{exprOf(`trace.spans.all(s, s.usage.output < 10)`), "", Errored, "tokens of span 1 are unknown"},
		{exprOf(`trace.spans[0].cost_usd != 1`), "", Errored, "cost of span 1 is unknown"},
		{exprOf(`!has(trace.spans[0].usage)`), "", Passed, ""},
	})
	runRows(t, withOpaque(traceOf()), []row{
		{exprOf(`size(trace.spans) > 0 || output == ""`), "", Errored, "opaque"},
		{exprOf(`output == ""`), "", Passed, ""},
	})
	runRows(t, &trace.Trace{}, []row{{exprOf(`trace.spans == []`), "", Passed, ""}})
}

func TestExprsThatDifferInConstantsShareAProgram(t *testing.T) {
	a := mustParse(t, exprOf(`output == "a" && size(output) < 2 && vars.n > 1.5`), Options{})
	b := mustParse(t, exprOf(`output == 'bb' && size(output) < 3 && vars.n > 2.5`), Options{})
	if a.rule.(*shapedExpr).shape != b.rule.(*shapedExpr).shape {
		t.Error("each has its own program")
	}
	if s := subject("a", nil); a.Run(t.Context(), s).Status != Passed || b.Run(t.Context(), s).Status != Failed {
		t.Error("each must keep its own constants")
	}
}

// Sharing a program must never make a case pass that the expression as written would not.
func FuzzShapeAgreesWithExpr(f *testing.F) {
	for _, code := range []string{
		`vars.n > .5`, `vars.n < .6`, `vars.n > 1e-6`, `vars.n == 0x5`, `vars.n == 5u`, `vars.n == 005`, `vars.n == 5.`,
		`vars.n > -4.5`, `size"a" == size(output)`, `vars."plan" != ""`, `output == """a""" // "b" 1`, `output == "\x61"`,
		`output != r"\" && {{n}} == 5`, `output + "{{n}}" == 'a5'`, `{"a": 1}[output] == 1`, `vars.list[1] == 1.5`,
	} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		key, s := exprKey{text: code}, subject("a", nil)
		shared, err := shareExpr(key)
		if err != nil || shared.run(t.Context(), s).Status != Passed {
			return
		}
		exact, err := compileExpr(key)
		if err != nil || exact.run(t.Context(), s).Status != Passed {
			t.Errorf("%s passes only through its shape (%v)", code, err)
		}
	})
}
