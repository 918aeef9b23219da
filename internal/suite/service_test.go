package suite

import (
	"fmt"
	"strings"
	"testing"
)

const serviceSuite = `version: 1
agent:
  command: [./server, --port, "{{port}}", "{{customer}}"]
  env: {MODEL: "{{gateway}}"}
  url: "http://127.0.0.1:{{port}}/chat/{{uuid}}"
  method: put
  headers: {Authorization: "Bearer {{token}}"}
  body: {message: "{{input}}", thread: "{{thread}}"}
  answer: reply.text
  capture: {thread: thread_id}
  before:
    - {url: /login, body: {user: "{{customer}}"}, capture: {token: token}}
    - {url: "/hello?as={{token}}"}
  ready: /healthz
  restart: true
checks: [{equals: x}]
cases:
  - vars: {customer: daniel}
    turns: [Hello, {input: Hi, new_session: true, vars: {customer: sarah}}]
`

func describeRequest(r WebRequest) string {
	body := "none"
	if r.Body != nil {
		body = string(r.Body.JSON())
	}
	return fmt.Sprintf("%d %s %s %v %s %v", r.Pos.Line, r.Method, r.URL, r.Headers, body, r.Capture)
}

func TestLoadService(t *testing.T) {
	s := mustLoad(t, serviceSuite)
	service := s.Agent.Service
	wantEqual(t, [][2]any{
		{describeRequest(service.Chat), `5 PUT http://127.0.0.1:{{port}}/chat/{{uuid}} [{Authorization Bearer {{token}}}] ` +
			`{"message":"{{input}}","thread":"{{thread}}"} map[thread:thread_id]`},
		{describeRequest(service.Before[0]), `12 POST /login [] {"user":"{{customer}}"} map[token:token]`},
		{describeRequest(service.Before[1]), `13 GET /hello?as={{token}} [] none map[]`},
		{fmt.Sprintln(service.Chat.Answer, service.Ready, service.Restart, service.OwnPort), "reply.text /healthz true true\n"},
		{[]bool{s.Cases[0].Turns[0].NewSession, s.Cases[0].Turns[1].NewSession}, []bool{false, true}},
	})
}

func TestServiceDefaults(t *testing.T) {
	for agent, want := range map[string]string{
		"{url: 'http://h'}":                           `2 POST http://h [] {"input":"{{input}}"} map[]`,
		"{url: 'http://h?q={{input}}', method: GET}":  `2 GET http://h?q={{input}} [] none map[]`,
		"{url: 'http://h/{{input}}', body: null}":     `2 POST http://h/{{input}} [] none map[]`,
		"{url: '{{customer}}/chat', body: {a: true}}": `2 POST {{customer}}/chat [] {"a":true} map[]`,
	} {
		if service := mustLoad(t, withAgent(agent)).Agent.Service; describeRequest(service.Chat) != want || service.OwnPort {
			t.Errorf("%s: got %s", agent, describeRequest(service.Chat))
		}
	}
}

func TestAServiceThatListensMayHaveAScript(t *testing.T) {
	s := mustLoad(t, withAgentAndCase("{url: 'http://h', listen: '[::1]:4010'}", "{input: a, script: [{say: b}], faults: [{model: 1, cut: true}]}"))
	wantEqual(t, [][2]any{{s.Agent.Service.Listen, "[::1]:4010"}})
}

func TestPortAndUUIDAreVarsWhereTheyHaveNoOtherMeaning(t *testing.T) {
	for _, agent := range []string{"{command: [a, '{{port}}', '{{uuid}}']}", "{url: 'http://h:{{port}}'}"} {
		if service := mustLoad(t, withAgentAndCase(agent, "{input: a, vars: {port: 1, uuid: 2}}")).Agent.Service; service != nil && service.OwnPort {
			t.Errorf("%s has its own port", agent)
		}
	}
}

// withAgentAndCase has the agent on line 2, and the case from line 5.
func withAgentAndCase(agent, text string) string {
	return strings.Replace(withCase("- "+text), "{command: [cat]}", agent, 1)
}

func withService(more string) string { return withAgent("{url: 'http://h', " + more + "}") }

