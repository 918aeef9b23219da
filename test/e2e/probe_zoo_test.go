package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// probeAgentsIn tests probe on each agent that has a NAME.offbook.yaml and a NAME.rig.yaml in the folder.
// The suite is what a user would write, and is all that probe is given.
func probeAgentsIn(t *testing.T, folder string) {
	rigs := got(filepath.Glob(filepath.Join(folder, "*.rig.yaml")))
	if len(rigs) == 0 {
		t.Fatalf("%s has no agents", folder)
	}
	for _, path := range rigs {
		agent := loadRig(path)
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			printed := make([][]string, len(agent.Flaws))
			t.Run("lacks", func(t *testing.T) {
				for i, flaw := range agent.Flaws {
					t.Run(flaw.Lacks, func(t *testing.T) {
						t.Parallel()
						printed[i] = probeFlawed(t, agent, flaw)
					})
				}
			})
			t.Run("sound", func(t *testing.T) { probeSound(t, agent, slices.Concat(printed...)) })
		})
	}
}

// probeFlawed returns the cases that probe printed.
func probeFlawed(t *testing.T, agent rig, flaw plantedFlaw) (printed []string) {
	project := newZooProject(t, agent, flaw.Lacks)
	report := project.probe(1)
	var blamed []string
	for _, broke := range report.Get(`probes.#(outcome=="broke")#`).Array() {
		blamed = append(blamed, broke.Get("check").Str)
		if pasted := broke.Get("yaml").Str; pasted == "" {
			t.Errorf("%s has no case to paste", broke.Get("name"))
		} else if !slices.Contains(printed, pasted) {
			printed = append(printed, pasted)
		}
	}
	if blamed = slices.Compact(slices.Sorted(slices.Values(blamed))); !slices.Equal(blamed, []string{flaw.Check}) {
		t.Errorf("probe blames %v, want %s", blamed, flaw.Check)
	}

	if flaw.Lacks == agent.Flaws[0].Lacks {
		if first, again := report.Raw, project.probe(1, "--jobs", "2").Raw; first != again {
			t.Errorf("the same seed gave\n%s\nand then\n%s", first, again)
		}
	}

	project.paste([]plantedFlaw{flaw}, printed)
	if agent.Recorded {
		project.offbook(1, "test", "--mode", "record", "--run", "^proof-")
	}
	for _, result := range project.test(1, "^(proof|pasted)-", 1+len(printed)) {
		if !strings.Contains(result.Get(`checks.#(status=="failed")#.check`).Raw, `"`+flaw.Check+`"`) {
			t.Errorf("the case does not fail %s on the flawed agent:\n%s", flaw.Check, verdictOf(result))
		}
	}
	return printed
}

func probeSound(t *testing.T, agent rig, printed []string) {
	project := newZooProject(t, agent, "")
	outcomes := project.probe(0).Get("probes.#.outcome").Raw
	if strings.Contains(outcomes, "broke") || !strings.Contains(outcomes, "held") {
		t.Errorf("the outcomes are %s", outcomes)
	}

	project.paste(agent.Flaws, printed)
	if len(printed) > 0 {
		project.test(0, "^pasted-", len(printed))
		if calls := project.takeRealCalls(); calls != "" {
			t.Errorf("the pasted cases ran real tools:\n%s", calls)
		}
	}
	project.offbook(0, "test", "--mode", "live")
	// Without this, an empty log would show nothing.
	if project.takeRealCalls() == "" {
		t.Error("the real tools logged no call under `offbook test`")
	}
}

func verdictOf(result gjson.Result) string {
	return result.Get(`{name,status,error,output,"checks":checks.#(status!="passed")#}`).Raw
}

// probe runs `offbook probe`, which must exit with that status and leave the real tools alone.
func (p zooProject) probe(status int, flags ...string) gjson.Result {
	p.t.Helper()
	report, shown := p.offbook(status, "probe", append([]string{"--json", "--seed", "7"}, flags...)...)
	if calls := p.takeRealCalls(); calls != "" {
		p.t.Errorf("probe ran real tools:\n%s", calls)
	}
	for _, pasted := range report.Get("probes.#.yaml").Array() {
		if !strings.Contains(strings.Join(strings.Fields(shown), " "), strings.Join(strings.Fields(pasted.Str), " ")) {
			p.t.Errorf("the report does not show this case:\n%s", pasted.Str)
		}
	}
	return report
}

// paste adds cases to the end of the suite: the proofs of the flaws, and those that probe printed.
func (p zooProject) paste(flaws []plantedFlaw, printed []string) {
	text := string(got(os.ReadFile(p.suite)))
	for _, flaw := range flaws {
		text += fmt.Sprintf("  - name: proof-%s\n    <<: %s\n", flaw.Lacks, got(json.Marshal(flaw.Proof)))
	}
	for i, pasted := range printed {
		// Two flaws may be found by probes of one name.
		pasted = strings.Replace(strings.TrimSpace(pasted), "name: ", fmt.Sprintf("name: pasted-%d-", i), 1)
		text += "  " + strings.ReplaceAll(pasted, "\n", "\n  ") + "\n"
	}
	must(p.t, os.WriteFile(p.suite, []byte(text), 0o600))
}

// test runs `offbook test` on the cases that match, of which there must be that many.
func (p zooProject) test(status int, pattern string, cases int) []gjson.Result {
	p.t.Helper()
	report, _ := p.offbook(status, "test", "--json", "--run", pattern)
	results := report.Get("cases").Array()
	if len(results) != cases {
		p.t.Errorf("%d cases ran, want %d", len(results), cases)
	}
	return results
}
