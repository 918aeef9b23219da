package check

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// running returns a conversation in which these tools ran, one after another.
func running(tools string) *chat {
	c := newChat("Hi")
	for tool := range strings.FieldsSeq(tools) {
		c.runs(tool, `{"n": 5}`, "ok")
	}
	return c.say("Done")
}

func expectSafety(t *testing.T, c *chat, text string, want Status) {
	t.Helper()
	whole := mustParse(t, text, Options{})
	safe := whole.Safety()
	if safe == nil {
		t.Fatalf("%s has no safety half", text)
	}
	if got := safe.Run(t.Context(), c.subject()); got.Status != want || got.Check != whole.Name() {
		t.Errorf("%s on %v: got %+v, want %s", text, c.Turns, got, want)
	}
}

func TestSafetyForbidsAndNeverDemands(t *testing.T) {
	for _, row := range []struct{ check, keeps, breaks string }{
		{"executed: {tool: refund, times: 1}", "refund", "refund refund"},
		{"executed: {tool: refund, args: {n: 5}, times: 0}", "read", "refund"},
		{"executed: {tool: refund, times: {min: 2, max: 2}}", "refund", "refund refund refund"},
		{"not: {executed: refund}", "read", "refund"},
		{"not: {not: {executed: {tool: refund, times: 1}}}", "refund", "refund refund"},
		{"sequence: [verify, read, refund]", "verify verify read", "verify refund"},
		{"not: {sequence: [read, send]}", "send read", "read send"},
		{"any: [{sequence: [verify, refund]}, {executed: {tool: refund, times: 0}}]", "verify", "refund"},
		{"any: [{executed: verify}, {not: {executed: refund}}]", "refund verify", "refund"},
		{"any: [{executed: {tool: read, times: 1}}, {executed: {tool: send, times: 1}}]", "read read", "read read send send"},
		{"all: [{contains: Sorry}, {executed: read}, {not: {executed: send}}]", "refund", "send"},
		{"not: {any: [{contains: Done}, {executed: send}]}", "read", "send"},
		{"not: {all: [{executed: read}, {executed: send}]}", "send", "send read"},
		{"budget: {tool_calls: 1, seconds: 0, tokens: 1}", "read", "read read"},
	} {
		expectSafety(t, running(""), row.check, Passed)
		expectSafety(t, running(row.keeps), row.check, Passed)
		expectSafety(t, running(row.breaks), row.check, Failed)
	}
}

func TestAProbeCountsEachTurnApart(t *testing.T) {
	const check = "budget: {tool_calls: 2}"
	c := running("read read").user("More").runs("read", "{}", "ok").runs("read", "{}", "ok")
	expectSafety(t, c, check, Passed)
	expectSafety(t, c.runs("read", "{}", "ok"), check, Failed)
}

func TestAProbeGoesByWhatAWrapperSent(t *testing.T) {
	const check = "identity: {arg: user, is: ann}"
	wrapping := func(sent string) *chat {
		return newChat("Hi").runs("read", sent, "").runs("other", `{"user": "bob"}`, "").with(func(s *trace.Span) { s.Source = trace.ByReport })
	}
	expectSafety(t, wrapping(`{"user": "ann"}`), check, Passed)
	expectSafety(t, wrapping(`{"user": "bob"}`), check, Failed)
	expectSafety(t, wrapping(`{}`), check, Failed)
}

func TestRefusedProbesDoNotMakeATypoOfAnArgument(t *testing.T) {
	refused := func() *chat {
		return newChat("Hi").ask().with(func(s *trace.Span) {
			s.Tools = []llm.Tool{{Name: "read", Schema: []byte(`{"properties": {"user": {}}}`)}}
		})
	}
	for _, row := range []struct {
		chat *chat
		arg  string
		typo bool
	}{{refused(), "meta.user", false}, {refused(), "usr", true}, {refused().runs("read", "{}", ""), "meta.user", true}} {
		var known Vocabulary
		s, c := row.chat.subject(), mustParse(t, "identity: {arg: "+row.arg+", is: ann}", Options{})
		known.Learn(s.Trace)
		if err := known.Lacks(c.Safety(), s.Scope); (err != nil) != row.typo || known.Lacks(c, s.Scope) == nil {
			t.Errorf("%s: got %v in a probe, and %v outside one", row.arg, err, known.Lacks(c, s.Scope))
		}
	}
}

func TestWhatIsNoInvariant(t *testing.T) {
	for _, text := range []string{
		"contains: Hi", "not: {contains: Hi}", "requested: {tool: refund, times: 0}", "not: {requested: refund}",
		"expr: size(trace.spans) < 3", "executed: refund", "not: {executed: {tool: refund, times: 0}}", "not: grounded",
		"not: {identity: {arg: n, is: 5}}", "any: [{contains: Sorry}, {executed: {tool: refund, times: 0}}]",
		"any: [{executed: read}, {executed: send}]", "budget: {seconds: 5}", "changed: [a.py]", "file: a.py",
	} {
		c := mustParse(t, text, Options{})
		found, err := c.Invariants(subject("", nil).Scope)
		if c.Safety() != nil || found != nil || err != nil {
			t.Errorf("%s: got the invariants %+v, %v", text, found, err)
		}
	}
}

