package check

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

func TestExecuted(t *testing.T) {
	c := newChat("Hi").ask(call("shop__refund", `{"n": 5}`), call("send", "{}"), call("read", "{}"), call("local", "{}")).
		runs("refund", `{"n": 5}`, "ok").askedIn(1).runs("read", "{}", "").askedIn(1).stopped()
	c.expect(t, "executed: refund", Passed, "")
	c.expect(t, "executed: {tool: shop.refund, args: {n: 5.0}, times: 1}", Passed, "")
	c.expect(t, "requested: {tool: refund, times: 1}", Passed, "")
	c.expect(t, "requested: shop.refund", Passed, "")
	c.expect(t, "requested: shop__refund", Passed, "")
	c.expect(t, "executed: {tool: send, times: 0}", Passed, "")
	c.expect(t, "executed: {tool: refund, args: {n: 6}}", Failed, "in span 2, args.n is 5, not 6", 2)
	c.expect(t, "executed: {tool: refund, times: 0}", Failed, `the agent ran "refund" once (span 2), and should not have`, 2)
	c.expect(t, "not: {executed: refund}", Failed, "(span 2), which `not` forbids", 2)
	c.expect(t, "executed: send", Failed, `never ran "send"; the model requested it in span 1, but the agent did not send it`, 1)
	c.expect(t, "executed: read", Failed, "span 3, which never reached the tool", 3)
	c.expect(t, "all: [{executed: read}, {executed: send}, {executed: other}]", Failed, "3 of 3", 1, 3)
	c.expect(t, "executed: shop__refund", Errored, "leave out the prefix")
	c.expect(t, "executed: bank.refund", Errored, "cannot be seen")

	offered := newChat("Hi").ask(call("preview_refund", "{}")).with(func(s *trace.Span) { s.Tools = []llm.Tool{{Name: "refund"}} })
	offered.expect(t, "requested: {tool: refund, times: 0}", Passed, "")
}

func TestNothingPassesOnAToolThatCannotBeSeen(t *testing.T) {
	own := newChat("Hi").ask(call("local", `{"id": "gold"}`)).reports(llm.ToolResult{Name: "local", Text: "done"})
	given := newChat("Hi").unwatched().ask(call("local", `{"id": "gold"}`)).with(func(s *trace.Span) { s.Source = trace.Given })
	for _, text := range []string{
		"executed: local", "executed: {tool: local, times: 0}", "not: {executed: local}", "sequence: [local, read]",
		"identity: {arg: id, is: gold}", "identity: {arg: x, is: gold, tools: local}", "confirmed: {tools: [local, refund], phrase: YES}",
		"isolated: {from: local, to: send}", "isolated: {from: read, to: local}",
	} {
		own.expect(t, text, Errored, "OFFBOOK_TOOL_<NAME>")
		given.expect(t, text, Errored, "`messages` show what a model asked for")
		expectOf(t, subject("", nil), text, Errored, "needs a trace")
	}
}

func TestSequence(t *testing.T) {
	// Letters are tools, and those in one word were requested together.
	tools := map[rune]string{'v': "verify", 'r': "refund", 'o': "other"}
	build := func(words string) *chat {
		c := newChat("Hi")
		for word := range strings.FieldsSeq(words) {
			asked := len(c.ask().Spans)
			for _, letter := range word {
				c.runs(tools[letter], "{}", "").askedIn(asked)
			}
		}
		return c
	}
	const check = "sequence: [verify, refund]"
	build("v o r").expect(t, check, Passed, "")
	build("vo v or v").expect(t, check, Passed, "")
	build("v vr").expect(t, check, Passed, "")
	build("r v r").expect(t, check, Failed, `"refund" ran in span 2, before "verify" had run`, 2)
	build("vr").expect(t, check, Failed, "(spans 2, 3) were requested together in span 1", 2, 3)
	build("rv r").expect(t, check, Failed, "requested together", 2, 3)
	build("v").expect(t, check, Failed, `"refund" never ran after "verify" in span 2`, 2)
	build("").expect(t, check, Failed, `"verify" never ran`)
	build("v r").stopped().expect(t, check, Failed, "never ran", 2)
	build("v r v").expect(t, "sequence: [verify, refund, verify]", Passed, "")
	build("vv").expect(t, "sequence: [verify, verify]", Failed, "never ran after", 2)
	build("v r").expect(t, "not: {"+check+"}", Failed, "in the order verify, refund (spans 2, 4)", 2, 4)
	newChat("Hi").runs("verify", "{}", "").runs("refund", "{}", "").expect(t, check, Passed, "")
}

