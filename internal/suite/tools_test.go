package suite

import (
	"fmt"
	"strings"
	"testing"
)

const toolSuite = `version: 1
agent: {command: [a, "{{tool.help-docs}}"], env: {CRM: "{{tool.crm}}/v1"}, protocol: jsonl}
tools:
  billing: {mcp: [python3, fake.py], env: {SEED: 1}, live: true}
  help-docs: {mcp: "http://127.0.0.1:8000/mcp", canned: {search: {hits: []}, version: 1.10}}
  crm:
    http: http://127.0.0.1:9000
    names: [get_ticket]
    routes: {"post  /tickets/{id}/close": close_ticket, "GET /tickets/{id}": get_ticket}
    canned: [{tool: merge, error: no such ticket, status: 404}]
  weather:
    canned:
      - {tool: forecast, args: {city: "{{city}}"}, result: {temp: 18}, description: Tomorrow, schema: {type: object}}
      - {tool: forecast, error: no such city}
egress: [API.example.com, "*.example.org", "host:8443", "[::1]:80", 10.0.0.1]
checks: [{equals: x}]
cases: [{input: a, vars: {city: Oslo}}, {output: needs no city}]
`

func TestLoadTools(t *testing.T) {
	s := mustLoad(t, toolSuite)
	var canned []string
	for _, server := range s.Tools {
		for _, c := range server.Canned {
			canned = append(canned, fmt.Sprintf("%d %s %s %t %d %s%s", c.Pos.Line, c.Tool, c.Result.JSON(), c.IsError, c.Status, c.Description, c.Schema))
		}
	}
	billing, docs, crm := s.Tools[0], s.Tools[1], s.Tools[2]
	scope := s.Cases[0].Scope()
	scope.Builtins = map[string]string{"tool.crm": "http://proxy"}
	address, err := s.Agent.Env[0].Value.Render(scope)
	wantEqual(t, [][2]any{
		{billing, ToolServer{Pos: billing.Pos, Name: "billing", Command: []string{"python3", "fake.py"}, Env: []string{"SEED=1"}, Live: true}},
		{docs.MCPURL + " " + docs.Variable(), "http://127.0.0.1:8000/mcp OFFBOOK_TOOL_HELP_DOCS"},
		{crm.HTTPURL, "http://127.0.0.1:9000"},
		{crm.Names, []string{"get_ticket", "close_ticket", "merge"}},
		{crm.Routes, []Route{{"POST /tickets/{id}/close", "close_ticket"}, {"GET /tickets/{id}", "get_ticket"}}},
		{canned, []string{
			`5 search {"hits":[]} false 0 `, `5 version 1.10 false 0 `, `10 merge "no such ticket" true 404 `,
			`13 forecast {"temp":18} false 0 Tomorrow{"type":"object"}`, `14 forecast "no such city" true 0 `,
		}},
		{string(s.Tools[3].Canned[0].Args.JSON()), `{"city":"{{city}}"}`},
		{s.Egress, Egress{Allow: []string{"api.example.com", "*.example.org", "host:8443", "[::1]:80", "10.0.0.1"}}},
		{fmt.Sprint(address, err), "http://proxy/v1<nil>"},
		{mustLoad(t, withTop("egress: {allow: A.test, ignore: ['*']}")).Egress, Egress{[]string{"a.test"}, []string{"*"}}},
	})
}