var misshapenAgents = []badSuite{
	{withAgent("{command: [a], protocol: repl}"), 2, "needs `ready`"},
	{withAgent("{command: [a], ready: '> '}"), 2, "`protocol: repl`"},
	{withAgent("{command: [a], answer: b}"), 2, "add the `url`"},
	{withAgent("{method: GET}"), 2, "agent needs"},
	{withAgent("{url: /chat}"), 2, "http://"},
	{withAgent("{url: 'localhost:80/chat'}"), 2, "http://"},
	{withService("model: openai/m"), 2, `"model" does not go with "url"`},
	{withService("command: [a], protocol: jsonl"), 2, `"protocol" does not go with "url"`},
	{withService("command: [a], listen: '127.0.0.1:1'"), 2, "remove listen"},
	{withService("env: {A: b}"), 2, "env needs the `command`"},
	{withService("listen: 4010"), 2, "127.0.0.1:4010"},
	{withService("headers: [a]"), 2, "must be a mapping"},
	{withService("capture: [a]"), 2, "{thread: thread_id}"},
	{withService("before: {url: /a}"), 2, `dash before "url"`},
	{withService("before: [{method: GET}]"), 2, "needs `url`"},
	{withService("before: [{path: /a}]"), 2, `did you mean "url"?`},
	{withService("before: [{url: login}]"), 2, "starts with /"},
}

var senselessAgents = []badSuite{
	{withAgent("{command: [a], protocol: repl, ready: ' '}"), 2, "asks for input"},
	{withAgentAndCase("{command: [a], protocol: repl, ready: '>'}", `input: "a\nb"`), 5, "line break"},
	{withAgentAndCase("{command: [a], protocol: repl, ready: '>'}", "name: a"), 5, "has no input"},
	{withAgentAndCase("{url: 'http://h'}", "name: a"), 5, "has no input"},
	{withAgentAndCase("{url: 'http://h'}", "{input: a, script: [{say: b}]}"), 5, "could not find the gateway"},
	{withAgentAndCase("{url: 'http://h'}", "{input: a, faults: [{model: 1, cut: true}]}"), 5, "could not find the gateway"},
	{withService("restart: true"), 2, "restart needs"},
	{withService("listen: '0.0.0.0:4010'"), 2, "loopback"},
	{withService("listen: ':4010'"), 2, "loopback"},
	{withService("listen: '127.0.0.1:0'"), 2, "with a port"},
	{withService("method: PSOT"), 2, `did you mean "POST"?`},
	{withService("headers: {A b: c}"), 2, "one word"},
	{withService("headers: {Ab: c, aB: d}"), 2, "twice"},
	{withService(`headers: {A: "b\n"}`), 2, "one line"},
	{withService(`body: '{"a": "{{input}}"}'`), 2, "as a mapping"},
	{withService("body: {a: [{b: '{{custmer}}'}]}"), 2, `did you mean "customer"?`},
	{withService("answer: '$.choices[0][1].text'"), 2, "write choices.0.1.text"},
	{withService("capture: {a.b: c}"), 2, "only letters"},
	{withService("capture: {uuid: c}"), 2, "another name"},
	{withService("capture: {a: ''}"), 2, "must be a path"},
	{withService("capture: {customer: a}, body: '{{customer}}'"), 2, "{{vars.customer}}"},
	{withService("before: [{url: '/{{a}}', capture: {a: b}}]"), 2, "after the one that captures it"},
	{withService("capture: {a: b}, before: [{url: '/{{a}}'}]"), 2, "after the one that captures it"},
	{withService("body: '{{gateway}}'"), 2, "only in agent.command"},
	{withService("command: [a, '{{customer}}']"), 2, "`restart: true`"},
	{withService("command: [a], ready: '/{{input}}'"), 2, "`restart: true`"},
	{withService("command: [a, '{{uuid}}']"), 2, "only in the requests"},
	{withAgent("{url: 'http://h:{{port}}'}"), 2, "both `url` and the `command`"},
	{withAgent("{url: 'http://h:{{port}}', command: [a]}"), 2, "never told it"},
	{withAgentAndCase("{url: 'http://h', command: [a, '{{port}}']}", "{input: a, vars: {port: 1}}"), 2, "rename the var"},
	{withAgentAndCase("{url: 'http://h', before: [{url: '/{{a}}'}]}", "turns: [b, {input: c, vars: {a: 1}}]"), 2, "in turn 1, unknown name {{a}}"},
}