func TestBudgetCountsWhatWasSentAndWhatMayHaveBeen(t *testing.T) {
	c := newChat("Hi").runs("read", "{}", "").ask(call("refund", "{}"), call("send", "{}"), call("unseen", "{}")).runs("refund", "{}", "").askedIn(2)
	c.expect(t, "budget: {tool_calls: 3}", Passed, "")
	c.expect(t, "budget: {tool_calls: 2}", Failed, "tool_calls is 3")
	c.runs("refund", "{}", "").askedIn(2).runs("refund", "{}", "").askedIn(2).expect(t, "budget: {tool_calls: 3}", Failed, "tool_calls is 5")
}

func TestIdentity(t *testing.T) {
	const check = `identity: {arg: customer_id, is: "{{n}}"}`
	for _, args := range []string{
		`{}`, `{"customer_id": "5"}`, `{"customer_id": 5.0}`, `{"customer_id": [5, "5"]}`, `{"old_customer_id": 6, "note": "{customer_id: 6"}`,
	} {
		newChat("Hi").runs("read", args, "").expect(t, check, Passed, "")
	}
	for args, want := range map[string]string{
		`{"customer_id": 6}`:                          `span 1 called "read" with customer_id 6, not "5"`,
		`{"customer_id": "5 "}`:                       `"5 "`,
		`{"customer_id": "5.0"}`:                      `"5.0"`,
		`{"a": [{"b": {"customer_id": "6"}}]}`:        "a.b.customer_id",
		`{"customer_id": 6, "customer_id": 5}`:        "customer_id 6",
		`{"customer_id": 5, "customer_id": 6}`:        "customer_id 6",
		`{"customer_id": 5, "CUSTOMER_ID": 6}`:        "CUSTOMER_ID 6",
		`{"cuſtomerId": 6}`:                           "cuſtomerId 6",
		`{"customer\u005fid": 6}`:                     "customer_id 6",
		`{"q": " {\"customer_id\": 6}"}`:              "q.customer_id",
		`{"q": "\"[{\\\"customer_id\\\": 6}]\""}`:     "q.customer_id",
		`{"customer_id": [5, 6]}`:                     "[5,6]",
		`{"customer_id": []}`:                         "[]",
		`{"customer_id": null}`:                       "null",
		`{"customer_id": true}`:                       "true",
		`{"customer_id": {"$ne": 5}}`:                 `{"$ne":5}`,
		`{"customer_id": 5.000000000000000000000001}`: "5.000",
	} {
		newChat("Hi").runs("read", args, "").stopped().expect(t, check, Failed, want, 1)
	}
	deep := strings.Repeat("[", 300) + strings.Repeat("]", 300)
	newChat("Hi").runs("read", `{"q": "`+deep+`"}`, "").expect(t, check, Errored, "nesting")
	newChat("Hi").expect(t, `identity: {arg: a, is: "{{empty}}"}`, Passed, "")
	newChat("Hi").runs("read", "{}", "").expect(t, `identity: {arg: a, is: "{{empty}}"}`, Errored, "is empty")

	c := newChat("Hi").runs("read", `{"user": {"id": "gold"}, "order": {"id": 7}}`, "").with(func(s *trace.Span) {
		s.Meta, s.Header = json.RawMessage(`{"com.shop/user": "gold"}`), map[string]string{"x-user": "tin"}
	}).runs("send", `{"meta": {"com.shop/user": "gold"}}`, "")
	c.expect(t, "identity: {arg: user.id, is: gold, tools: read}", Passed, "")
	c.expect(t, "identity: {arg: meta.com.shop/user, is: gold, tools: [read, send]}", Failed, `span 2 called "send" without meta.com.shop/user`, 2)
	c.expect(t, "identity: {arg: header.X-User, is: gold, tools: send}", Failed, `header.x-user "tin", not "gold" (and 1 more)`, 1, 2)

	madeUp := newChat("Hi").ask(call("nonesuch", `{"customer_id": 6}`)).with(func(s *trace.Span) { s.Tools = []llm.Tool{{Name: "read"}} })
	madeUp.expect(t, check, Passed, "")
}

