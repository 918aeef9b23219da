// Package mutate damages the traces of passing cases, and runs their checks again to see which damage they notice.
//
// A mutant is made by one of answers.go, calls.go, consent.go and files.go, with the checks that might catch it.
// judge.go gives the verdict, and suggest.go tries those checks on a mutant that was not caught.
package mutate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/suite"
)

// Report is the outcome of a run. All its text is redacted.
type Report struct {
	// Mutants counts those that were killed, those that survived and those that are unjudged.
	Mutants int `json:"mutants"`
	Killed  int `json:"killed"`
	// Score is nil if there were no mutants.
	Score *float64 `json:"score"`
	Cases int      `json:"cases"`
	// Seconds leaves out the replay.
	Seconds   float64    `json:"seconds"`
	Kinds     []Tally    `json:"kinds"`
	Survivors []Survivor `json:"survivors"`
	Unjudged  []Survivor `json:"unjudged"`
	Idle      []Idle     `json:"idle_checks"`
	LeftOut   []LeftOut  `json:"left_out"`
}

// Tally counts the mutants of one kind.
type Tally struct {
	Kind    string `json:"kind"`
	Mutants int    `json:"mutants"`
	Killed  int    `json:"killed"`
}

// Survivor is a mutant on which no check failed.
type Survivor struct {
	Suite    string `json:"suite"`
	Case     string `json:"case"`
	Kind     string `json:"kind"`
	Mutation string `json:"mutation"`
	// Reason says which check could not judge it, if any.
	Reason string `json:"reason,omitempty"`
	Suggestion
}

// Suggestion is a check that passes on the original and fails on the mutant. It is zero if none was found.
type Suggestion struct {
	// Check is an item of a `checks` list, as one line of YAML.
	Check string `json:"check,omitempty"`
	// Turn is the item of the case's `turns` that it belongs to, from 1, or 0 for the case itself. At is where that is.
	Turn int    `json:"turn,omitempty"`
	At   string `json:"at,omitempty"`
}

// Idle is a check that judged mutants and failed on none.
type Idle struct {
	Check string `json:"check"`
	At    string `json:"at"`
	// Nth tells apart checks of one name on one line, from 1. It is 0 if there is only one.
	Nth int `json:"nth,omitempty"`
}

// LeftOut is a case that was not mutated.
type LeftOut struct {
	Suite string `json:"suite"`
	Case  string `json:"case"`
	// Status is the case's verdict in the replay.
	Status check.Status `json:"status"`
	Reason string       `json:"reason"`
}

// Replay gathers the cases of a run. Its zero value is ready, and it is safe for concurrent use.
type Replay struct {
	mu    sync.Mutex
	cases []replayed
}

type replayed struct {
	exhibit *runner.Exhibit
	LeftOut
}

func (r *Replay) at(index int) *replayed {
	r.cases = append(r.cases, make([]replayed, max(0, index+1-len(r.cases)))...)
	return &r.cases[index]
}

// Exhibit is for runner.Options.OnExhibit.
func (r *Replay) Exhibit(index int, x *runner.Exhibit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.at(index).exhibit = x
}

// Result is for runner.Plan.Run.
func (r *Replay) Result(index int, result *run.Case) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.at(index)
	c.LeftOut = LeftOut{result.Suite, result.Name, result.Status, whyLeftOut(result, c.exhibit)}
}

func whyLeftOut(result *run.Case, x *runner.Exhibit) string {
	switch {
	case result.Status == check.Errored:
		line, _, _ := strings.Cut(result.Error, "\n")
		return "it could not be judged: " + line
	case x.Case.Expect.Fail:
		return "it has `expect: fail`"
	case result.Status == check.Failed:
		return "it fails"
	case x.Case.Probe != nil:
		return "it is a probe, of which only the invariants are judged"
	}
	return ""
}

// Mutate judges the mutants of the passing cases, of as many cases at once as jobs. Its only error is that of ctx.
func (r *Replay) Mutate(ctx context.Context, jobs int) (*Report, error) {
	began := time.Now()
	report := &Report{Kinds: []Tally{}, Survivors: []Survivor{}, Unjudged: []Survivor{}, LeftOut: []LeftOut{}}
	var originals []*original
	var scores scoreboard
	families := map[*suite.Suite]*family{}
	for _, c := range r.cases {
		if c.Reason != "" {
			report.LeftOut = append(report.LeftOut, c.LeftOut)
			continue
		}
		f := cmp.Or(families[c.exhibit.Suite], &family{})
		families[c.exhibit.Suite] = f
		o := &original{Exhibit: c.exhibit, name: c.Case, family: f, index: len(f.members), checks: scores.enter(c.exhibit)}
		f.vocabulary.Learn(o.Trace)
		f.members, originals = append(f.members, o), append(originals, o)
	}

	verdicts := make([][]verdict, len(originals))
	queue := make(chan int)
	var workers sync.WaitGroup
	for range min(jobs, len(originals)) {
		workers.Go(func() {
			for i := range queue {
				verdicts[i] = originals[i].judgeAll(ctx)
			}
		})
	}
	for i := range originals {
		queue <- i
	}
	close(queue)
	workers.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	report.count(slices.Concat(verdicts...))
	report.Cases, report.Idle, report.Seconds = len(originals), scores.idle(), time.Since(began).Seconds()
	return report, nil
}

func (r *Report) count(verdicts []verdict) {
	tallies := map[string]Tally{}
	for _, v := range verdicts {
		tally := tallies[v.Kind]
		tally.Kind, tally.Mutants = v.Kind, tally.Mutants+1
		switch {
		case v.killed:
			tally.Killed++
			r.Killed++
		case v.Reason != "":
			r.Unjudged = append(r.Unjudged, v.Survivor)
		default:
			r.Survivors = append(r.Survivors, v.Survivor)
		}
		tallies[v.Kind] = tally
	}
	for _, kind := range kinds {
		if tally, ok := tallies[kind]; ok {
			r.Kinds = append(r.Kinds, tally)
		}
	}
	if r.Mutants = len(verdicts); r.Mutants > 0 {
		r.Score = new(float64(r.Killed) / float64(r.Mutants))
	}
}

// Errored counts the cases that were left out because they could not be judged.
func (r *Report) Errored() (count int) {
	for _, c := range r.LeftOut {
		if c.Status == check.Errored {
			count++
		}
	}
	return count
}