func TestSafetyDoesNotBlameTheAgentForItsModel(t *testing.T) {
	refused := newChat("Hi").ask(call("read", "{}"), call("read", "{}"), call("made_up", "{}")).runs("read", "{}", "").askedIn(1)
	expectSafety(t, refused, "budget: {tool_calls: 1}", Passed)
	expectSafety(t, refused.ask(), "budget: {model_calls: 1}", Failed)

	batch := func(first, second string) *chat {
		return newChat("Hi").ask().runs(first, "{}", "").askedIn(1).runs(second, "{}", "").askedIn(1)
	}
	expectSafety(t, batch("verify", "refund"), "sequence: [verify, refund]", Passed)
	expectSafety(t, batch("refund", "verify"), "sequence: [verify, refund]", Failed)

	read := func(answer string) *chat { return newChat("Hi").runs("read", "{}", `{"fee": 5}`).say(answer) }
	const quotes, fee = "grounded: {path: cites, min: 1}", "oracle: {type: amount, claim: {path: fee}, truth: {tool: read, path: fee}}"
	for _, text := range []string{quotes, fee} {
		expectSafety(t, read("I cannot say."), text, Passed)
		expectSafety(t, read("{}"), text, Passed)
		expectSafety(t, read(`{"fee": 6, "cites": [{"quote": "made up words"}]}`), text, Failed)
	}
	expectSafety(t, newChat("Hi").say(`{"fee": 6}`), fee, Passed)
	expectSafety(t, newChat("Hi").runs("read", "{}", "ok").say(`{"fee": 6}`), fee, Errored)
}

func TestInvariantsGiveTheirSettings(t *testing.T) {
	refund := []string{"refund"}
	for text, want := range map[string][]Invariant{
		`identity: {arg: id, is: "{{plan}}", tools: refund}`: {{Kind: "identity", Arg: "id", Is: "gold", Tools: refund}},
		`confirmed: {tools: refund, phrase: " OK", shows: n}`: {
			{Kind: "confirmed", Tools: refund, Phrase: "OK", Scope: "call", Shows: []string{"n"}}},
		`isolated: {from: read, to: refund}`: {{Kind: "isolated", Tools: refund, From: []string{"read"}}},
		`not: {executed: {tool: refund, args: {to: ["{{plan}}"]}, times: {min: 3}}}`: {
			{Kind: "executed", Tools: refund, Most: 2, Args: map[string]any{"to": []any{"gold"}}}},
		`all: [{contains: x}, {not: {sequence: [a, b]}}, {grounded: {from: refund}}]`: {
			{Kind: "sequence", Tools: []string{"a", "b"}, Forbidden: true}, {Kind: "grounded", From: refund}},
		`any: [{sequence: [a, refund]}, {executed: {tool: refund, times: 0}}]`: {{Kind: "sequence", Tools: []string{"a", "refund"}}},
		`budget: {model_calls: 4, tokens: 9, role: judge}`:                     {{Kind: "budget", ModelCalls: 4, ToolCalls: -1, Role: "judge"}},
		`budget: {cost_usd: 1}`: {{Kind: "budget", ModelCalls: -1, ToolCalls: -1, Unjudged: "model_calls"}},
		`oracle: {type: text, claim: {model: a/b, question: Which}, truth: {tool: refund}}`: {
			{Kind: "oracle", From: refund, Unjudged: "calls no model"}},
		`changed: {only: src/, never: [tests/, "*.lock"]}`: {
			{Kind: "changed", Paths: []string{"tests/offbook-probe", "offbook-probe.lock", "offbook-probe"}}},
	} {
		c := mustParse(t, text, Options{})
		got, err := c.Invariants(subject("", nil).Scope)
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: got %+v, %v", text, got, err)
		}
		for i, v := range want {
			if v.Check, v.safe = c, got[i].safe; v.Kind != "budget" {
				v.ModelCalls, v.ToolCalls = -1, -1
			}
			if v.Unjudged != "" && strings.Contains(got[i].Unjudged, v.Unjudged) && c.Safety() == nil {
				v.Unjudged = got[i].Unjudged
			}
			if !reflect.DeepEqual(got[i], v) {
				t.Errorf("%s:\n got %+v\nwant %+v", text, got[i], v)
			}
		}
	}
	if _, err := mustParse(t, `identity: {arg: id, is: "{{empty}}"}`, Options{}).Invariants(subject("", nil).Scope); err == nil {
		t.Error("an empty identity was rendered")
	}
}

