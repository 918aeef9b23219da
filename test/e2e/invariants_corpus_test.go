package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"
)

// rawCall finds a call in the file's own bytes, so that the count shares no code with the harness.
var rawCall = regexp.MustCompile(`"name":"(\w+)"\},"id":"([^"]+)","type":"function"`)

func TestCorpusTrajectoriesAreGradedAsMessages(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder of real trajectories")
	}
	raw, err := os.ReadFile(filepath.Join(corpus, "judge", "tau_airline_trajectories.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]bool{}
	for _, call := range rawCall.FindAllSubmatch(raw, -1) {
		tools[string(call[1])] = true
	}

	// Each count is checked as it is, and must be refused when it is one too high.
	var cases bytes.Buffer
	total, reused := 0, 0
	for line := range bytes.Lines(raw) {
		calls := rawCall.FindAllSubmatch(line, -1)
		counts, ids := map[string]int{}, map[string]bool{}
		for _, call := range calls {
			counts[string(call[1])]++
			ids[string(call[2])] = true
		}
		if total += len(calls); len(ids) < len(calls) {
			reused++
		}
		checks := fmt.Appendf(nil, `{"budget": {"tool_calls": %d}}`, len(calls))
		for tool := range tools {
			checks = fmt.Appendf(checks, `, {"requested": {"tool": %q, "times": %d}}, {"not": {"requested": {"tool": %[1]q, "times": %[3]d}}}`,
				tool, counts[tool], counts[tool]+1)
		}
		fmt.Fprintf(&cases, `{"name": "task-%s-%s", "messages": %s, "checks": [%s]}`+"\n",
			gjson.GetBytes(line, "task_id"), gjson.GetBytes(line, "trial"), gjson.GetBytes(line, "messages").Raw, checks)
	}
	if total != 1164 || len(tools) != 14 || reused != 49 {
		t.Fatalf("counted %d calls of %d tools, with ids reused in %d trajectories", total, len(tools), reused)
	}

	dir := t.TempDir()
	for name, text := range map[string][]byte{"tau.jsonl": cases.Bytes(), "tau.offbook.yaml": []byte("version: 1\ncases: tau.jsonl\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "offbook", "test", "--json")
	command.Dir = dir
	out, err := command.Output()
	var report struct{ Summary struct{ Passed int } }
	if err != nil || json.Unmarshal(out, &report) != nil || report.Summary.Passed != 200 {
		t.Errorf("%v: %s\n%s", err, gjson.GetBytes(out, "summary"), gjson.GetBytes(out, `cases.#(status!="passed").checks.#(status!="passed")`))
	}
}
