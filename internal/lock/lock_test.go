package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/suite"
)

const (
	suitePath = "shop.offbook.yaml"
	lockPath  = "shop.offbook.lock"
	runPath   = "baseline/run.json"
)

// inFixture works in a copy of testdata, whose lock is of version 1.
func inFixture(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func rewrite(t *testing.T, path string, change func(string) string) {
	t.Helper()
	text, _ := os.ReadFile(path)
	changed := change(string(text))
	if err := os.WriteFile(path, []byte(changed), 0o600); err != nil || changed == string(text) {
		t.Fatalf("%s did not change: %v", path, err)
	}
}

func replace(t *testing.T, path, old, replacement string) {
	t.Helper()
	rewrite(t, path, func(text string) string { return strings.Replace(text, old, replacement, 1) })
}

func asWindows(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %q", err, want)
	}
}

func mustOpen(t *testing.T) *Lock {
	t.Helper()
	l, err := Open(suitePath)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestLockingAgainWritesTheFixture(t *testing.T) {
	inFixture(t)
	want, _ := os.ReadFile(lockPath)
	removeErr := os.Remove(lockPath)
	_, _, splitErr := mustOpen(t).PinSplit("HOLDOUT", false)
	_, _, baselineErr := mustOpen(t).PinBaseline("baseline", false)
	if got, _ := os.ReadFile(lockPath); !bytes.Equal(got, want) {
		t.Errorf("%v\n%s", errors.Join(removeErr, splitErr, baselineErr), got)
	}
}

func TestChangesToASuite(t *testing.T) {
	const csv = "cases.csv"
	for _, c := range []struct{ file, old, new, want string }{
		{suitePath, "What is the fee?", "What is the Fee?", `shop.offbook.yaml:6: the case "fee" was edited in the locked split "holdout"`},
		{suitePath, "{contains: £45}", "{contains: £4}", `"fee" was edited`},
		{suitePath, "{customer: ann}", "{customer: bob}", `"fee" was edited`},
		{suitePath, "[money, terms]", "[money]", `"fee" was edited`},
		{suitePath, "say: It is £45.", "say: It is £45!", `"fee" was edited`},
		{suitePath, "    tags: [money", "    expect: fail\n    tags: [money", `"fee" was edited`},
		{suitePath, "name: fee", "name: fees", `shop.offbook.lock:7: the case "fee" was removed`},
		{suitePath, "split: holdout", "split: dev", `shop.offbook.yaml:6: the case "fee" was taken out of`},
		{suitePath, "split: dev", "split: HoldOut", `shop.offbook.yaml:5: the case "hello" was added to`},
		{csv, "Paris", "Lyon", `cases.csv:2: the case "france" was edited`},
		{csv, "france,", "spain,What is the capital of Spain?,Madrid,ann,holdout,7\nfrance,", `cases.csv:2: the case "spain" was added`},
		{csv, "\n,Sum 1 23,24,ann,holdout,2", "", `was removed from`},

		{csv, "Rome,ann,,3", "Rome,ann,,3\ncopy,WHAT IS THE  capital\u00a0of france ?,Lyon,ANN,dev,9", `cases.csv:5: the case "copy" duplicates "france" (cases.csv:2)`},
		{suitePath, "input: Hello", "turns: [\"what is\\nthe fee?\\u200b\"]", `shop.offbook.yaml:5: the case "hello" duplicates "fee"`},
		{csv, "Rome,ann,,3", "Rome,ann,,3\nfor-bob,What is the capital of France?,Paris,bob,dev,9", ""},
		{csv, "Rome,ann,,3", "Rome,ann,,3\nother-sum,Sum 12 3,15,ann,dev,9", ""},
		{suitePath, "input: Hello", "input: 'What is the fee?', faults: [{model: 1, status: 500}]", ""},

		{suitePath, "input: Hello", "input: Hi", ""},
		{csv, "Rome", "Milan", ""},
		{suitePath, "[money, terms]", "terms, money # sorted", ""},
		{suitePath, "vars: {customer: ann}", `vars.customer: "ann"`, ""},
		{suitePath, "    split: holdout\n    input: What is the fee?", "    input: >-\n      What is\n      the fee?\n    expect: pass\n    split: Holdout", ""},
		{csv, "name,input,expected,customer,split,id", "Name,INPUT,Expected,Customer,Split,id", ""},

		{lockPath, `"version": 1`, `"version": 2, "more": 1`, "shop.offbook.lock:2: the lock is of version 2"},
		{lockPath, `"version": 1,`, ``, "needs `version`"},
		{lockPath, `"splits"`, `"Splits"`, `unknown key "Splits"`},
		{lockPath, `"fee": "`, `"fee": "0`, "lock:7: the digest of \"fee\" must be 64"},
		{lockPath, `"sha256": "`, `"sha256": "0`, "lock:5: this is not the digest of the split's cases"},
		{lockPath, `  "splits"`, "<<<<<<< HEAD\n  \"splits\"", "merge markers"},
	} {
		t.Run(c.new, func(t *testing.T) {
			inFixture(t)
			replace(t, c.file, c.old, c.new)
			s, err := Load(suitePath)
			if wantError(t, err, c.want); err == nil && len(s.Held) != 3 {
				t.Errorf("%d cases are held, want 3", len(s.Held))
			}
		})
	}
}

func TestOtherLayoutsAreNoEdit(t *testing.T) {
	inFixture(t)
	rewrite(t, "cases.jsonl", func(string) string {
		return `{"split": "holdout", "id": "2", "customer": "ann", "expected": 24, "input": "Sum 1 23"}
{"split": "holdout", "vars": {"id": "1", "customer": "ann"}, "expected": "Paris", "input": "What is the capital of France?", "name": "france"}`
	})
	replace(t, suitePath, "  - cases.csv\n", "")
	replace(t, suitePath, "cases:\n", "cases:\n  - cases.jsonl\n")
	for _, path := range []string{suitePath, lockPath, "cases.jsonl"} {
		rewrite(t, path, asWindows)
	}
	_, err := Load(suitePath)
	wantError(t, err, "")
}

func TestATemplateMovedToACaseFileIsAnEdit(t *testing.T) {
	inFixture(t)
	const greeting = `{"name": "hi", "input": "I am {{customer}}", "vars": {"customer": "ann"}, "split": "new"}`
	replace(t, suitePath, "cases.csv", greeting)
	_, splitErr := mustOpen(t).RemoveSplit("holdout")
	_, _, err := mustOpen(t).PinSplit("new", false)
	wantError(t, errors.Join(splitErr, err), "")
	rewrite(t, "hi.json", func(string) string { return greeting })
	replace(t, suitePath, greeting, "hi.json")
	_, err = Load(suitePath)
	wantError(t, err, `hi.json:1: the case "hi" was edited`)
}

func TestAnEmptyLockIsNotTheLackOfOne(t *testing.T) {
	for _, text := range []string{"", "{}", "[]", `{"version": 1}`, `{"version": 1, "splits": null}`, `{"version": 1, "splits": {"holdout": {}}}`} {
		t.Run(text, func(t *testing.T) {
			inFixture(t)
			rewrite(t, lockPath, func(string) string { return text })
			_, err := Load(suitePath)
			wantError(t, err, "restore it")
			wantError(t, CheckBaseline("baseline"), "restore it")
		})
	}
}

func TestManyChangesAreCutShort(t *testing.T) {
	inFixture(t)
	rewrite(t, "cases.csv", func(text string) string {
		for i := range 30 {
			text += fmt.Sprintf("new-%d,Question %[1]d,Answer,ann,holdout,9\n", i)
		}
		return text
	})
	_, err := Load(suitePath)
	wantError(t, err, "and 10 more\nundo that, or accept it with: offbook lock shop.offbook.yaml --split holdout --accept")
}

func TestOnlyItsNameReleasesASplit(t *testing.T) {
	inFixture(t)
	for split, want := range map[string]int{"": 2, "dev": 2, "holdout": 5} {
		s, err := Load(suitePath)
		if err == nil {
			err = suite.Filter{Split: split}.Admit([]*suite.Suite{s})
		}
		if err != nil || len(s.Cases) != want {
			t.Errorf("--split %q: want %d cases, and the error is %v", split, want, err)
		}
	}
}

func TestBaseline(t *testing.T) {
	const changed = "has changed since it was locked"
	indented := func(text string) string {
		var out bytes.Buffer
		_ = json.Indent(&out, []byte(text), "", "\t")
		return out.String()
	}
	swap := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for name, c := range map[string]struct {
		change func(string) string
		want   string
	}{
		"windows":       {asWindows, ""},
		"indented":      {indented, ""},
		"escaped":       {swap("£", `\u00a3`), ""},
		"numbers":       {swap("0.25", "2.5e-1", `"repeat":1`, `"repeat":1.0`), ""},
		"key order":     {swap(`"name":"fee","repeat":1`, `"repeat":1,"name":"fee"`), ""},
		"verdict":       {swap(`"status":"passed"`, `"status":"failed"`), changed},
		"header":        {swap(`"replay"`, `"live"`), changed},
		"hidden member": {swap(`"seconds":0.5,`, "", "\n]}", `],"seconds":0.5}`), changed},
		"cut short":     {swap("\n]}", ""), "damaged"},
		"joined":        {func(text string) string { return text + text }, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			inFixture(t)
			rewrite(t, runPath, c.change)
			absolute, _ := filepath.Abs(runPath)
			wantError(t, CheckBaseline("baseline/"), c.want)
			elsewhere := t.TempDir()
			t.Chdir(elsewhere)
			wantError(t, CheckBaseline(absolute), c.want)
			if os.Symlink(filepath.Dir(absolute), "link") == nil {
				wantError(t, CheckBaseline("link"), c.want)
			}
			wantError(t, CheckBaseline(elsewhere), "")
		})
	}
}
