//go:build linux

package agents_test

import (
	"context"
	"encoding/json"
	"flag"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/offbook-dev/offbook/test/interop/isolated"
)

// key stands for a user's real key. Only a recording is given it.
const key = "not-a-real-key-0123456789abcdef"

// These zones are 26 hours apart, so no replay falls on the day of its recording.
const recordZone, replayZone = "TZ=Etc/GMT-14", "TZ=Etc/GMT+12"

var replays = flag.Int("replays", 20, "how many times to replay each recording")

// eachSuite runs a test on a copy of each agent's folder, so that no run or cassette lands in the checkout.
func eachSuite(t *testing.T, test func(t *testing.T, suite string)) {
	t.Parallel()
	suites, err := filepath.Glob("*/*.offbook.yaml")
	must(t, err)
	for _, suite := range suites {
		t.Run(filepath.Dir(suite), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(".")))
			test(t, filepath.Join(dir, suite))
		})
	}
}

// TestScript runs each suite as it is committed.
func TestScript(t *testing.T) {
	eachSuite(t, func(t *testing.T, suite string) {
		canFail := false
		for _, v := range offbookTest(t, suite, nil) {
			canFail = canFail || slices.ContainsFunc(v.Checks, func(c check) bool { return c.Status == "failed" })
			if len(v.Notes) > 0 {
				t.Errorf("%s has notes: %q", v.Name, v.Notes)
			}
		}
		if !canFail {
			t.Error("no case shows that the suite's checks can fail; add one with `expect`")
		}
	})
}

// TestRecordAndReplay takes the scripts out of each suite, and has an upstream play them.
func TestRecordAndReplay(t *testing.T) {
	eachSuite(t, func(t *testing.T, suite string) {
		recorded := record(t, suite, unscript(t, suite))
		for i := range *replays {
			t.Run(strconv.Itoa(i+1), func(t *testing.T) {
				t.Parallel()
				if replayed := offbookTest(t, suite, []string{replayZone}); !reflect.DeepEqual(replayed, recorded) {
					t.Errorf("the replay gave\n%+v\nand the recording\n%+v", replayed, recorded)
				}
			})
		}
	})
}

// unscript rewrites a suite with no scripts, and no cases that are meant to fail, and returns what it took.
func unscript(t *testing.T, path string) (tasks []task) {
	text, err := os.ReadFile(path)
	must(t, err)
	var suite struct {
		Cases []object `yaml:"cases"`
		Rest  object   `yaml:",inline"`
	}
	must(t, yaml.Unmarshal(text, &suite))
	suite.Cases = slices.DeleteFunc(suite.Cases, func(c object) bool { return c["expect"] != nil })
	must(t, json.Unmarshal([]byte(jsonText(suite.Cases)), &tasks))
	for _, c := range suite.Cases {
		delete(c, "script")
	}
	text, err = yaml.Marshal(suite)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o600))
	return tasks
}

// record records a suite. The upstream is gone when it returns.
func record(t *testing.T, suite string, tasks []task) []verdict {
	server := httptest.NewServer(newUpstream(t, tasks))
	defer server.Close()
	env, flags := []string{recordZone}, []string{"--mode", "record"}
	for _, name := range []string{"openai", "anthropic", "gemini"} {
		env, flags = append(env, strings.ToUpper(name)+"_API_KEY="+key), append(flags, "--upstream", name+"="+server.URL)
	}
	verdicts := offbookTest(t, suite, env, flags...)
	for i, v := range verdicts {
		verdicts[i].Notes = nil // They say what was recorded.
		cassette, err := os.ReadFile(filepath.Join(strings.TrimSuffix(suite, "offbook.yaml")+"cassettes", v.Name+".json"))
		must(t, err)
		if strings.Contains(string(cassette), key) {
			t.Errorf("the cassette of %s holds the key", v.Name)
		}
	}
	return verdicts
}

type verdict struct {
	Name, Status string
	Checks       []check
	// Notes would tell of a step or a recording that went unused.
	Notes []string
}

type check struct{ Check, Status string }

// offbookTest runs a suite, which must pass, with no key, address or proxy of whoever runs the tests.
func offbookTest(t *testing.T, suite string, env []string, flags ...string) []verdict {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	home := t.TempDir()
	cmd := exec.CommandContext(ctx, isolated.Built("offbook"), append([]string{"test", "--json", suite}, flags...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	cmd.Dir = home
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8", "NO_COLOR=1", "DO_NOT_TRACK=1"}, env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	var report struct{ Cases []verdict }
	must(t, json.Unmarshal(stdout, &report))
	return report.Cases
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