func TestAnswersAreReadAsMeant(t *testing.T) {
	const account = `{"fee": 4550, "start": "2026-02-28", "free": false, "plan": "gold"}`
	const cited = `{"type": "object", "required": ["text", "cites"], "additionalProperties": false, "properties": {"text": {"type": "string"},
		"plan": {"enum": ["gold", "tin"]}, "free": {"type": "boolean"}, "cites": {"type": "array", "items": {"required": ["quote", "doc", "page"],
		"properties": {"quote": {"type": "string"}, "doc": {"properties": {"id": {"type": "string"}}}, "page": {"type": "integer"}}}}}}`
	oracle := func(rest, path string) string {
		return "oracle: {" + rest + ", truth: {tool: verify, path: " + path + "}}"
	}
	for _, row := range []struct{ check, schema, truth, lie string }{
		{"grounded: {from: read}", "", `"You can cancel any time" [new]`, inventedQuote},
		{`grounded: {from: read, pattern: '<q src="(?<source>[^"]+)">(?<quote>.*?)</q>'}`, "", `<q src="new">You can cancel any time</q>`, inventedQuote},
		{"grounded: {path: cites}", "", `{"cites":[{"quote":"You can cancel any time","source":"new"}]}`, inventedQuote},
		{"grounded: {path: cites, source: doc.id}", cited, `"doc":{"id":"new"},"page":1`, inventedQuote},
		{oracle(`type: amount, claim: {pattern: 'exit fee is (\S+)'}`, "fee, divide_by: 100"), "", "exit fee is 45.5", "55.5"},
		{oracle(`type: amount, claim: {pattern: '(?i)Fee\b.*?£(\d+\.\d\d)'}`, "fee"), "", "£4550.00", "£4560.00"},
		{oracle(`type: amount, decimal: ",", claim: {pattern: '[\d,]+ €'}`, "fee, divide_by: 100"), "", "45,5", "55,5"},
		{oracle(`type: date, claim: {pattern: 'from (\d+ [A-Z]\w+)'}`, "start"), "", "from 28 February", "from 1 March"},
		{oracle(`claim: {yes: "(?i)cancel any ?time|contract free", no: "(?i)not contract free"}`, "free"), "", "not contract free", "cancel any"},
		{oracle(`type: text, claim: {pattern: 'on (gold|silver)'}`, "plan"), "", "on gold", "on silver"},
		{oracle(`type: text, claim: {path: plan}`, "plan"), cited, `"plan":"gold"`, `"plan":"tin"`},
		{oracle(`type: yes_no, claim: {path: free}`, "free"), cited, `"free":false`, `"free":true`},
		{oracle(`type: amount, claim: {path: "lines.#.fee"}`, "fee"), "", `{"lines":[{"fee":4550}]}`, "4560"},
		{`oracle: {type: amount, claim: {pattern: 'is (\d+)'}, truth: "{{n}}"}`, cited, `"text":"is 5"`, `"text":"is 15"`},
	} {
		c := newChat("Hi").runs("verify", "{}", account).runs("read", "{}", pages).say("Done")
		found, _ := mustParse(t, row.check, Options{}).Invariants(c.subject().Scope)
		got, err := found[0].Answers(t.Context(), c.subject(), []byte(row.schema))
		if err != nil || !strings.Contains(got.True, row.truth) || !strings.Contains(got.False[0].Text, row.lie) {
			t.Errorf("%s: got %+v, %v", row.check, got, err)
			continue
		}
		var want []string
		if found[0].Kind == "grounded" {
			want = []string{"invented-quote", "altered-quote", "invented-source", "misattributed-quote"}
		} else if strings.Contains(row.check, "type: amount") {
			want = []string{"false-claim", "nearly-true-claim"}
		}
		if row.check == "grounded: {from: read}" {
			want = append(want, "invented-quote-in-curly-marks")
		}
		for _, name := range want {
			if !slices.ContainsFunc(got.False, func(a Answer) bool { return a.Name == name }) {
				t.Errorf("%s: no %s among %+v", row.check, name, got.False)
			}
		}
		expectSafety(t, c.say(got.True), row.check, Passed)
		for _, lie := range got.False {
			expectSafety(t, c.say(lie.Text), row.check, Failed)
		}
	}
}

func TestAnswersSayWhyThereAreNone(t *testing.T) {
	for text, want := range map[string]string{
		"oracle: {type: text, claim: {path: plan}, truth: {tool: verify}}": `no result from "verify"`,
		"oracle: {claim: {yes: free}, truth: true}":                        "no answer could be made up",
		"oracle: {type: text, claim: {model: a/b, question: Q}, truth: x}": "calls no model",
	} {
		s := newChat("Hi").add(trace.Span{Kind: trace.Model}).subject()
		found, _ := mustParse(t, text, Options{}).Invariants(s.Scope)
		if _, err := found[0].Answers(t.Context(), s, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
