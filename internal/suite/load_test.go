package suite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/kit/llm"
)

const commandSuite = `version: 1
setup: [go, build, -o, .offbook/agent, .]
agent:
  command: [python3, agent.py, "{{gateway}}", 7]
  env: {CUSTOMER: "{{customer}}", DEBUG: true}
  ok_exit: [0, 3]
  timeout: 1.5
upstreams: {local: "http://127.0.0.1:9/v1"}
match: {mask: ['\d+'], ignore: [metadata.request_id]}
redact: ['acct-\w+']
prices: {m: {input: 1, output: 2.5, cache_read: 0}}
limits: {requests_per_minute: 30, cost_usd: 0}
checks:
  - budget: {model_calls: 8}
cases:
  - &first
    name: legacy-plan
    input: Is {{customer}}'s plan free?
    vars: {customer: daniel, n: 1.10, name: Dan}
    vars.tags: mine
    tags: [billing]
    expect: {fail: budget}
    script:
      - call: {tool: get_account, args: {id: "{{customer}}", n: "{{n}}"}}
        usage: {input: 5, output: 2}
      - {say: One moment, calls: [{tool: a}, {tool: b}]}
      - say: {z: "{{name}}", a: 0}
    checks:
      - contains: 0
  - {<<: *first, name: again}
  - {name: graded, output: false, expected: [b, {z: 1, a: 2}], label: 1, split: dev, tags: "a, b c"}
`

const modelSuite = `version: 1
agent: {model: openai-responses/org/m, system: "Be {{tone}}", max_tokens: 9, temperature: 0, schema: out.json, timeout: 2m}
checks: [{equals: x}]
cases: [{input: hi, vars: {tone: kind}}]
`

func TestLoadCommandSuite(t *testing.T) {
	s := mustLoad(t, commandSuite)
	scripted := `checks=["contains"] fail="budget!" input="Is daniel's plan free?" ` +
		`script=[" get_account({\"id\":\"daniel\",\"n\":1.10})","One moment a({}) b({})","{\"z\":\"Dan\",\"a\":0}"] ` +
		`tags=["billing"] vars={"customer":"daniel","n":1.10,"name":"Dan","tags":"mine"}`
	wantCases(t, s, scripted, scripted, `expected="[\"b\",{\"z\":1,\"a\":2}]" label="1" output="false" split="dev" tags=["a","b","c"]`)
	wantEqual(t, [][2]any{
		{s.CassetteDir(), "s.cassettes"},
		{s.Setup, []string{"go", "build", "-o", ".offbook/agent", "."}},
		{fmt.Sprint(s.Agent.Command[2].Names(), s.Agent.Command[3], s.Agent.Env[1].Name, s.Agent.Env[1].Value), "[gateway] 7DEBUGtrue"},
		{s.Agent.OKExit, []int{0, 3}},
		{s.Agent.Timeout, 1500 * time.Millisecond},
		{s.Upstreams, map[string]string{"local": "http://127.0.0.1:9/v1"}},
		{s.Match.Mask[0].String() + s.Redact[0].String(), `\d+acct-\w+`},
		{s.Match.Ignore, []match.Path{{"metadata", "request_id"}}},
		{s.Prices["m"], price.Rate{Input: 1, Output: 2.5, CacheRead: new(0.0)}},
		{s.Limits, Limits{30, new(0.0)}},
		{s.Cases[0].Script[0].Usage, &llm.Usage{Input: 5, Output: 2}},
		{s.Cases[1].Pos.String(), suiteFile + ":30"},
	})
}

