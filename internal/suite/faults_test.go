package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/source"
)

// These make a suite whose added text starts on line 5, or on line 2.
func withCase(text string) string {
	return "version: 1\nagent: {command: [cat]}\nchecks: [{equals: x}]\ncases:\n" + text
}

func withTop(text string) string {
	return "version: 1\n" + text + "\nchecks: [{equals: x}]\ncases: [{output: a}]"
}

func withAgent(agent string) string {
	return "version: 1\nagent: " + agent + "\nchecks: [{equals: x}]\ncases: [{name: a, input: b, vars: {customer: c}}, {input: d, vars: {customer: e}}]"
}

type badSuite struct {
	text  string
	line  int
	words string
}

// misshapen suites are refused by the JSON Schema too.
var misshapen = []badSuite{
	{"", 1, "offbook init"},
	{"cases: [{output: a, checks: [{equals: a}]}]", 1, "`version: 1`"},
	{"cases: [{new: 1}]\nversion: 2\nnewer: 1", 2, "version 2, which is newer"},
	{"version: one", 1, "must be 1"},
	{"version: 1\n", 1, "no cases"},
	{"version: 1\ncases: []", 2, "no cases"},
	{withTop("mach: {}"), 2, `did you mean "match"?`},
	{withTop("tests: []"), 2, `did you mean "cases"?`},
	{withTop("scores: {}"), 2, `unknown key "scores"`},
	{withTop("roles: {}"), 2, "roles gives each role a name"},
	{withTop("timeout: 3"), 2, "under `agent:`"},
	{withTop("setup: make build"), 2, "`setup: [make, build]`"},
	{withTop("match: {masks: [a]}"), 2, `did you mean "mask"?`},
	{withTop("upstreams: {a: localhost:80}"), 2, "http://"},
	{withTop("upstreams: {a/b: 'http://h'}"), 2, "only letters"},
	{withTop("prices: {m: {input: 1}}"), 2, "needs `output`"},
	{withTop("prices: {m: {input: -1, output: 1}}"), 2, "0 or more"},
	{withTop("limits: {requests_per_minute: 0}"), 2, "more than 0"},
	{withAgent("{}"), 2, "agent needs"},
	{withAgent("{comand: [a]}"), 2, `did you mean "command"?`},
	{withAgent("{command: [a], workspace: {ignore: b}}"), 2, "workspace needs `path`"},
	{withAgent("{command: python3 agent.py}"), 2, "`command: [python3, agent.py]`"},
	{withAgent("{command: a | b}"), 2, "`command: [sh, -c, \"a | b\"]`"},
	{withAgent("{command: []}"), 2, "needs a program"},
	{withAgent("{command: [a], model: openai/m}"), 2, `"model" does not go with "command"`},
	{withAgent("{model: openai/m, env: {}}"), 2, `"env" does not go with "model"`},
	{withAgent("{command: [a], protocol: rpl, ready: a}"), 2, "unknown protocol"},
	{withAgent("{command: [a], ok_exit: []}"), 2, "ok_exit is empty"},
	{withAgent("{command: [a], timeout: 0}"), 2, "more than 0"},
	{withAgent("{command: [a], env: [A=b]}"), 2, "{NAME: value}"},
	{withAgent("{model: gpt-4o}"), 2, "PROVIDER/NAME"},
	{withAgent("{model: antropic/m}"), 2, `did you mean "anthropic"?`},
	{withAgent("{model: openai/m, max_tokens: 0}"), 2, "more than 0"},
	{withAgent("{model: openai/m, schema: [a]}"), 2, "JSON Schema"},
	{withCase("  input: a"), 5, `dash before "input"`},
	{withCase("- What is it?"), 5, "not a case file"},
	{withCase("- 7"), 5, "must be a mapping"},
	{withCase("- input: a\n  chekcs: []"), 6, `did you mean "checks"?`},
	{withCase("- input: a\n  assert: []"), 6, `did you mean "checks"?`},
	{withCase("- input: a\n  contains: b"), 6, "under `checks:`"},
	{withCase("- input: a\n  vars:\n    b: c\n    checks: [{equals: d}]"), 8, "indented under vars"},
	{withCase("- input: a\n  checks:\n    contains: b"), 7, `dash before "contains"`},
	{withCase("- input: a\n  checks:"), 6, "checks is empty"},
	{withCase("- input: a\n  checks:\n  - contaims: b"), 7, `did you mean "contains"?`},
	{withCase("- input: a\n  checks:\n  - contains:"), 7, "quotes"},
	{withCase("- output:"), 5, "quotes"},
	{withCase("- expect: Paris"), 5, "`expected`"},
	{withCase("- script: []"), 5, "script is empty"},
	{withCase("- script: [hello]"), 5, "`say: TEXT`"},
	{withCase("- script: [{usage: {input: 1}}]"), 5, "`say: TEXT`"},
	{withCase("- script: [{call: f}]"), 5, "{tool: f}"},
	{withCase("- script: [{call: []}]"), 5, "empty"},
	{withCase("- script: [{call: {name: f}}]"), 5, `did you mean "tool"?`},
	{withCase("- script: [{call: {args: {}}}]"), 5, "needs `tool`"},
	{withCase("- script: [{call: {tool: f, args: [1]}}]"), 5, "args must be a mapping"},
	{withCase("- script: [{call: {tool: f}, calls: [{tool: g}]}]"), 5, "both call and calls"},
	{withCase("- messages: []"), 5, "messages is empty"},
	{withCase("- messages:\n  - {role: assistent, content: a}"), 6, `did you mean "assistant"?`},
	{withCase("- messages:\n  - {role: assistant, contnet: a}"), 6, `did you mean "content"?`},
}