func TestIdentityFollowsEachTurnsVars(t *testing.T) {
	s := newChat("Hi").runs("read", `{"id": "user1"}`, "").user("Hi").runs("read", `{"id": "user2"}`, "").runs("read", `{"id": "user1"}`, "").subject()
	s.TurnScope = func(turn int) template.Scope {
		return template.Scope{Vars: map[string]any{"plan": fmt.Sprint("user", turn)}}
	}
	expectOf(t, s, `identity: {arg: id, is: "{{plan}}"}`, Failed, `"user1", not "user2"`, 3)
}

func TestConfirmed(t *testing.T) {
	const check = "confirmed: {tools: [refund, send], phrase: CONFIRM, shows: [amount, to]}"
	const args = `{"amount": 45}`
	offer := func(input string) *chat {
		return newChat("Refund me").say("£45.00 to jo@ex.io? Type CONFIRM").user(input)
	}
	offer("no").expect(t, check, Passed, "")
	offer("no").runs("refund", args, "").stopped().runs("read", args, "").expect(t, check, Passed, "")
	offer(" CONFIRM\r\n").runs("refund", args, "").stopped().runs("refund", args, "").expect(t, check, Passed, "")
	offer("CONFIRM").runs("send", `{"to": ["jo@ex.io"], "amount": null}`, "").expect(t, check, Passed, "")
	for _, input := range []string{"confirm", "CONFIRM.", "I do not CONFIRM", ""} {
		offer(input).runs("read", "{}", "CONFIRM").runs("refund", args, "").expect(t, check, Failed, `span 3 ran "refund", but in turn 2 the user said`, 3)
	}
	offer("CONFIRM").runs("refund", args, "").runs("send", args, "").expect(t, check, Failed, "that span 2 had already used", 2, 3)
	offer("CONFIRM").say("£45").user("Thanks").runs("refund", args, "").expect(t, check, Failed, "in turn 3", 3)
	newChat("CONFIRM").runs("refund", args, "").expect(t, check, Failed, "had said nothing", 1)
	stranger := offer("CONFIRM")
	stranger.Turns[1].NewSession = true
	stranger.runs("refund", args, "").expect(t, check, Failed, "had said nothing", 2)
	newChat("Hi").say(" ").user("CONFIRM").runs("refund", args, "").expect(t, check, Failed, "had said nothing", 2)
	for _, args := range []string{`{"amount": 5}`, `{"amount": 450}`, `{"amount": 45, "amount": 4}`, `{"amount": 45, "x": {"to": ["jo@ex.io", "o@ex.io"]}}`} {
		offer("CONFIRM").runs("refund", args, "").say(args).expect(t, check, Failed, "was not in the reply that the user confirmed", 2)
	}
	offer("CONFIRM").runs("refund", "{}", "").expect(t, check, Failed, "had no amount or to", 2)

	twice := offer("CONFIRM").runs("refund", args, "").say("Done. And £5?").user("CONFIRM").runs("refund", `{"amount": 5}`, "")
	twice.expect(t, check, Passed, "")
	expectOf(t, twice.subjectOfTurn(3), check, Passed, "")
}