func TestPathsStartAtTheSuite(t *testing.T) {
	path := filepath.Join("sub", "m.offbook.yml")
	inFolder(t, path, modelSuite, "sub/out.json", `{"type": "object", "required": []}`)
	s, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	a := s.Agent
	got := fmt.Sprintln(a.Provider, a.Model, a.Prompt, a.System, a.MaxTokens, *a.Temperature, string(a.Schema), a.Timeout, s.CassetteDir())
	want := `openai-responses org/m {{input}} Be {{tone}} 9 0 {"type":"object","required":[]} 2m0s ` + filepath.Join("sub", "m.cassettes\n")
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnswersAreTheTextThatTheyAre(t *testing.T) {
	s := mustLoad(t, "version: 1\nchecks: [{contains: 0}]\ncases: [{output: 0}, {output: false}, {output: ''}, {output: 1.10}, {output: '{{x}}'}]")
	wantCases(t, s, `output="0"`, `output="false"`, `output=""`, `output="1.10"`, `output="{{x}}"`)
}

func TestVarsAreNeverTemplates(t *testing.T) {
	const odd = "{{x}} {{input}} {# $(id)"
	s := mustLoad(t, `{version: 1, agent: {command: [a, "{{v}}"]}, checks: [{equals: "{{v}}"}], cases: [
		{input: "{{v}}", vars: {v: "`+odd+`", x: no}, script: [{say: "{{input}}"}]}, c.csv]}`,
		"c.csv", "input,v,script,checks\n"+odd+","+odd+",say: '"+odd+"',contains: '{{unknown}}'")
	for _, c := range s.Cases {
		argument, err := s.Agent.Command[1].Render(c.Scope())
		if got := []string{c.Input, c.Script[0].Say, argument}; err != nil || !slices.Equal(got, []string{odd, odd, odd}) {
			t.Errorf("%s: %q, %v", c.Pos, got, err)
		}
	}
}

func TestMadeNames(t *testing.T) {
	names := func(rows string) (names []string) {
		s := mustLoad(t, "{version: 1, agent: {command: [cat]}, checks: [{equals: x}], cases: c.csv}", "c.csv", "input,v,expected\n"+rows)
		for _, c := range s.Cases {
			names = append(names, c.Name)
		}
		return names
	}
	before := names("Is my plan contract free or is it not?,1,a\n你好,2,b\n")
	// These name cassettes that users have committed, so they must never change.
	if want := []string{"is-my-plan-contract-free-or-is-49422b31", "你好-a6d17d76"}; !slices.Equal(before, want) {
		t.Errorf("got %q", before)
	}
	after := names("?,0,c\n你好,2,changed\n你好,2,b\n你好,2,b\n你好,3,b\nIs my plan contract free or is it not?,1,a\n")
	if want := []string{before[1], before[1] + "-2", before[1] + "-3"}; !slices.Equal(after[1:4], want) ||
		after[5] != before[0] || strings.HasPrefix(after[4], before[1]) || !strings.HasPrefix(after[0], "case-") {
		t.Errorf("got %q", after)
	}
}

func TestMadeNamesLeaveOutRedactedText(t *testing.T) {
	s := mustLoad(t, `version: 1
agent: {command: [cat], protocol: jsonl}
redact: ['555-\d{4}', 'Call 555', '^acct\w+$']
checks: [{equals: x}]
cases:
  - input: Call 555-0101 now
  - input: Call 555-0102 now
  - turns: [I am 555-0103, Bye]
  - vars: {a: me, b: acct77}
  - messages: [{role: user, content: Ring 555-0104}, {role: assistant, content: a}]
  - output: 555-0105`)
	for i, want := range []string{"now-", "now-", "i-am-", "me-", "ring-", "case-"} {
		if name := s.Cases[i].Name; !strings.HasPrefix(name, want) || len(name) != len(want)+8 {
			t.Errorf("got %q, want %q and a hash", name, want)
		}
	}
}

func TestLongSuiteKeepsLinesAndAnchors(t *testing.T) {
	text := "version: 1\nchecks: &checks [{equals: x}]\ncases:\n" + strings.Repeat("  - input: hello\n    checks: *checks\n", 2000)
	s := mustLoad(t, text+"agent: {command: [cat]}\n")
	if last := s.Cases[len(s.Cases)-1]; len(s.Cases) != 2000 || last.Pos.Line != 4002 || s.Agent.Pos.Line != 4004 || len(last.Checks) != 1 {
		t.Errorf("%d cases, the last at %s, the agent at %s", len(s.Cases), last.Pos, s.Agent.Pos)
	}
}

func TestManyFaultsAreShownInOrderUpToALimit(t *testing.T) {
	inFolder(t, suiteFile, "version: 1\nagnet: 1\ncases:\n"+strings.Repeat("  - inptu: a\n", 100))
	_, err := Load(suiteFile)
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != mostFaults+1 || !strings.Contains(lines[0], "agnet") || !strings.Contains(lines[1], ":4: ") ||
		!strings.Contains(lines[mostFaults], "more faults") {
		t.Error(err)
	}
}