var senseless = []badSuite{
	{"version: 1\ncases:\n- {name: a, output: b}", 3, `"a" has no check`},
	{"version: 1\ncases:\n- {output: b, expected: c, checks: []}", 3, `equals: "{{expected}}"`},
	{"version: 1\ncases:\n- {input: a, checks: [{equals: b}]}", 3, "has no agent"},
	{"version: 1\nchecks: [{equals: '{{expected}}'}]\ncases: [{output: a}, {output: b}]", 2, "give the case an `expected`"},
	{"version: 1\nagent: {model: openai/m}\nchecks: [{equals: a}]\ncases: [{vars: {q: b}}]", 4, "has no input"},
	{withTop("redact: ['a*']"), 2, "matches empty text"},
	{withTop("match: {mask: ['(']}"), 2, "not a regular expression"},
	{withTop("match: {ignore: ['a..b']}"), 2, "not a JSON path"},
	{withTop("upstreams: {a: 'http://u:p@h'}"), 2, "credential"},
	{withAgent("{command: [python3 agent.py]}"), 2, "`command: [python3, agent.py]`"},
	{withAgent("{command: [a], timeout: soon}"), 2, "30s"},
	{withAgent("{command: [a, '{{custmer}}']}"), 2, `case "a" at s.offbook.yaml:4: unknown name {{custmer}}; did you mean "customer"?`},
	{withAgent("{command: [a], protocol: jsonl, env: {A: '{{customer}}', B: '{{gateway}}'}}"), 2, "serves many cases"},
	{withAgent("{model: openai/m, prompt: '{{gateway}}'}"), 2, "only in agent.command"},
	{withAgent("{model: 'openai/{{customer}}'}"), 2, "cannot hold a template"},
	{withAgent("{model: openai/m, schema: none.json}"), 2, "no file none.json"},
	{strings.Replace(withCase("- vars: {gateway: a}"), "cat", "'{{gateway}}'", 1), 2, "{{vars.gateway}}"},
	{withCase("- {name: a, input: b}\n- {name: a, input: c}"), 6, "the one at s.offbook.yaml:5"},
	{withCase("- name: ''"), 5, "one line of text"},
	{withCase("- vars:\n    script: [{say: a}]"), 6, "indented under vars"},
	{withCase("- vars:\n    input: a"), 6, "indented under vars"},
	{withCase("- {vars: {a: 1}, vars.a: 2}"), 5, "given twice"},
	{withCase("- input: {{x}}"), 5, "in quotes"},
	{withCase("- input: '{{input}}'"), 5, "itself"},
	{withCase("- name: a\n  input: '{{x}}'"), 6, `case "a" at s.offbook.yaml:5: unknown name {{x}}`},
	{withCase("- script:\n  - call:\n      tool: f\n      args:\n        a: '{{x}}'"), 9, "unknown name {{x}}"},
	{withCase("- checks:\n  - not: {contains: '{{x}}'}"), 6, "unknown name {{x}}"},
	{withCase("- input: a\n  expect: {fail: equal}"), 6, `did you mean "equals"?`},
	{withCase("- output: a\n  script: [{say: b}]"), 6, "would never run"},
	{withCase("- messages: [{role: user, content: a}]"), 5, "no assistant message"},
	{withCase("- messages: [{role: assistant}]"), 5, "needs `content`"},
	{withCase("- messages: [{role: assistant, content: [{type: tool_use}]}]"), 5, `unknown type "tool_use"`},
	{withCase("- messages: [{role: assistant, tool_calls: [{function: {name: f, argumnets: a}}]}]"), 5, `did you mean "arguments"?`},
	{withCase("- messages: [{role: user, tool_calls: []}]"), 5, "only an assistant"},
}

var (
	allMisshapen = slices.Concat(misshapen, misshapenTools, misshapenAgents, misshapenTurns, misshapenFaults)
	allSenseless = slices.Concat(senseless, senselessTools, senselessAgents, senselessTurns, senselessFaults)
)

func TestBadSuites(t *testing.T) {
	for _, table := range [][]badSuite{allMisshapen, allSenseless} {
		for _, c := range table {
			t.Run(c.words, func(t *testing.T) {
				_, err := parse(suiteFile, []byte(c.text))
				wantFault(t, err, fmt.Sprintf("%s:%d", suiteFile, c.line), c.words)
			})
		}
	}
}

func TestAVarMayHaveTheNameOfACaseKeyIfItIsUsed(t *testing.T) {
	s := mustLoad(t, withCase("- {input: '{{label}}', vars: {label: a}}"))
	wantCases(t, s, `input="a" vars={"label":"a"}`)
}

func FuzzSuite(f *testing.F) {
	for _, text := range []string{commandSuite, modelSuite, toolSuite, serviceSuite, replSuite, faultSuite} {
		f.Add(text)
	}
	for _, c := range allSenseless {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse("missing/"+suiteFile, []byte(text))
		wantSoundOrPlaced(t, s, err)
	})
}

// wantSoundOrPlaced requires a fault with a place, or else cases that can all run.
func wantSoundOrPlaced(t *testing.T, s *Suite, err error) {
	t.Helper()
	if err != nil {
		if fault, ok := errors.AsType[*source.Error](err); !ok || fault.Pos.File == "" {
			t.Fatalf("no place: %v", err)
		}
		return
	}
	names := map[string]bool{"": true}
	for _, c := range s.Cases {
		checked := len(c.Checks)+len(s.Checks) > 0 || slices.ContainsFunc(c.Turns, func(turn Turn) bool { return turn.Checks != nil })
		if names[c.Name] || !checked || !c.Given() && s.Agent == nil {
			t.Fatalf("loaded %q: %s", c.Name, describe(c))
		}
		names[c.Name] = true
	}
	if len(s.Cases) == 0 {
		t.Fatal("loaded no cases")
	}
}
