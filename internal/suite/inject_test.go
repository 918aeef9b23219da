package suite

import (
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/source"
)

const faultSuite = `version: 1
agent: {command: [a]}
tools: {one: {canned: {f: a}}, two: {http: "http://h", names: [f, g]}}
checks: [{equals: x}]
cases:
  - faults:
      - {model: 1, status: 429, retry_after: 0}
      - {model: [3, 2], delay: 200ms, hang: false}
      - {model: 4, delay: 1.5, hang: true}
      - {tool: f, call: [1, 2], status: 500}
      - {tool: f, call: 3, cut: true}
      - {tool: g, error: down}
  - faults: [{model: all, malformed: true}]
`

func TestLoadFaults(t *testing.T) {
	s := mustLoad(t, faultSuite)
	at := func(line int) source.Pos { return source.Pos{File: suiteFile, Line: line} }
	wantEqual(t, [][2]any{
		{s.Cases[0].Faults, []fault.Fault{
			{Pos: at(7), Calls: []int{1}, Effect: fault.Status, Status: 429, RetryAfter: new(time.Duration(0))},
			{Pos: at(8), Calls: []int{2, 3}, Effect: fault.Delay, Delay: 200 * time.Millisecond},
			{Pos: at(9), Calls: []int{4}, Effect: fault.Hang, Delay: 1500 * time.Millisecond},
			{Pos: at(10), Tool: "f", Calls: []int{1, 2}, Effect: fault.Status, Status: 500},
			{Pos: at(11), Tool: "f", Calls: []int{3}, Effect: fault.Cut},
			{Pos: at(12), Tool: "g", Effect: fault.Error, Message: "down"},
		}},
		{s.Cases[1].Faults, []fault.Fault{{Pos: at(13), Effect: fault.Malformed}}},
	})
}

func TestAnMCPServerMayHaveAnyTool(t *testing.T) {
	s := mustLoad(t, withFaults("{tool: other, cut: true}")+"\ntools: {a: {canned: {f: b}}, b: {mcp: [c]}}")
	wantEqual(t, [][2]any{{s.Cases[0].Faults[0].Tool, "other"}})
}

func withFaults(list string) string { return withCase("- faults: [" + list + "]") }

var misshapenFaults = []badSuite{
	{withCase("- faults: {model: 1, cut: true}"), 5, `dash before "model"`},
	{withFaults("{status: 500}"), 5, "either the model or a tool"},
	{withFaults("{model: 1, tool: f, status: 500}"), 5, "either the model or a tool"},
	{withFaults("{model: 1}"), 5, "does nothing"},
	{withFaults("{model: 0, cut: true}"), 5, "counted from 1"},
	{withFaults("{model: [], cut: true}"), 5, "counted from 1"},
	{withFaults("{model: openai/m, cut: true}"), 5, "or all"},
	{withFaults("{model: all, call: 2, cut: true}"), 5, "`model: [1, 2]`"},
	{withFaults("{model: 1, status: 200}"), 5, "from 400 to 599"},
	{withFaults("{model: 1, error: a}"), 5, "`status: 500`"},
	{withFaults("{model: 1, cut: true, retry_after: 1}"), 5, "goes with a status"},
	{withFaults("{model: 1, status: 429, retry_after: -1}"), 5, "must be a time"},
	{withFaults("{model: 1, delay: 0}"), 5, "more than 0"},
	{withFaults("{model: 1, hang: 5s}"), 5, "true or false"},
	{withFaults("{tool: a, hang: true, role: main}"), 5, "either the model or a tool"},
	{withFaults("{tool: f, error: true}"), 5, "the text"},
}

var senselessFaults = []badSuite{
	{withFaults("{model: 1, cut: false}"), 5, "does nothing"},
	{withFaults("{model: 1, status: 500, hang: true}"), 5, "both status and hang"},
	{withFaults("{model: [2, 1], cut: true},\n  {model: [3, 2], delay: 1}"), 6, "s.offbook.yaml:5 strike the same call"},
	{withFaults("{model: all, cut: true},\n  {model: 9, delay: 1}"), 6, "the same call"},
	{withFaults("{model: 9, cut: true},\n  {model: all, delay: 1}"), 6, "the same call"},
	{withFaults("{tool: '{{a}}', cut: true}"), 5, "cannot hold a template"},
	{withFaults("{tool: f, cut: true}"), 5, "has no tools"},
	{withFaults("{tool: forcast, cut: true}") + "\ntools: {a: {canned: {forecast: b}}}", 5, `did you mean "forecast"?`},
	{withCase("- {output: a, faults: [{model: 1, cut: true}]}"), 5, "never strike"},
}
