package suite

import (
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
)

const approvalSuite = `version: 1
agent:
  url: http://h/chat
  method: PUT
  headers: {A: b}
  body: {messages: "{{history}}", id: "{{turn_uuid}}"}
  history: {role: "{{role}}", parts: ["{{text}}"]}
  answer: {event: [a, b], where: {type: text}, path: delta, last: true}
  error: [failure, {event: fatal}]
  capture: {id: {header: Location, pattern: '\d+'}}
  first: {form: {text: "{{input}}"}}
  approve: {url: "/yes/{{id}}", headers: {C: d}, answer: text}
  deny: {body: {why: "{{why}}"}}
checks: [{confirmed: {tools: refund}}]
cases:
  - input: a
  - turns: [a, {approve: true}]
  - turns: [a, {deny: true, vars: {why: b}}]
  - turns: [a, ""]
`

func TestOtherRequestsInheritFromTheAgents(t *testing.T) {
	s := mustLoad(t, approvalSuite)
	approve, deny := s.Agent.Approvals[trace.Approve].Request, s.Agent.Approvals[trace.Deny].Request
	const captures = ` map[id:{"header":"Location","pattern":"\\d+"}]`
	wantEqual(t, [][2]any{
		{describeRequest(*approve), `12 POST /yes/{{id}} [{A b} {C d}] none` + captures},
		{describeRequest(*deny), `13 PUT http://h/chat [{A b}] {"why":"{{why}}"}` + captures},
		{[]string{approve.Answer.Path, deny.Answer.Path}, []string{"text", "delta"}},
		{s.Cases[2].Turns[1].Decision, trace.Deny},
		{len(s.Cases[3].Name), len(s.Cases[1].Name)}, // Neither needs a number to tell it from the other.
		{validator(t)(approvalSuite), nil},
	})
}

func withDecisions(agent, turns string) string {
	return withAgentAndCase("{command: [a], "+agent+"}", "turns: "+turns)
}

func init() {
	allMisshapen = append(allMisshapen, []badSuite{
		{withDecisions("protocol: jsonl, approve: y", "[a, {approve: false}]"), 5, "`deny: true`"},
		{withDecisions("protocol: jsonl, approve: y", "[a, {approve: true, input: b}]"), 5, "both input and approve"},
		{withDecisions("protocol: jsonl, approve: true", "[a]"), 2, "is a turn"},
		{withDecisions("protocol: jsonl, approve: null", "[a]"), 2, `""`},
		{withDecisions("approve: y", "[a]"), 2, "answers once"},
		{withDecisions("protocol: repl, ready: []", "[a]"), 2, "needs `ready`"},
		{withService("approve: {ulr: /a}"), 2, `did you mean "url"?`},
		{withService("answer: {}"), 2, "is empty"},
		{withService("answer: {header: a}"), 2, "unknown key"},
		{withService("answer: {where: {item: {type: a}}}"), 2, "{item.KEY: VALUE}"},
		{withService("answer: {event: []}"), 2, "no event could match"},
		{withService("history: true"), 2, "shape of one message"},
	}...)
	allSenseless = append(allSenseless, []badSuite{
		{withDecisions("protocol: jsonl, approve: y", "[a, {deny: true}]"), 5, "does not say how to deny"},
		{withDecisions("protocol: jsonl, approve: y", "[{approve: true}]"), 5, "nothing is pending"},
		{withDecisions("protocol: jsonl, approve: {turn: 1}", "[a]"), 2, "already"},
		{withDecisions("protocol: jsonl, approve: {a: ['{{b}}']}", "[a]"), 2, "cannot hold {{b}}"},
		{withDecisions(`protocol: repl, ready: a, approve: "y\n"`, "[a]"), 2, "Enter alone"},
		{withAgentAndCase("{model: openai/m}", "turns: [a, {approve: true}]"), 5, "nothing to approve"},
		{withTalk("{input: a, checks: [{confirmed: {tools: b}}]}"), 5, "needs `phrase`"},
		{withAgentAndCase("{url: 'http://h', deny: {body: '{{why}}'}}", "turns: [a, {deny: true}]"), 2, "in turn 2, unknown name {{why}}"},
		{withService("approve: {}"), 2, "needs a `url` or a `body`"},
		{withService("body: {}, form: {}"), 2, "not both"},
		{withService("capture: {a: {header: b, path: c}}"), 2, "both path and header"},
		{withService("capture: {a: {pattern: '('}}"), 2, "regular expression"},
		{withService("answer: {where: {'a[0]': b}}"), 2, "write a.0"},
		{withService("history: {a: '{{text}}'}"), 2, "no request sends"},
		{withService("body: '{{history}}', history: {a: '{{txet}}'}"), 2, `did you mean "text"?`},
		{withService("before: [{url: '/{{turn_uuid}}'}]"), 2, "takes a turn"},
	}...)
}
