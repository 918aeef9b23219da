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

const (
	orderScript = "testdata/order.yaml"
	orderCalls  = 3
	question    = "Two teas and a crème brûlée for table seven, please."
	answer      = "Two teas ☕ and a \"crème brûlée\" for table 7.\n\nThat is £9.75 <with VAT & service>."
)

// toolResults are what the programs' tools work out from the script's
// arguments. Each answers one call of one reply, and is not in the script.
var toolResults = []struct {
	reply, call int
	text        string
}{
	{0, 0, "tea costs 250p"},
	{0, 1, "crème brûlée costs 475p"},
	{1, 0, "table 7 owes 975p"},
}

func TestScript(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program, _ bool) {
		steps, err := os.ReadFile(orderScript)
		must(t, err)
		project := newProject(t)
		project.writeSuite(p, "    script:\n"+indent(string(steps), "      "))
		wantAnswer(t, run(t, project.offbook("test", "--json", "order.offbook.yaml")))
	})
}

func TestRecordReplayAndMiss(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program, stream bool) {
		project := newProject(t)
		project.writeSuite(p, "")
		wantAnswer(t, project.record(orderScript, "test", "--json", "order.offbook.yaml"))

		cassette := filepath.Join(project.dir, "order.cassettes", "order.json")
		recorded, err := os.ReadFile(cassette)
		must(t, err)
		if strings.Contains(string(recorded), key) {
			t.Errorf("the cassette holds the key:\n%s", recorded)
		}
		if streams := strings.Count(string(recorded), "text/event-stream"); stream && streams != orderCalls || !stream && streams != 0 {
			t.Errorf("%d of %d replies were streamed:\n%s", streams, orderCalls, recorded)
		}

		wantAnswer(t, run(t, project.offbook("test", "--json", "order.offbook.yaml")))
		wantMiss(t, project, p, cassette)
	})
}

// wantMiss asks a question that was not recorded.
func wantMiss(t *testing.T, project project, p program, cassette string) {
	t.Helper()
	cmd := project.offbook(append([]string{"exec", "--cassette", cassette, "--", built("tap")}, p.command...)...)
	cmd.Stdin = strings.NewReader(strings.Replace(question, "seven", "eleven", 1))
	missed := run(t, cmd)
	if missed.exit != 3 {
		t.Errorf("exit status %d, want 3 for a miss, from %s", missed.exit, missed)
	}
	var seen struct {
		Requests int
		Failed   bool
		Stderr   string
	}
	if err := json.Unmarshal([]byte(missed.stdout), &seen); err != nil {
		t.Fatalf("%v in the output of %s", err, missed)
	}
	if seen.Requests != 1 || !seen.Failed {
		t.Errorf("the program sent %d requests and failed: %t; want it to fail after one", seen.Requests, seen.Failed)
	}
	// The program can know the recorded question only from the miss's difference.
	for _, want := range []string{"table seven", "--mode record"} {
		if !strings.Contains(seen.Stderr, want) {
			t.Errorf("the program's error lacks %q:\n%s", want, seen.Stderr)
		}
	}
}

func (p project) writeSuite(agent program, script string) {
	p.t.Helper()
	checks := []string{
		fmt.Sprintf("size(trace.spans) == %d", orderCalls),
		fmt.Sprintf("trace.spans.all(span, span.dialect == %q)", agent.dialect),
	}
	for _, result := range toolResults {
		paired := fmt.Sprintf("p.result.call_id == trace.spans[%d].tool_calls[%d].id", result.reply, result.call)
		if agent.dialect == gemini {
			// Gemini's ids are optional, and LangChain sends none back.
			paired = "!has(p.result.call_id) || " + paired
		}
		checks = append(checks, fmt.Sprintf(
			`trace.spans[%d].messages.exists(m, m.parts.exists(p, has(p.result) && p.result.text.contains(%q) && (%s)))`,
			result.reply+1, result.text, paired))
	}
	var suite strings.Builder
	fmt.Fprintf(&suite, "version: 1\nagent:\n  command: %s\nchecks:\n", p.json(agent.command))
	for _, check := range checks {
		fmt.Fprintf(&suite, "  - expr: %s\n", p.json(check))
	}
	fmt.Fprintf(&suite, "cases:\n  - name: order\n    input: %s\n%s", p.json(question), script)
	must(p.t, os.WriteFile(filepath.Join(p.dir, "order.offbook.yaml"), []byte(suite.String()), 0o600))
}

func (p project) json(value any) []byte {
	p.t.Helper()
	text, err := json.Marshal(value)
	must(p.t, err)
	return text
}

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func wantAnswer(t *testing.T, o outcome) {
	t.Helper()
	var report struct {
		Cases []struct{ Status, Output string }
	}
	must(t, json.Unmarshal([]byte(o.succeeded(t).stdout), &report))
	if len(report.Cases) != 1 || report.Cases[0].Status != "passed" || report.Cases[0].Output != answer {
		t.Fatalf("want one case that passed with the answer %q from %s", answer, o)
	}
}
