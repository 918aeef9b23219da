package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/run"
)

// outcomes makes a run of cases that are each a word of P, F and E, for a repeat that passed, failed or errored.
func outcomes(cases ...string) *run.Outcomes {
	o := &run.Outcomes{}
	o.Suites, o.Repeat = []run.Suite{{Path: "s", Gates: metric.DefaultGates()}}, len(cases[0])
	for i, repeats := range cases {
		c := &run.Outcome{Suite: "s", Name: fmt.Sprint("c", i)}
		for _, letter := range repeats {
			if c.Trials = append(c.Trials, metric.Trial{Judged: letter != 'E', Passed: letter == 'P'}); letter != 'E' {
				c.Seconds = append(c.Seconds, 1)
			}
		}
		o.Cases = append(o.Cases, c)
	}
	return o
}

func many(n int, repeats string) []string { return slices.Repeat([]string{repeats}, n) }

// changed returns runs of n cases, of which some got worse and some better.
func changed(n, worse, better int) (base, next *run.Outcomes) {
	rest := many(n-worse-better, "P")
	return outcomes(slices.Concat(many(worse, "P"), many(better, "F"), rest)...), outcomes(slices.Concat(many(worse, "F"), many(better, "P"), rest)...)
}

func mustCompare(t testing.TB, base, next *run.Outcomes) *Report {
	t.Helper()
	r, err := Runs(base, next, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestARegressionNeedsBothASmallPAndALargeDrop(t *testing.T) {
	for _, row := range []struct {
		n, worse, better int
		verdict          Verdict
		p                float64
	}{
		{100, 5, 0, Regression, 1.0 / 32},
		{5, 5, 0, Regression, 1.0 / 32},
		{100, 0, 5, Improvement, 1.0 / 32},
		{100, 4, 0, Inconclusive, 1.0 / 16},
		{4, 4, 0, Inconclusive, 1.0 / 16},
		{1000, 20, 0, NoChange, math.Pow(0.5, 20)},
		{1000, 21, 0, Regression, math.Pow(0.5, 21)},
		{100, 0, 0, NoChange, 1},
		{10, 0, 0, Inconclusive, 1},
		{50, 7, 7, Inconclusive, 0.604736328125},
	} {
		base, next := changed(row.n, row.worse, row.better)
		r := mustCompare(t, base, next)
		if r.Verdict != row.verdict || math.Abs(r.P-row.p) > 1e-12 || len(r.Worse) != row.worse || len(r.Better) != row.better ||
			r.Failed() != (row.verdict == Regression) || r.Incomplete() {
			t.Errorf("%+v gave %s, p = %v", row, r.Verdict, r.P)
		}
		if r.Verdict != Inconclusive {
			continue
		}
		// A suite of the size that it asks for, with the same rates, must be able to tell.
		times := (r.CasesNeeded + row.n - 1) / row.n
		base, next = changed(times*row.n, times*row.worse, times*row.better)
		if larger := mustCompare(t, base, next); r.CasesNeeded <= row.n || larger.Verdict == Inconclusive {
			t.Errorf("%+v asks for %d cases, and then says: %s", row, r.CasesNeeded, larger.Reason)
		}
	}
}

func TestTheCaseIsTheUnit(t *testing.T) {
	base, next := outcomes(many(30, "PPPPPPPP")...), outcomes(append(many(2, "FFFFFFFF"), many(28, "PPPPPPPP")...)...)
	if r := mustCompare(t, base, next); r.P != 0.25 {
		t.Errorf("two cases broke, and p is %v", r.P)
	}
	// One lucky try against the mean of five would always look like a drop.
	r := mustCompare(t, outcomes(many(30, "P")...), outcomes(many(30, "PPPPF")...))
	if r.Delta != 0 || !strings.Contains(fmt.Sprint(r.Notes), "1 and 5 repeats") {
		t.Errorf("got %v, %v", r.Delta, r.Notes)
	}
}

func TestAnOutageIsNotNoChange(t *testing.T) {
	for name, next := range map[string]*run.Outcomes{
		"one errored": outcomes(append(many(99, "P"), "E")...), "all errored": outcomes(many(100, "E")...), "one removed": outcomes(many(99, "P")...),
	} {
		r := mustCompare(t, outcomes(many(100, "P")...), next)
		if lost := slices.Concat(r.Errored, r.Removed); r.Verdict != Inconclusive || !r.Incomplete() || lost[len(lost)-1].Name != "c99" {
			t.Errorf("%s: got %+v", name, r)
		}
	}
	if r := mustCompare(t, outcomes(many(99, "P")...), outcomes(many(100, "P")...)); r.Verdict != NoChange || r.Incomplete() || len(r.Added) != 1 {
		t.Errorf("one added: got %+v", r)
	}
}

func TestHardGates(t *testing.T) {
	for name, row := range map[string]struct {
		change func(base, next *run.Outcomes)
		want   string
	}{
		"nothing known": {func(_, _ *run.Outcomes) {}, "skipped skipped held"},
		"failed before too": {func(base, next *run.Outcomes) {
			next.Cases[0].Tags, base.Cases[0].Trials[0].Passed, next.Cases[0].Trials[0].Passed = []string{"Must_Pass"}, false, false
		}, "broken skipped held"},
		"errored": {func(_, next *run.Outcomes) {
			next.Cases[0].Tags, next.Cases[0].Trials = []string{"must-pass"}, []metric.Trial{{}}
		}, "unjudged skipped held"},
		"half again":   {func(base, next *run.Outcomes) { costing(base, 0.1); costing(next, 0.15)[0] = 99 }, "skipped held held"},
		"more":         {func(base, next *run.Outcomes) { costing(base, 0.1); costing(next, 0.151) }, "skipped broken held"},
		"now unpriced": {func(base, next *run.Outcomes) { costing(base, 0.1); next.Suites[0].Gates.CostRequired = true }, "skipped unjudged held"},
		"one slow":     {func(_, next *run.Outcomes) { next.Cases[0].Seconds[0] = 999 }, "skipped skipped held"},
		"two slow":     {func(_, next *run.Outcomes) { next.Cases[0].Seconds[0], next.Cases[1].Seconds[0] = 121, 121 }, "skipped skipped broken"},
	} {
		base, next := changed(20, 0, 0)
		row.change(base, next)
		r := mustCompare(t, base, next)
		got := fmt.Sprint(r.Gates[0].Status, " ", r.Gates[1].Status, " ", r.Gates[2].Status)
		if got != row.want || r.Failed() != strings.Contains(got, "broken") || r.Incomplete() != strings.Contains(got, "unjudged") {
			t.Errorf("%s: got %+v, want %s", name, r.Gates, row.want)
		}
	}
}

// costing returns the costs of the first case.
func costing(o *run.Outcomes, usd float64) []float64 {
	for _, c := range o.Cases {
		c.Costs = []float64{usd}
	}
	return o.Cases[0].Costs
}

func TestSuitesAreFoundFromAnotherFolder(t *testing.T) {
	base := []run.Suite{{Path: "/ci/x/b/s.yaml"}, {Path: `x\a\s.yaml`}, {Path: "t.yaml"}, {Path: "deep/t.yaml"}}
	var got []string
	for _, s := range MatchSuites(base, []run.Suite{{Path: "a/s.yaml"}, {Path: "b/s.yaml"}, {Path: "other/t.yaml"}, {Path: "t.yaml"}, {Path: "new.yaml"}}) {
		if s != nil {
			got = append(got, s.Path)
		}
	}
	if want := []string{`x\a\s.yaml`, "/ci/x/b/s.yaml", "deep/t.yaml", "t.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatWouldBendTheComparisonIsNoted(t *testing.T) {
	length := func(o *run.Outcomes, d metric.Definition) {
		d.Name, d.Kind = "length", metric.Mean
		o.Suites[0].Metrics = []metric.Result{{Definition: d}}
	}
	for want, change := range map[string]func(base, next *run.Outcomes){
		"graded 1 case by different judges": func(base, next *run.Outcomes) {
			base.Cases[0].JudgeIDs, next.Cases[0].JudgeIDs, base.Cases[1].JudgeIDs = []string{"a", "b"}, []string{"a", "c"}, []string{"a"}
		},
		"looser gates than in the base run: length": func(base, next *run.Outcomes) {
			length(base, metric.Definition{Min: new(5.0)})
			length(next, metric.Definition{Min: new(4.0)})
		},
		"length leaves out 1 case with a value in one run alone, such as c3": func(base, next *run.Outcomes) {
			length(base, metric.Definition{})
			length(next, metric.Definition{})
			base.Cases[3].Trials[0].Observed = []metric.Observation{{Name: "length", Value: new(1.0)}}
		},
	} {
		base, next := changed(10, 0, 0)
		change(base, next)
		if r := mustCompare(t, base, next); len(r.Notes) != 1 || !strings.Contains(r.Notes[0], want) {
			t.Errorf("got %q, want %s", r.Notes, want)
		}
	}
}
