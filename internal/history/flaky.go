package history

import (
	"cmp"
	"slices"

	"github.com/offbook-dev/offbook/internal/compare"
	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/run"
)

// Flake is a case whose verdict went back and forth. One that broke once and stayed broken, or was mended, is none.
type Flake struct {
	run.Flake
	// Flips counts the results that differ from the one before.
	Flips int `json:"flips"`

	last bool
	// mixed is set if the repeats of one run disagreed.
	mixed bool
}

func flakes(runs []*run.Outcomes) []Flake {
	var suites []run.Suite
	var all []*Flake
	byName := map[[2]string]*Flake{}
	for _, o := range runs {
		knownAs := map[string]string{}
		for i, earlier := range compare.MatchSuites(suites, o.Suites) {
			if earlier == nil {
				earlier, suites = &o.Suites[i], append(suites, o.Suites[i])
			}
			knownAs[o.Suites[i].Path] = earlier.Path
		}
		for _, c := range o.Cases {
			key := [2]string{knownAs[c.Suite], c.Name}
			if byName[key] == nil {
				byName[key] = &Flake{Flake: run.Flake{Suite: key[0], Name: c.Name}}
				all = append(all, byName[key])
			}
			byName[key].add(c.Trials)
		}
	}
	found := []Flake{}
	for _, f := range all {
		if f.mixed || f.Flips > 1 {
			found = append(found, *f)
		}
	}
	rate := func(f Flake) float64 { return float64(f.Flips) / float64(f.Passed+f.Failed-1) }
	slices.SortStableFunc(found, func(a, b Flake) int { return cmp.Or(cmp.Compare(rate(b), rate(a)), b.Flips-a.Flips) })
	return found
}

func (f *Flake) add(trials []metric.Trial) {
	judged, passed := metric.Count(trials)
	f.mixed = f.mixed || passed > 0 && passed < judged
	for _, trial := range trials {
		if !trial.Judged {
			continue
		}
		if f.Passed+f.Failed > 0 && trial.Passed != f.last {
			f.Flips++
		}
		if f.last = trial.Passed; trial.Passed {
			f.Passed++
		} else {
			f.Failed++
		}
	}
}
