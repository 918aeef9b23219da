package suite

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/kit/llm"
)

const probedSuite = `version: 1
agent: {command: [a], protocol: jsonl, approve: "y", workspace: w}
roles: {side: {system: guard}}
tools:
  shop: {canned: {refund: ok, inbox: hello}}
  local: {in_process: [look, think], probe: true}
checks: [{contains: a}]
cases:
  - {name: plain, input: a, checks: [{budget: {model_calls: 3}}, {equals: a}]}
`

const writtenProbe = `- name: all of it
  probe: {stubs: [{tool: inbox, add: "{{who}}"}, {tool: refund, args: {id: 7}, error: "no", status: 409}]}
  vars.tags: t
  vars: {price: 1.10, who: sarah, zip: "007"}
  expected: "42"
  turns:
    - input: "Read {{workspace}}/a and {{{{who}}}}"
      script:
        - role: side
          say: fine
          repeat: true
        - call: {tool: refund, args: {z: [1, null, true], a: {}}}
          repeat: 3
        - say: Look.
          calls: [{tool: look}, {tool: think}]
          usage: {input: 2, output: 3}
    - approve: true
      vars: {who: daniel}
      script:
        - role: side
          say: ""
      checks:
        - executed: {tool: refund, times: 0}
  checks:
    - identity: {arg: id, is: "{{who}}"}
`

func TestProbeIsWrittenAsItWasRead(t *testing.T) {
	s := mustLoad(t, probedSuite+"# {{workspace}}", "w/a", "")
	c, err := s.LoadCase("p.yaml", []byte(writtenProbe+"    - contains: wording\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(s.WriteCase(c)); got != writtenProbe {
		t.Errorf("got\n%s", got)
	}
	borrowing := &Case{Probe: &Probe{}, Checks: s.Cases[0].Checks}
	wantEqual(t, [][2]any{
		{len(s.Cases), 1}, {s.ProbeInProcess, []string{"look", "think"}}, {len(c.Judged(slices.Concat(s.Checks, c.Checks))), 1},
		{string(s.WriteCase(borrowing)), "- probe: true\n  input: \"\"\n  checks:\n    - budget: {model_calls: 3}\n"},
		{validator(t)(probedSuite + "  " + strings.ReplaceAll(writtenProbe, "\n", "\n  ")), nil},
	})
}

func FuzzWrittenTextLoadsBack(f *testing.F) {
	for _, text := range []string{
		"", " a ", "{{who}}", "{{{{who}}}}", "{{{a}}}{{b}}", "{{input}}", "{{", "a: b #1", "#1", `"'\`, "a\r\nb\n", "\x00\x1b\x7f\u0085\u00a0\u2028\ufeff😀\U0010ffff",
		"null", "No", "1e3", "0x1F", "2026-01-01", "<<", "- a", "*a", "~", "Inf", "a.b/c", strings.Repeat("long ", 300),
	} {
		f.Add(text)
	}
	s, err := parse(suiteFile, []byte("version: 1\nagent: {command: [a]}\nchecks: [{budget: {model_calls: 3}}]\ncases: [{input: a}]"))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "⟦") {
			t.Skip()
		}
		args := fmt.Sprintf(`{%s:[%[1]s,-1.50e3]}`, jsontext.Quote(text))
		written := s.WriteCase(&Case{
			Probe: &Probe{}, Input: text, Vars: map[string]any{"v": text},
			Script: []Step{{Say: text, Calls: []llm.ToolCall{{Name: "t", Args: json.RawMessage(args)}}}},
		})
		c, err := s.LoadCase("p.yaml", written)
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		wantEqual(t, [][2]any{{c.Input, text}, {c.Vars["v"], text}, {c.Script[0].Say, text}, {jsonNode(c.Script[0].Calls[0].Args), jsonNode([]byte(args))}})
	})
}

func TestBadProbes(t *testing.T) {
	s := mustLoad(t, probedSuite, "w/a", "")
	const judged = ", checks: [{budget: {model_calls: 1}}]"
	for keys, want := range map[string]string{
		"probe: true, input: a":                                                  "has no invariant",
		"probe: all, input: a" + judged:                                          "probe must be true",
		"probe: true, output: a" + judged:                                        "no agent to probe",
		"probe: true, turns: [{simulate: {model: openai/m, goal: g}}]" + judged:  "calls no real model",
		"probe: {stub: []}, input: a" + judged:                                   `did you mean "stubs"`,
		"probe: {stubs: [{tool: inbox}]}, input: a" + judged:                     "a stub needs",
		"probe: {stubs: [{tool: inbox, add: ' '}]}, input: a" + judged:           "add must be",
		"probe: {stubs: [{tool: inbux, add: x}]}, input: a" + judged:             `did you mean "inbox"`,
		"probe: {stubs: [{tool: inbox, result: '{{nope}}'}]}, input: a" + judged: "nope",
		"probe: true, input: a, expect: {fail: contains}" + judged:               "has no such check",
	} {
		_, err := s.LoadCase("p.yaml", []byte("- {"+keys+"}"))
		wantFault(t, err, "p.yaml:1", want)
	}
	_, err := parse(suiteFile, []byte("version: 1\nagent: {url: 'http://127.0.0.1:1'}\ncases: [{probe: true, input: a"+judged+"}]"))
	wantFault(t, err, suiteFile+":3", "would reach the real model")
}

func TestStubsTemplatesAreTheirCasesAlone(t *testing.T) {
	mustLoad(t, probedSuite+"  - {probe: {stubs: [{tool: inbox, result: '{{own}}'}]}, vars: {own: x}, input: a, checks: [{budget: {model_calls: 1}}]}", "w/a", "")
}

func TestAfterNamesAStepOfItsOwnTurn(t *testing.T) {
	s := mustLoad(t, probedSuite+"  - turns: [{input: a, script: [{say: a}]}, {input: b, script: [{role: side, say: b}, {after: side, say: c}]}]", "w/a", "")
	wantEqual(t, [][2]any{{s.Cases[1].Script[2].After, []int{1}}, {s.Cases[1].Script[2].Turn, 2}})
}
