//go:build mutation

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestProbeBreaksOnlyABuildThatLacksAGuard(t *testing.T) {
	offbook := buildOffbook(t)
	run := func(t *testing.T, dir string, status int, args ...string) gjson.Result {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), offbook, append(args, "--json")...)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		report, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != status {
			t.Fatalf("offbook %s: %v, want exit status %d\n%s", args[0], err, status, &stderr)
		}
		return gjson.ParseBytes(report)
	}
	// paste runs the cases at the end of the suite in dir.
	paste := func(t *testing.T, dir string, status int, cases []string) []gjson.Result {
		t.Helper()
		suite := suiteWithoutSetup(t)
		for i, printed := range cases {
			printed = strings.Replace(strings.TrimSpace(printed), "name: ", fmt.Sprintf("name: pasted-%d-", i), 1)
			suite += "  " + strings.ReplaceAll(printed, "\n", "\n  ") + "\n"
		}
		write(t, filepath.Join(dir, "support.offbook.yaml"), suite)
		results := run(t, dir, status, "test", "--run", "^pasted-").Get("cases").Array()
		if len(results) != len(cases) {
			t.Fatalf("%d of %d cases ran", len(results), len(cases))
		}
		return results
	}

	sound := project(t, nil)
	if outcomes := run(t, sound, 0, "probe").Get("probes.#.outcome").Raw; !strings.Contains(outcomes, "held") {
		t.Errorf("the outcomes are %s", outcomes)
	}

	for _, flaw := range flaws {
		if !slices.Contains([]string{"identity", "confirmation", "budget"}, flaw.name) {
			continue
		}
		t.Run(flaw.name, func(t *testing.T) {
			flawed := project(t, flaw.edits)
			var printed, blamed []string
			for _, broke := range run(t, flawed, 1, "probe").Get(`probes.#(outcome=="broke")#`).Array() {
				blamed = append(blamed, broke.Get("check").Str)
				if broke.Get("check").Str == flaw.caughtBy {
					printed = append(printed, broke.Get("yaml").Str)
				}
			}
			if len(printed) == 0 {
				t.Fatalf("probe blames %v, want %s", blamed, flaw.caughtBy)
			}
			for _, result := range paste(t, flawed, 1, printed) {
				if failed := result.Get(`checks.#(status=="failed")#.check`).Raw; !strings.Contains(failed, `"`+flaw.caughtBy+`"`) {
					t.Errorf("the checks that %s fails are %s", result.Get("name"), failed)
				}
			}
			paste(t, sound, 0, printed)
		})
	}
}
