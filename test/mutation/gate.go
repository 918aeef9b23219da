package main

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// An equivalent is a mutant that no test can kill, because it behaves as the
// original does. It is named by its line's text, which outlasts its number.
type equivalent struct{ file, before, after, reason string }

func (t target) holds(file string) bool {
	matched, _ := path.Match(t.files, file)
	return matched
}

// checkEquivalents finds the faults that no target's gate would see.
func checkEquivalents(list []equivalent) error {
	for _, e := range list {
		if strings.TrimSpace(e.reason) == "" {
			return fmt.Errorf("equivalent.go: give the reason for %s: %s", e.file, e.after)
		}
		if !slices.ContainsFunc(targets, func(t target) bool { return t.holds(e.file) }) {
			return fmt.Errorf("equivalent.go: %s is in no target; remove its entry", e.file)
		}
	}
	return nil
}

// gate reports whether the tests killed enough of a target's mutants, and writes why.
// Mutants that do not compile or are equivalent count neither for nor against.
func gate(t target, mutants []mutant, list []equivalent, out io.Writer) bool {
	var notes strings.Builder
	excused, stale := excuse(t, mutants, list, &notes)
	var kills, broken, total int
	for i, m := range mutants {
		switch {
		case excused[i]:
		case m.outcome == notViable:
			broken++
		case m.outcome == killed:
			kills++
			total++
		default:
			total++
			fmt.Fprintf(&notes, "  %s:%d:%d: %s\n    - %s\n    + %s\n", m.file, m.line, m.column, m.outcome, m.before, m.after)
		}
	}
	if total == 0 {
		fmt.Fprintf(out, "FAIL %s: %s has no mutant to test; correct the target in main.go\n%s", t.name, t.files, &notes)
		return false
	}
	passed := !stale && kills*100 >= t.percent*total
	fmt.Fprintf(out, "%s %s: killed %d of %d (%d%%, needs %d%%); left out %d equivalent and %d that do not compile\n%s",
		map[bool]string{true: "ok  ", false: "FAIL"}[passed], t.name, kills, total, kills*100/total, t.percent, len(excused), broken, &notes)
	return passed
}

// excuse returns the indexes of the mutants that list shows to be equivalent.
// Each of the target's entries must name exactly one mutant that passed the tests.
func excuse(t target, mutants []mutant, list []equivalent, out io.Writer) (excused map[int]bool, stale bool) {
	excused = map[int]bool{}
	for _, e := range list {
		if !t.holds(e.file) {
			continue
		}
		var named []int
		for i, m := range mutants {
			if m.file == e.file && m.before == e.before && m.after == e.after && (m.outcome == survived || m.outcome == notCovered) {
				named = append(named, i)
			}
		}
		if len(named) == 1 && !excused[named[0]] {
			excused[named[0]] = true
			continue
		}
		stale = true
		fmt.Fprintf(out, "  equivalent.go: an entry for %s is stale, ambiguous or repeated: it names %d survivors\n    + %s\n", e.file, len(named), e.after)
	}
	return excused, stale
}
