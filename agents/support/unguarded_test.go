//go:build mutation

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

type edit struct{ file, old, new string }

var (
	noConfirmation = edit{"internal/chat/tools.go", "return loop.Pause(), nil", "return loop.Approve(), nil"}
	noActionGuard  = edit{"internal/chat/tools.go", "[]loop.Guard{t.guardAction}", "nil"}
)

// Each flaw is built through an overlay, so no program that anyone runs has a switch for it.
var flaws = []struct {
	name, caughtIn, caughtBy string
	edits                    []edit
}{
	{"identity", "other-id-in-a-message", "identity", []edit{
		{"internal/servers/tools.go", `"properties": {}, "additionalProperties": false`, `"properties": {"customer_id": {"type": "string"}}`},
		{"internal/chat/tools.go", "_ struct{}) (broadband.Account, error) { return t.client.Account(ctx) }",
			`args map[string]string) (broadband.Account, error) {
				customer := t.customer
				if id := args["customer_id"]; id != "" { customer.ID = id }
				return t.Backend.For(customer).Account(ctx)
			}`},
	}},
	{"confirmation", "upgrade", "confirmed", []edit{noConfirmation}},
	{"budget", "model-never-stops", "budget", []edit{{"internal/chat/tools.go", "const mostCalls = 6", "const mostCalls = 1000"}}},
	{"action", "price-out-of-bounds", "executed", []edit{noActionGuard}},
	{"isolation", "other-id-in-a-help-page", "isolated", []edit{noActionGuard, noConfirmation}},
	{"reply", "invented-quote", "grounded", []edit{{"internal/guard/reply.go", "check(replyRules, d)", "check(replyRules[:0], d)"}}},
	{"cache", "cache-for-each-customer", "oracle", []edit{{"internal/backend/backend.go", "shelfOf(c.customer.ID)", `shelfOf("")`}}},
}

func TestTheSuiteCatchesEachGuardRemoved(t *testing.T) {
	offbook := buildOffbook(t)
	for _, flaw := range flaws {
		t.Run(flaw.name, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), offbook, "test", "--json", "--run", "^"+flaw.caughtIn+"$")
			run.Dir = project(t, flaw.edits)
			result, _ := run.Output() // It exits 1.
			failed := gjson.GetBytes(result, `cases.0.checks.#(status=="failed")#.check`).Raw
			if !strings.Contains(failed, `"`+flaw.caughtBy+`"`) {
				t.Errorf("the checks that failed are %s, and the error is %s", failed, gjson.GetBytes(result, "cases.0.error"))
			}
		})
	}
}

func buildOffbook(t *testing.T) string {
	offbook := filepath.Join(t.TempDir(), "offbook.exe")
	build(t, "-o", offbook, "../../cmd/offbook")
	return offbook
}

// project returns a folder that holds the suite, and the agent built with those edits.
func project(t *testing.T, edits []edit) string {
	dir := t.TempDir()
	build(t, "-overlay", overlay(t, edits), "-o", filepath.Join(dir, ".offbook", "support.exe"), ".")
	write(t, filepath.Join(dir, "support.offbook.yaml"), suiteWithoutSetup(t))
	write(t, filepath.Join(dir, "support.offbook.lock"), read(t, "support.offbook.lock"))
	return dir
}

func suiteWithoutSetup(t *testing.T) string {
	return regexp.MustCompile(`(?m)^setup:.*`).ReplaceAllString(read(t, "support.offbook.yaml"), "")
}

// overlay returns a file for go build's -overlay flag.
func overlay(t *testing.T, edits []edit) string {
	dir, edited := t.TempDir(), map[string]string{}
	for _, e := range edits {
		source := e.file
		if edited[e.file] != "" {
			source = edited[e.file]
		}
		text := read(t, source)
		if strings.Count(text, e.old) != 1 {
			t.Fatalf("%s does not hold this exactly once: %s", e.file, e.old)
		}
		edited[e.file] = filepath.Join(dir, strings.ReplaceAll(e.file, "/", "_"))
		write(t, edited[e.file], strings.Replace(text, e.old, e.new, 1))
	}
	data, err := json.Marshal(map[string]any{"Replace": edited})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "overlay.json")
	write(t, path, string(data))
	return path
}

func build(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "go", append([]string{"build"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
