package suite

import (
	"fmt"
	"strings"
	"testing"
)

const replSuite = `version: 1
agent: {command: [chat, "{{customer}}"], protocol: repl, ready: "{{you}}> "}
cases:
  - vars: {customer: daniel, order: 7}
    expect: {fail: contains}
    turns:
      - Hello, I am {{customer}}
      - user: I am {{customer}}
        vars: {customer: sarah, plan: fast}
        script: [{say: "{{input}}?"}, {say: "{{plan}}"}]
        checks: [{contains: "{{plan}}"}]
      - {input: 1.10, script: [{say: "{{input}}"}]}
      - simulate: {model: openai/org/m, goal: "Refund {{order}}\nfor {{customer}}"}
`

func describeTurns(c Case) (turns []string) {
	for _, turn := range c.Turns {
		turns = append(turns, fmt.Sprintf("%q %v %d", turn.Input, turn.Vars, len(turn.Checks)))
	}
	return turns
}

func TestLoadTurns(t *testing.T) {
	s := mustLoad(t, replSuite)
	c := s.Cases[0]
	wantCases(t, s, `fail="contains!" input="Hello, I am daniel" script=["I am sarah?","fast","1.10"] vars={"customer":"daniel","order":7}`)
	const later = "map[customer:sarah order:7 plan:fast]"
	wantEqual(t, [][2]any{
		{s.Agent.Protocol, REPL},
		{s.Agent.Prompts, []string{"{{you}}> "}},
		{describeTurns(c), []string{`"Hello, I am daniel" map[customer:daniel order:7] 0`, `"I am sarah" ` + later + " 1", `"1.10" ` + later + " 0", `"" ` + later + " 0"}},
		{c.Turns[1].Pos.Line, 8},
		{c.Turns[3].Simulate, &Simulation{"openai", "org/m", "Refund 7\nfor sarah", 5}},
		{c.TurnScope(&c.Turns[1]).Input, "I am sarah"},
		{c.TurnScope(&c.Turns[1]).Vars["customer"], "sarah"},
		{c.TurnScope(&c.Turns[3]).Input, "Refund 7\nfor sarah"},
	})
}

func TestAConversationStartsWithItsFirstTurn(t *testing.T) {
	wantCases(t, mustLoad(t, withTalk("{turns: [a, b], script: [{say: '{{input}}'}]}\n- turns: [{simulate: {model: openai/m, goal: c}}]")),
		`input="a" script=["a"]`, `input="c"`)
	wantCases(t, mustLoad(t, withCase("- turns: [one is enough for any command]")), `input="one is enough for any command"`)
}

func TestMadeNamesTellConversationsApart(t *testing.T) {
	s := mustLoad(t, withAgentAndCase("{url: 'http://h', command: [a]}", strings.Join([]string{
		"input: Hi", "turns: [Hi, a]", "turns: [Hi, b]", "turns: [Hi, {input: a, vars: {v: 1}}]", "turns: [Hi, {input: a, new_session: true}]",
		"turns: [Hi, {simulate: {model: openai/m, goal: a}}]", "{input: Hi, faults: [{model: 1, cut: true}]}", "{input: Hi, faults: [{model: 2, cut: true}]}",
		"turns: [Hi, {user: a, checks: [{equals: b}]}]",
	}, "\n- ")))
	for _, c := range s.Cases[:8] {
		if len(c.Name) != len("hi-")+8 {
			t.Errorf("%s is named %q", c.Pos, c.Name)
		}
	}
	// These name cassettes that users have committed, so they must never change.
	wantEqual(t, [][2]any{{s.Cases[1].Name, "hi-0f6fa4a7"}, {s.Cases[6].Name, "hi-a4c1789b"}, {s.Cases[8].Name, s.Cases[1].Name + "-2"}})
}

