package main

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestGate(t *testing.T) {
	kills := func(n int, rest ...outcome) []outcome { return append(slices.Repeat([]outcome{killed}, n), rest...) }
	entry := equivalent{"p/a.go", "x < y", "x <= y", "they are never equal"}
	for _, row := range []struct {
		percent  int
		outcomes []outcome
		list     []equivalent
		passes   bool
		says     string
	}{
		{100, kills(2), nil, true, "killed 2 of 2"},
		{100, kills(999, survived), nil, false, "(99%, needs 100%)"},
		{100, kills(1, timedOut), nil, false, "timed out\n    - x < y\n    + x <= y"},
		{100, kills(1, notCovered), nil, false, "not covered"},
		{100, kills(1, exhausted), nil, false, "out of memory"},
		{85, kills(17, survived, survived, survived), nil, true, "killed 17 of 20"},
		{85, kills(5, survived, notViable, notViable), nil, false, "killed 5 of 6"},
		{85, nil, nil, false, "no mutant"},
		{85, kills(0, notViable), nil, false, "no mutant"},
		{100, kills(1, survived), []equivalent{entry}, true, "1 equivalent"},
		{100, kills(1, notCovered), []equivalent{entry}, true, "1 equivalent"},
		{100, kills(1, timedOut), []equivalent{entry}, false, "names 0 survivors"},
		{100, kills(1), []equivalent{entry}, false, "names 0 survivors"},
		{100, kills(1, survived, survived), []equivalent{entry}, false, "names 2 survivors"},
		{100, kills(1, survived), []equivalent{entry, entry}, false, "repeated"},
		{100, kills(1, survived), []equivalent{{"p/a.go", "x < y", "x >= y", "why"}}, false, "names 0 survivors"},
		{100, kills(1), []equivalent{{"other/a.go", "x < y", "x <= y", "why"}}, true, "0 equivalent"},
	} {
		var mutants []mutant
		for _, o := range row.outcomes {
			mutants = append(mutants, mutant{file: entry.file, before: entry.before, after: entry.after, outcome: o})
		}
		var out strings.Builder
		if gate(target{"p", "p/*.go", row.percent}, mutants, row.list, &out) != row.passes || !strings.Contains(out.String(), row.says) {
			t.Errorf("want passed=%v and %q, got:\n%s", row.passes, row.says, &out)
		}
	}
}

func TestAnEquivalentNeedsAReasonAndATarget(t *testing.T) {
	if err := checkEquivalents(equivalents); err != nil {
		t.Error(err)
	}
	for _, e := range []equivalent{{"kit/evidence/a.go", "a", "b", " "}, {"gone/a.go", "a", "b", "why"}} {
		if checkEquivalents([]equivalent{e}) == nil {
			t.Errorf("%v was accepted", e)
		}
	}
}

func TestAnUnknownTargetIsRefused(t *testing.T) {
	if passed, err := run(t.Context(), []string{"evidence", "typo"}, io.Discard); passed || err == nil || !strings.Contains(err.Error(), `"typo"; choose from evidence,`) {
		t.Errorf("got %v, %v", passed, err)
	}
}

func TestParseReport(t *testing.T) {
	const report = `{"files": [
		{"file_name": "sub/a.go", "mutations": [{"type": "INVERT_LOGICAL", "line": 9, "column": 9}]},
		{"file_name": "a.go", "mutations": [
			{"type": "INVERT_NEGATIVES", "status": "RUNNABLE", "line": 2, "column": 10},
			{"type": "ARITHMETIC_BASE", "status": "RUNNABLE", "line": 2, "column": 10},
			{"type": "CONDITIONALS_BOUNDARY", "status": "NOT COVERED", "line": 2, "column": 5}]}]}`
	sources := map[string]string{"p/a.go": "top\n\té <= b - 1\n"}
	got, err := parseReport([]byte(report), "p", sources)
	want := []mutant{
		{"p/a.go", 2, 5, "é <= b - 1", "é < b - 1", "top\n\té < b - 1\n", false, ""},
		{"p/a.go", 2, 10, "é <= b - 1", "é <= b + 1", "top\n\té <= b + 1\n", true, ""},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, changed := range []string{"", "top\nx\n", "top\n\té == b - 1\n"} {
		if _, err := parseReport([]byte(report), "p", map[string]string{"p/a.go": changed}); err == nil {
			t.Errorf("the report was applied to %q", changed)
		}
	}
}