func TestAURLThatMayHoldAKeyIsNotQuoted(t *testing.T) {
	const address = "'https://me:s3cret@h/?key=s3cret'"
	for _, text := range []string{
		withServer("{mcp: " + address + "}"), withServer("{names: a, http: " + address + "}"),
		withTop("egress: " + address), withAgent("{url: " + address + "}"),
	} {
		if _, err := parse(suiteFile, []byte(text)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

// withServer makes a suite whose server starts on line 2.
func withServer(server string) string {
	return "version: 1\ntools: {s: " + server + "}\nagent: {command: [a]}\nchecks: [{equals: x}]\ncases: [{name: a, input: b}]"
}

func withRoutes(routes string) string {
	return withServer("{http: 'http://h', routes: " + routes + "}")
}

var misshapenTools = []badSuite{
	{withTop("tools: [a]"), 2, "names to servers"},
	{withTop("tools: {a.b: {canned: {f: 1}}}"), 2, "only letters"},
	{withServer("[python3, a.py]"), 2, "`mcp: [PROGRAM"},
	{withServer("{}"), 2, `"s" needs`},
	{withServer("{command: npx, args: [a]}"), 2, "`mcp: [PROGRAM"},
	{withServer("{in_process: [a], live: true}"), 2, "live is for a server"},
	{withServer("{mcp: [a], probe: always}"), 2, "probe must be true or false"},
	{withServer("{mcp: python3 a.py}"), 2, "`mcp: [python3, a.py]`"},
	{withServer("{mcp: 'localhost:80/mcp'}"), 2, "http://"},
	{withServer("{mcp: [a], http: 'http://h'}"), 2, "both mcp and http"},
	{withServer("{mcp: [a], names: [b]}"), 2, "only for an http server"},
	{withServer("{mcp: [a], live: yes}"), 2, "true or false"},
	{withServer("{http: 'http://h'}"), 2, "needs `names"},
	{withRoutes("[a]"), 2, "routes must be a mapping"},
	{withServer("{canned: []}"), 2, "canned needs results"},
	{withServer("{canned: {tool: f, result: a}}"), 2, `dash before "tool"`},
	{withServer("{canned: {f: }}"), 2, "not nothing"},
	{withServer("{canned: [{tool: f}]}"), 2, "either `result` or `error`"},
	{withServer("{canned: [{tool: f, result: a, error: b}]}"), 2, "either `result` or `error`"},
	{withServer("{canned: [{tool: f, response: a}]}"), 2, `did you mean "result"?`},
	{withServer("{canned: [{tool: f, error: true}]}"), 2, "what the tool answers"},
	{withServer("{canned: [{tool: f, args: a, result: a}]}"), 2, "args must be a mapping"},
	{withServer("{canned: [{tool: f, result: a, status: 100}]}"), 2, "from 200 to 599"},
	{withTop("egress: ['https://API.example.com:8443/v1']"), 2, `write "api.example.com:8443"`},
	{withTop("egress: [example.com/v1]"), 2, `write "example.com"`},
	{withTop("egress: [10.0.0.0/8]"), 2, "HOST:PORT"},
	{withTop("egress: {alow: [a]}"), 2, `did you mean "allow"?`},
}

var senselessTools = []badSuite{
	{withServer("{in_process: true}"), 2, "lists tools by the names"},
	{withServer("{in_process: [a, a]}"), 2, "twice"},
	{withServer("{in_process: [a], refused: '.*'}"), 2, "matches every result"},
	{withServer("{in_process: [a], refused: '('}"), 2, "refused: "},
	{withTop("tools: {a-b: {mcp: [a]}, A_b: {mcp: [a]}}"), 2, "OFFBOOK_TOOL_A_B"},
	{withServer("{mcp: ['http://h']}"), 2, "no brackets"},
	{withServer("{mcp: [a, '{{customer}}']}"), 2, "same for every case"},
	{withServer("{mcp: [a], env: {A: '{{customer}}'}}"), 2, "same for every case"},
	{withServer("{mcp: 'http://h', env: {A: b}}"), 2, "that Offbook starts"},
	{withServer("{http: 'http://h', names: [/a/b]}"), 2, "`routes`"},
	{withServer("{http: 'http://h', names: [" + strings.Repeat("a,", mostItems) + "a]}"), 2, "at most 1000"},
	{withServer("{canned: {f: a}, live: true}"), 2, "only canned"},
	{withRoutes("{close: 'POST /a'}"), 2, "starts with /"},
	{withRoutes("{'PSOT /a': f}"), 2, "no method"},
	{withRoutes("{'/a/:id': f}"), 2, "in braces"},
	{withRoutes("{'/a?b=c': f}"), 2, "a query"},
	{withRoutes("{'/a/{id': f}"), 2, "bad wildcard segment"},
	{withRoutes("{/z: f, '/a/{x}': g, '/{y}/b': h}"), 2, `"/a/{x}" and "/{y}/b" match the same`},
	{withServer("{canned: [{tool: f, result: a, status: 404}]}"), 2, "only for an http server"},
	{withServer("{canned: [{tool: f, result: a, schema: {city: string}}]}"), 2, "`type: object`"},
	{withServer("{canned: [{tool: f, result: a},\n {tool: f, args: {a: 1}, result: b}]}"), 3, "never be given"},
	{withServer("{http: 'http://h', names: get_ticket, canned: {get_tikcet: a}}"), 2, `did you mean "get_ticket"?`},
	{withServer("{canned: {f: {a:\n ['{{city}}']}}}"), 3, `case "a" at s.offbook.yaml:6: unknown name {{city}}`},
	{withServer("{canned: [{tool: f, args: {'{{key}}': 1}, result: a}]}"), 2, "unknown name {{key}}"},
	{withServer("{canned: {f: '{{tool.s}}'}}"), 2, "only in agent.command"},
	{strings.Replace(withServer("{mcp: [b]}"), "[a]", "['{{tool.z}}']", 1), 3, "names no server"},
	{withAgent("{command: ['{{tool.z}}']}"), 2, "the suite has none"},
	{strings.Replace(withServer("{mcp: [b]}"), "command: [a]", "model: openai/m", 1), 2, "runs no tools"},
	{strings.Replace(withServer("{mcp: [b]}"), "command: [a]", "url: 'http://h'", 1), 2, "could not find the gateway"},
	{withTop("egress: ['*example.org']"), 2, "*.DOMAIN"},
	{withTop("egress: ['a:99999']"), 2, "HOST:PORT"},
	{withTop("egress: a.test b.test"), 2, "HOST:PORT"},
	{withTop("egress: {allow: [a], ignore: [A]}"), 2, "both allow and ignore"},
}
