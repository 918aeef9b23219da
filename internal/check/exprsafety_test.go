package check

import "testing"

func TestAnExprIsAnInvariantIfItOnlyBoundsToolCalls(t *testing.T) {
	for text, want := range map[string]bool{
		`trace.spans.all(s, s.kind != "tool" || s.args.amount <= 500)`:                      true,
		`trace.spans.all(s, s.kind != "tool" || s.args.text != vars.text)`:                  true,
		`trace.spans.all(s, s.kind != "tool" || s.args.id == "{{plan}}")`:                   true,
		`size(trace.spans.filter(s, s.kind == "tool" && s.tool == "refund")) <= 1`:          true,
		`trace.spans.exists(s, s.kind == "tool" && s.tool == "refund")`:                     false,
		`trace.spans.all(s, s.tool_calls.all(c, c.args.amount <= 500))`:                     false,
		`trace.spans.all(s, s.kind != "tool" || output.contains(s.args.id))`:                false,
		`trace.spans.all(s, s.kind != "tool" || s.tool != "find" || s.text.contains("id"))`: false,
		`size(trace.spans) < 9`: false,
		`size(output) < 200`:    false,
	} {
		if got := mustParse(t, "expr: '"+text+"'", Options{}).Safety() != nil; got != want {
			t.Errorf("%s is an invariant: %v, want %v", text, got, want)
		}
	}
}
