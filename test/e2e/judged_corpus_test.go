//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/wire"
)

func judgeRows(t *testing.T, name string) (rows []gjson.Result) {
	t.Helper()
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder that holds judge/")
	}
	path := filepath.Join(corpus, "judge", name)
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range bytes.Lines(text) {
		rows = append(rows, gjson.ParseBytes(line))
	}
	return rows
}

// workbench runs offbook in a folder of its own.
type workbench struct {
	*testing.T
	dir string
}

func (w workbench) writeSuite(head string, cases []map[string]any) {
	var lines bytes.Buffer
	for _, c := range cases {
		must(w.T, json.NewEncoder(&lines).Encode(c))
	}
	must(w.T, os.WriteFile(filepath.Join(w.dir, "cases.jsonl"), lines.Bytes(), 0o600))
	must(w.T, os.WriteFile(filepath.Join(w.dir, "s.offbook.yaml"), []byte("version: 1\ncases: cases.jsonl\n"+head), 0o600))
}

func (w workbench) offbook(args ...string) (document gjson.Result, status int) {
	command := exec.Command("offbook", append(args, "--json")...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = w.dir, &stderr
	out, err := command.Output()
	if !gjson.ValidBytes(out) {
		w.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return gjson.ParseBytes(out), exitStatus(err)
}

func TestCorpusTauBenchPassRatesAndItsUnchangedTrials(t *testing.T) {
	trajectories := judgeRows(t, "tau_airline_trajectories.jsonl")
	w, rewards := workbench{t, t.TempDir()}, [50][4]string{}
	for _, row := range trajectories {
		rewards[row.Get("task_id").Int()][row.Get("trial").Int()] = fmt.Sprint(row.Get("reward").Int())
	}
	var cases []map[string]any
	for task, trials := range rewards {
		cases = append(cases, map[string]any{"name": fmt.Sprint("task-", task), "input": strings.Join(trials[:], " ")})
	}
	const agent = "checks: [equals: 1]\nagent: {command: [sh, -c, 'cut -d \" \" -f %s']}"
	w.writeSuite(fmt.Sprintf(agent, "$OFFBOOK_REPEAT"), cases)
	all, _ := w.offbook("test", "--repeat", "4")
	for k, want := range [][2]float64{{0.42, 0.42}, {0.2733, 0.5667}, {0.22, 0.66}, {0.2, 0.72}} {
		if row := all.Get("pass_k").Array()[k]; math.Abs(row.Get("pass_hat_k").Num-want[0]) > 5e-5 || math.Abs(row.Get("pass_at_k").Num-want[1]) > 5e-5 {
			t.Errorf("got %s, want %v", row, want)
		}
	}
	trials := []string{"1", "2", "3", "4"}
	for _, trial := range trials {
		w.writeSuite(fmt.Sprintf(agent, trial), cases)
		w.offbook("test", "--out", trial)
	}
	least := 1.0
	for _, base := range trials {
		for _, next := range trials {
			compared, status := w.offbook("compare", base, next)
			if least = min(least, compared.Get("p").Num); status != 0 || compared.Get("verdict").Str == "regression" {
				t.Errorf("%s to %s: %s", base, next, compared.Get("reason"))
			}
		}
	}
	if math.Abs(least-0.387) > 5e-4 {
		t.Errorf("the least p is %v", least)
	}
}

// replayLLMBar answers as each judge did in LLMBar. It knows a case by the id in its input, and the order by the first answer.
func replayLLMBar(t *testing.T, verdicts []gjson.Result) string {
	byID := map[string]map[string]gjson.Result{}
	for _, row := range verdicts {
		byID[row.Get("id").Str] = row.Get("verdicts").Map()
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		serveModel(w, wire.Recognize(r.Method, r.URL.Path, nil), body, func(model, last string) string {
			lines := strings.Split(last, "\n")
			order := map[string]int{"one": 0, "two": 1}[lines[5]]
			winner := byID[lines[1]][model].Array()[order]
			if winner.Type == gjson.Null {
				return "No verdict was parsed."
			}
			return fmt.Sprintf(`{"reason": "as recorded", "winner": "%c"}`, "AB"[(int(winner.Int())-1)^order])
		})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCorpusLLMBarKappas(t *testing.T) {
	verdicts := judgeRows(t, "llmbar_verdicts.jsonl")
	w, upstream := workbench{t, t.TempDir()}, "openai="+replayLLMBar(t, verdicts)
	var cases []map[string]any
	for _, row := range verdicts {
		cases = append(cases, map[string]any{"input": row.Get("id").Str, "output": "one", "label": row.Get("label").Int(), "tags": row.Get("subset").Str})
	}
	for model, want := range map[string]struct{ natural, all, consistent float64 }{
		"GPT-4/Vanilla_NoRules": {0.8369, 0.5226, 97}, "GPT-4/Vanilla": {0.8977, 0.6565, 95}, "GPT-4/Metrics_Reference": {0.8977, 0.7234, 96},
		"ChatGPT/Vanilla": {0.6025, -0.1837, 71}, "LLaMA2/Vanilla": {0.5732, -0.1138, 79}, "Falcon/CoT": {0.1034, 0.0513, 14},
	} {
		w.writeSuite("checks: [judge: {model: openai/"+model+", rubric: Better., against: two}]", cases)
		natural, _ := w.offbook("calibrate", "--mode", "live", "--upstream", upstream, "--tag", "natural")
		all, _ := w.offbook("calibrate", "--mode", "live", "--upstream", upstream)
		if math.Abs(natural.Get("parts.0.kappa").Num-want.natural) > 5e-5 || math.Abs(all.Get("parts.0.kappa").Num-want.all) > 5e-5 ||
			natural.Get("position.consistent").Num != want.consistent {
			t.Errorf("%s: got %s and %s, with %s; want %v", model, natural.Get("parts.0.kappa"), all.Get("parts.0.kappa"), natural.Get("position"), want)
		}
	}
}

func TestCorpusLLMBarMcNemar(t *testing.T) {
	verdicts := judgeRows(t, "llmbar_verdicts.jsonl")
	w := workbench{t, t.TempDir()}
	for _, row := range []struct {
		base, next, subset, want string
	}{
		{"GPT-4/Vanilla", "GPT-4/Vanilla_NoRules", "", "33 5 2.128e-06 regression"},
		{"GPT-4/Vanilla", "GPT-4/Vanilla_NoRules", "natural", "3 0 0.125 inconclusive"},
		{"GPT-4/Metrics_Reference", "GPT-4/Vanilla", "", "20 6 0.004678 regression"},
		{"GPT-4/Vanilla", "ChatGPT/Vanilla", "natural", "16 1 0.0001373 regression"},
	} {
		for out, model := range map[string]string{"base": row.base, "next": row.next} {
			var cases []map[string]any
			for _, v := range verdicts {
				if row.subset == "" || v.Get("subset").Str == row.subset {
					cases = append(cases, map[string]any{"name": v.Get("id").Str, "output": v.Get("verdicts").Map()[model].Get("0").Raw, "expected": v.Get("label").Raw})
				}
			}
			w.writeSuite(`checks: [equals: "{{expected}}"]`, cases)
			w.offbook("test", "--out", out)
		}
		c, _ := w.offbook("compare", "base", "next")
		if got := fmt.Sprintf("%d %d %.4g %s", c.Get("worse.#").Int(), c.Get("better.#").Int(), c.Get("p").Num, c.Get("verdict")); got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
}
