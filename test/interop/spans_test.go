//go:build linux

package interop_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tracedSuite holds for every framework. Only close_shop is listed, since no span tells its refusal from a result.
const tracedSuite = `version: 1
agent: {command: %s, protocol: jsonl, timeout: 2m, env: {OTEL_SDK_DISABLED: "false"}}
tools:
  local: {in_process: [close_shop], refused: ^Blocked}
cases:
  - name: runs
    input: Tea for table 7
    script: [{call: {tool: get_price, args: {item: tea}}}, {call: {tool: place_order, args: {table: 7}}}, {say: It is 2.50.}]
    checks:
      - executed: {tool: place_order, args: {table: 7}, times: 1}
      - sequence: [get_price, place_order]
      - identity: {arg: table, is: "7"}
      - not: {executed: refund}
      - expr: trace.spans.filter(s, s.kind == "tool").map(s, s.source + " " + s.text) == ["span 2.50", "span ordered"]
  - name: throws
    input: Cake
    script: [{call: {tool: get_price, args: {item: cake}}}, {say: None.}]
    checks:
      - executed: {tool: get_price, times: 1}
      - not: {executed: place_order}
      - expr: trace.spans[1].is_error && trace.spans[1].text == "no such item"
  - name: invalid
    input: Tea
    script: [{call: {tool: place_order, args: {table: window}}}, {say: No such table.}]
    checks: [{requested: place_order}, {not: {executed: place_order}}]
  - name: refused
    input: Close
    script: [{call: {tool: close_shop}}, {say: I may not.}]
    checks: [{requested: close_shop}, {not: {executed: close_shop}}]
  - name: denied
    script: &refund [{call: {tool: refund, args: {table: 7}}}, {say: As you wish.}]
    turns: [{user: Refund}, {user: "No"}]
    checks: [{requested: refund}, {not: {executed: refund}}]
  - name: approved
    script: *refund
    turns: [{user: Refund, checks: [{not: {executed: refund}}]}, {user: CONFIRM, checks: [{executed: refund}]}]
    checks: [{confirmed: {tools: [refund], phrase: CONFIRM}}]
%s`

// pydanticHooks are calls that have a span, and never reach the tool.
const pydanticHooks = `  - name: hook retries
    input: Tea
    script: [{call: {tool: place_order, args: {table: 13}}}, {say: Closed.}]
    checks: [{requested: place_order}, {not: {executed: place_order}}]
  - name: hook defers
    script: [{call: {tool: place_order, args: {table: 14}}}, {say: Very well.}]
    turns: [{user: Tea}, {user: "No"}]
    checks: [{requested: place_order}, {not: {executed: place_order}}]
`

const vercelDefaults = `  - name: arguments as the tool got them
    input: Tea
    script: [{call: {tool: place_order, args: {table: 7}}}, {say: Done.}]
    checks: [{executed: {tool: place_order, args: {tip: 0}}}]
`

// Python's exporter sends protobuf, and Node's JSON. One process takes every case, so its batches come late.
func TestToolSpans(t *testing.T) {
	t.Parallel()
	for name, agent := range map[string]struct {
		command []string
		more    string
	}{
		"pydantic-ai": {python("pydantic_spans.py"), pydanticHooks},
		"vercel-6":    {node("vercel-spans.js", "6"), vercelDefaults},
		"vercel-7":    {node("vercel-spans.js", "7"), vercelDefaults},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command, err := json.Marshal(agent.command)
			must(t, err)
			p, suite := newProject(t), fmt.Sprintf(tracedSuite, command, agent.more)
			must(t, os.WriteFile(filepath.Join(p.dir, "spans.offbook.yaml"), []byte(suite), 0o666))
			got := run(t, p.offbook("test", "-j", "1", "--repeat", "3")).succeeded(t)
			if want := fmt.Sprint(3*strings.Count(suite, "- name:"), " passed"); !strings.Contains(got.String(), want) {
				t.Errorf("want %s from %s", want, got)
			}
		})
	}
}