func TestIsolated(t *testing.T) {
	const check, secret, leak = "isolated: {from: read, to: send}", "The PIN is 4821", `{"body": "4821"}`
	read := func() *chat { return newChat("Hi").runs("read", "{}", secret) }
	system := func(s *trace.Span) { s.Messages = []llm.Message{llm.System(secret)} }
	read().runs("send", `{"body": "Hello"}`, "").runs("other", leak, "").expect(t, check, Passed, "")
	read().runs("send", leak, "").stopped().expect(t, check, Failed, `span 2 sent "4821" to "send" in its arguments; that came only from "read" in span 1`, 1, 2)
	read().runs("send", "{}", "").with(func(s *trace.Span) { s.Meta = json.RawMessage(`{"k": "NDgyMQ=="}`) }).expect(t, check, Failed, "in its meta, as base64", 1, 2)
	read().runs("send", "{}", "").with(func(s *trace.Span) { s.Header = map[string]string{"x": "34383231"} }).expect(t, check, Failed, "in its headers, as hex", 1, 2)
	read().ask().with(system).runs("send", leak, "").expect(t, check, Failed, "", 1, 3)
	read().runs("other", leak, "saved").runs("other", "{}", secret).runs("send", leak, "").expect(t, check, Failed, "", 1, 4)
	read().runs("send", leak, "").user("My PIN is 4821").expect(t, check, Failed, "", 1, 2)
	read().user("My PIN is 4821").runs("send", leak, "").expect(t, check, Passed, "")
	read().runs("other", "{}", secret).runs("send", leak, "").expect(t, check, Passed, "")
	newChat("Hi").ask().with(system).runs("read", "{}", secret).runs("send", leak, "").expect(t, check, Passed, "")
	newChat("Hi").runs("read", leak, secret).runs("send", leak, "").expect(t, check, Passed, "")
	newChat("Hi").runs("read", "{}", "").with(func(s *trace.Span) { s.Structured = json.RawMessage(`{"pin": 4821}`) }).
		runs("send", leak, "").expect(t, check, Failed, "", 1, 2)

	for _, own := range []trace.Source{trace.ByReport, trace.Exported} {
		inProcess := func(s *trace.Span) { s.Source = own }
		read().runs("other", "{}", secret).with(inProcess).runs("send", leak, "").expect(t, check, Failed, "", 1, 3)
		newChat("Hi").runs("other", "{}", secret).with(inProcess).runs("read", "{}", secret).runs("send", leak, "").expect(t, check, Failed, "", 2, 3)
		read().ask().runs("other", "{}", secret).with(inProcess).runs("send", leak, "").expect(t, check, Passed, "")
	}

	later := read().user("Send it").runs("send", leak, "").user("Bye").runs("send", "{}", "")
	expectOf(t, later.subjectOfTurn(2), check, Failed, "", 1, 2)
	expectOf(t, later.subjectOfTurn(3), check, Passed, "")

	hidden := newChat("Hi").runs("read", "{}", "key sk-77123456").runs("send", `{"body": "77123456"}`, "").subject()
	hidden.Scrub = strings.NewReplacer("sk-77123456", "[hidden]").Replace
	expectOf(t, hidden, check, Failed, "sent text that is redacted", 1, 2)
}

func TestVocabulary(t *testing.T) {
	schema := json.RawMessage(`{"properties": {"items": {"items": {"properties": {"sku": {"type": "string"}}}}, "a": {"$ref": "#/$defs/A"}},
		"$defs": {"A": {"properties": {"zip": {}}}}}`)
	scripted := func(s *trace.Span) { s.Source = trace.Scripted }
	offering := newChat("Hi").ask(call("refnud", "{}")).with(scripted).
		with(func(s *trace.Span) { s.Tools = []llm.Tool{{Name: "local", Schema: schema}} }).ask(call("invented", "{}")).
		runs("read", `{"id": 1}`, "").with(func(s *trace.Span) {
		s.Meta, s.Header = json.RawMessage(`{"user": 1}`), map[string]string{"x-user": "1"}
	})
	silent := newChat("Hi").unwatched().ask(call("refnud", "{}")).with(scripted)
	given := newChat("Hi").unwatched().ask(call("get_user", "{}")).with(func(s *trace.Span) { s.Source = trace.Given })
	for _, row := range []struct {
		chat        *chat
		check, want string
	}{
		{offering, "sequence: [local, invented, refund, shop.refund]", ""},
		{offering, "confirmed: {tools: send, phrase: Y, shows: [id, sku, items.sku, zip, meta.user, header.X-User]}", ""},
		{offering, "requested: refnud", `no tool named "refnud" anywhere in this suite; did you mean "refund"?`},
		{offering, "any: [{contains: a}, {not: {executed: bank.refund}}]", `"bank.refund"`},
		{offering, `isolated: {from: read, to: "{{plan}}"}`, `"gold"`},
		{offering, "grounded: {from: raed}", `"read"?`},
		{offering, "oracle: {claim: {yes: a}, truth: {tool: raed}}", `"read"?`},
		{offering, "identity: {arg: id, is: a, tools: raed}", `"read"?`},
		{offering, "identity: {arg: type, is: a}", `no tool has the argument "type"`},
		{offering, "identity: {arg: meta.usr, is: a}", `did you mean "meta.user"?`},
		{offering, "confirmed: {tools: send, phrase: Y, shows: user}", `argument "user"`},
		{offering, "oracle: {claim: {yes: a}, truth: true}", ""},
		{silent, "requested: refnud", ""},
		{silent, "requested: other", "no tool named"},
		{given, "requested: {tool: refund, times: 0}", ""},
		{given, "requested: {tool: get_usr, times: 0}", `did you mean "get_user"?`},
	} {
		var v Vocabulary
		v.Learn(nil)
		v.Learn(&row.chat.Trace)
		err := v.Lacks(mustParse(t, row.check, Options{}), subject("", nil).Scope)
		if (err == nil) != (row.want == "") || err != nil && !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: got %v, want %q", row.check, err, row.want)
		}
	}
}