func TestTurnsAndFaultsInCaseFilesAreData(t *testing.T) {
	for file, text := range map[string]string{
		"c.csv": "Input,Turns,Faults,Plan\n" + `,["{{a}}", {"user": "b", "checks": [{"equals": "{{b}}"}]}],{model: 1, status: 429},p` + "\nc,,,p\n",
		"c.tsv": "input\tturns\tfaults\tplan\n\t\"- '{{a}}'\n- user: b\n  checks: [equals: '{{b}}']\"\t[{model: 1, status: 429}]\tp\nc\t\t\tp\n",
		"c.jsonl": `{"input": "", "turns": ["{{a}}", {"user": "b", "checks": [{"equals": "{{b}}"}]}], "faults": [{"model": 1, "status": 429}], "plan": "p"}` +
			"\n" + `{"input": "c", "turns": null, "faults": [], "plan": "p"}`,
	} {
		s := mustLoad(t, withTalk(file), file, text)
		wantCases(t, s, `input="{{a}}" vars={"plan":"p"}`, `input="c" vars={"plan":"p"}`)
		wantEqual(t, [][2]any{
			{describeTurns(s.Cases[0]), []string{`"{{a}}" map[plan:p] 0`, `"b" map[plan:p] 1`}},
			{s.Cases[0].Faults[0].Status, 429},
			{s.Cases[1].Turns == nil && s.Cases[1].Faults == nil, true},
		})
	}
}

// withTalk makes a suite whose agent can hold a conversation, and whose case starts on line 5.
func withTalk(text string) string { return withAgentAndCase("{command: [a], protocol: jsonl}", text) }

var misshapenTurns = []badSuite{
	{withTalk("turns: []"), 5, "turns is empty"},
	{withTalk("turns: Hello"), 5, "must be a list"},
	{withTalk("turns: [a]\n  input: b"), 6, "input or turns"},
	{withTalk("turns: [a]\n  input: ''"), 6, "input or turns"},
	{withTalk("turns: [a]\n  output: b"), 6, "turns would never run"},
	{withTalk("turns: [a]\n  messages: [{role: assistant, content: b}]"), 6, "turns would never run"},
	{withTalk("turns:\n  - a\n  - checks: [{equals: b}]"), 7, "needs `input`, `simulate`"},
	{withTalk("turns:\n  - a\n  - My address: 1 High St"), 7, "in quotes"},
	{withTalk("turns: [{Input: a}]"), 5, `did you mean "input"?`},
	{withTalk("turns: [{message: a}]"), 5, `did you mean "input"?`},
	{withTalk("turns: [{role: user, content: a}]"), 5, "`messages`"},
	{withTalk("turns: [[a]]"), 5, "not a list"},
	{withTalk("turns: [null]"), 5, "quotes"},
	{withTalk("turns: [{input: a, user: b}]"), 5, "both input and user"},
	{withTalk("turns: [{input: a, vars: {checks: []}}]"), 5, "indented under vars"},
	{withTalk("turns: [{simulate: a}]"), 5, "goal:"},
	{withTalk("turns: [{simulate: {goal: a}}]"), 5, "needs `model`"},
	{withTalk("turns: [{simulate: {model: m, goal: a}}]"), 5, "PROVIDER/NAME"},
	{withTalk("turns: [{simulate: {model: openai/m, goal: a, max_turns: 51}}]"), 5, "from 1 to 50"},
	{withTalk("simulate: {}"), 5, "`turns:`"},
}

var senselessTurns = []badSuite{
	{withCase("- turns:\n  - a\n  - b"), 7, "`protocol: jsonl` or `protocol: repl`"},
	{withCase("- turns: [{simulate: {model: openai/m, goal: a}}]"), 5, "answers once"},
	{withTalk("turns:\n  - a\n  - {input: b, new_session: true}"), 7, "`url` agent"},
	{withTalk("turns: [{input: a, vars: {new_session: true}}]"), 5, "indented under vars"},
	{withTalk("turns: [{input: a, script: [{say: b}]}]\n  script: [{say: c}]"), 6, "so do its turns"},
	{withTalk("turns: ['{{input}}']"), 5, "itself"},
	{withTalk("turns: [{simulate: {model: openai/m, goal: ' '}}]"), 5, "goal is empty"},
	{withTalk("turns:\n  - {input: a, checks: [{equals: '{{v}}'}]}\n  - {input: b, vars: {v: 1}}"), 6, "unknown name {{v}}"},
	{withTalk("turns: [" + strings.Repeat("a,", mostItems) + "a]"), 5, "at most 1000"},
	{withAgentAndCase("{command: [a], protocol: repl, ready: '>'}", "turns:\n  - a\n  - |\n    b\n"), 7, "line break"},
	{withAgentAndCase("{model: openai/m, prompt: '{{v.a}}'}", "{vars: {v: {a: 1}}, turns: [a, {input: b, vars: {v: 2}}]}"), 2, "in turn 2, unknown name"},
	{"version: 1\nagent: {model: openai/m}\ncases: [{turns: [a, b]}]", 3, "has no check"},
	{"version: 1\nchecks: [{equals: a}]\ncases: [{turns: [a]}]", 3, "has no agent"},
}
