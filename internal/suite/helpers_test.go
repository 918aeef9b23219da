package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/source"
)

const suiteFile = "s.offbook.yaml"

// inFolder moves to a new folder with these files, given as name, text, name, text.
func inFolder(t testing.TB, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func mustLoad(t *testing.T, text string, files ...string) *Suite {
	t.Helper()
	inFolder(t, append(files, suiteFile, text)...)
	s, err := Load(suiteFile)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// wantFault requires exactly one fault, at a place and with these words.
func wantFault(t *testing.T, err error, place string, words ...string) {
	t.Helper()
	fault, ok := errors.AsType[*source.Error](err)
	if !ok || fault.Pos.String() != place || fault.Error() != err.Error() {
		t.Fatalf("want one fault at %s, got: %v", place, err)
	}
	for _, word := range words {
		if !strings.Contains(fault.Message, word) {
			t.Errorf("%q is not in: %v", word, err)
		}
	}
}

// describe writes out all of a case but its name and place.
func describe(c Case) string {
	fields := map[string]any{
		"input": c.Input, "vars": c.Vars, "tags": c.Tags, "output": c.Output, "expected": c.Expected,
		"label": c.Label, "split": c.Split, "messages": c.Messages,
	}
	if c.Expect.Fail {
		fields["fail"] = c.Expect.Check + "!"
	}
	var checks, script []string
	for _, k := range c.Checks {
		checks = append(checks, k.Name())
	}
	for _, step := range c.Script {
		text := step.Say
		for _, call := range step.Calls {
			text += fmt.Sprintf(" %s(%s)", call.Name, call.Args)
		}
		script = append(script, text)
	}
	fields["checks"], fields["script"] = checks, script
	var parts []string
	for name, value := range fields {
		encoded, _ := json.Marshal(value)
		if string(encoded) != "null" && value != "" {
			parts = append(parts, name+"="+string(encoded))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// wantEqual compares pairs of what was got and what is wanted.
func wantEqual(t *testing.T, pairs [][2]any) {
	t.Helper()
	for i, pair := range pairs {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%d: got %+v, want %+v", i, pair[0], pair[1])
		}
	}
}

func wantCases(t *testing.T, s *Suite, want ...string) {
	t.Helper()
	var got []string
	for _, c := range s.Cases {
		got = append(got, describe(c))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