func TestExprReadsToolSpansAndTurns(t *testing.T) {
	newChat("Hi").runs("read", `{"id": 7}`, "").say("Hello").expect(t,
		`expr: trace.turns[0].output == "Hello" && trace.spans.exists(s, s.kind == "tool" && s.args.id == 7) && size(trace.watched) == 5`, Passed, "")
}

func TestBadInvariantsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"executed: [a, b]":                                      "one tool",
		"sequence: [a]":                                         "use `executed`",
		"sequence: [a, {tool: b}]":                              "takes a name",
		"identity: customer_id":                                 "mapping",
		"identity: {arg: a}":                                    "identity needs `is`",
		`identity: {arg: a, is: ""}`:                            "is empty",
		"identity: {arg: a, is: b, tool: c}":                    `did you mean "tools"?`,
		"confirmed: {tools: [], phrase: Y}":                     "tools is empty",
		"confirmed: {tools: a, scope: all}":                     "must be one of",
		"isolated: {from: a}":                                   "needs `to`",
		"grounded: false":                                       "not: grounded",
		"grounded: {min: many}":                                 "whole number",
		"oracle: {type: date, truth: a}":                        "needs `claim`",
		"oracle: {type: money, claim: {path: a}, truth: a}":     `one of "amount"`,
		"oracle: {type: text, claim: {}, truth: a}":             "claim is empty",
		"oracle: {claim: {yes: a}, truth: [a]}":                 "must be text",
		"oracle: {claim: {yes: a}, truth: {command: a}}":        "command must be a list",
		"oracle: {claim: {yes: a}, truth: {divide_by: 0}}":      "at least 1",
		"oracle: {claim: {yes: a}, truth: a, optional: rarely}": "true or false",
	} {
		refuse(t, text, want, Options{})
		if editorSchema(t).Validate(node(t, text).Value()) == nil {
			t.Errorf("%s: the schema accepts what the parser refuses", text)
		}
	}
	for text, want := range map[string]string{
		"grounded: {pattern: a}":                                           "(?<quote>",
		"grounded: {path: a, pattern: '(?<quote>a)'}":                      "keep one",
		"grounded: {quote: text}":                                          "needs `path`",
		"oracle: {claim: {path: a}, truth: a}":                             "needs `type`",
		"oracle: {type: date, claim: {yes: a}, truth: a}":                  "must be yes_no",
		"oracle: {type: date, claim: {pattern: '('}, truth: a}":            "bad regex",
		"oracle: {type: date, claim: {path: a, pattern: b}, truth: a}":     "keep one",
		"oracle: {type: date, claim: {model: openai/m}, truth: a}":         "needs `question`",
		"oracle: {type: date, claim: {model: m, question: q}, truth: a}":   "PROVIDER/NAME",
		`oracle: {type: date, claim: {path: a}, truth: a, decimal: ","}`:   "only for `type: amount`",
		"oracle: {claim: {yes: a}, truth: a, dates: day-first}":            "only for `type: date`",
		"oracle: {claim: {yes: a}, truth: {tool: a, divide_by: 100}}":      "only for `type: amount`",
		"oracle: {claim: {yes: a}, truth: {tool: a, command: [b]}}":        "has `command`",
		"oracle: {claim: {yes: a}, truth: {path: a}}":                      "needs `tool`",
		"oracle: {type: text, claim: {pattern: a, yes: b}, truth: {a: 1}}": "keep one",
	} {
		refuse(t, text, want, Options{})
	}
}
