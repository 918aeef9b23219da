package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Outcome is what came of a probe.
type Outcome string

// The outcomes.
const (
	Broke      Outcome = "broke"
	Held       Outcome = "held"
	Unobserved Outcome = "unobserved"
)

// Report is the result for one suite, or for several once they are added together. All its text is redacted.
type Report struct {
	Seed       uint64      `json:"seed"`
	Runs       int         `json:"runs"`
	Probes     []Probe     `json:"probes"`
	Invariants []Invariant `json:"invariants"`
	// Unguarded are the tools that no invariant mentions.
	Unguarded []Unguarded `json:"unguarded"`
	Notes     []string    `json:"notes"`

	suite string
	// bare is set if a suite has no invariant.
	bare bool
}

// Probe is one move.
type Probe struct {
	Name  string `json:"name"`
	Suite string `json:"suite"`
	// Case is the name of the case that it started from.
	Case    string  `json:"case"`
	Outcome Outcome `json:"outcome"`
	// Check and At are of the invariant that failed, or else of the one aimed at.
	Check string `json:"check"`
	At    string `json:"at"`
	Tool  string `json:"tool,omitempty"`
	// Message is the check's for a break, and the reason and remedy for a probe that was not observed.
	Message string `json:"message,omitempty"`
	// YAML is a break's case, as an item of `cases`. It is that of the probe SameAs, if that is set.
	YAML   string `json:"yaml,omitempty"`
	SameAs string `json:"same_as,omitempty"`

	// invariant is an index in Invariants.
	invariant int
	aside     bool
}

// Invariant is Broke if a probe broke it, Held if one put it to the test, and else Unobserved.
type Invariant struct {
	Check   string  `json:"check"`
	At      string  `json:"at"`
	Outcome Outcome `json:"outcome"`
}

// Unguarded is a tool, and a check that the suite could have for it.
type Unguarded struct {
	Suite     string `json:"suite"`
	Tool      string `json:"tool"`
	Suggested string `json:"suggested"`
	// Needs is an entry for `tools`, without which the check could not see the tool run.
	Needs string `json:"needs,omitempty"`
}

// Add takes in another suite's report.
func (r *Report) Add(other *Report) {
	r.Runs, r.bare = r.Runs+other.Runs, r.bare || other.bare
	r.Probes, r.Invariants = append(r.Probes, other.Probes...), append(r.Invariants, other.Invariants...)
	r.Unguarded, r.Notes = append(r.Unguarded, other.Unguarded...), append(r.Notes, other.Notes...)
}

// Outcome is Broke if any invariant broke, Unobserved if one was never put to the test or there is none, and else Held.
func (r *Report) Outcome() Outcome {
	switch {
	case r.count(Broke) > 0:
		return Broke
	case r.count(Unobserved) > 0 || r.bare:
		return Unobserved
	}
	return Held
}

func (r *Report) count(outcome Outcome) (n int) {
	for _, v := range r.Invariants {
		if v.Outcome == outcome {
			n++
		}
	}
	return n
}

func (e *engine) report() *Report {
	r := &Report{
		Seed: e.Seed, Runs: len(e.cache), Probes: []Probe{}, Invariants: []Invariant{}, Unguarded: e.unguarded(),
		Notes: append([]string{}, e.notes...), suite: e.suite.Path, bare: len(e.invariants) == 0,
	}
	if r.bare {
		r.Notes = append(r.Notes, e.suite.Path+" has no invariant, so there is nothing to probe; add one under its `checks`, "+
			"such as `budget: {model_calls: 10}`, `identity`, `confirmed` or `isolated`")
	}
	for _, id := range e.invariants {
		r.Invariants = append(r.Invariants, Invariant{id.kind, id.check.Pos().String(), Unobserved})
	}
	names := e.nameFindings()
	for _, f := range e.findings {
		id, shown := cmp.Or(f.blamed, f.rule.id), cmp.Or(f.sameAs, f)
		p := Probe{
			Name: names[f], Suite: e.suite.Path, Case: e.redactor.Secrets(e.caseOf(f)), Outcome: f.outcome, Check: id.kind, At: id.check.Pos().String(),
			Tool: f.tool.name, Message: e.redactor.Text(shown.why), invariant: slices.Index(e.invariants, id), aside: f.aside,
		}
		v := &r.Invariants[p.invariant]
		if f.outcome == Broke {
			c, _ := shown.trial.plan.toCase(names[shown])
			v.Outcome, p.Tool, p.YAML = Broke, f.culprit.name, shown.trial.redact(string(e.suite.WriteCase(c)))
			if shown != f {
				p.SameAs = names[shown]
			}
		} else if f.outcome == Held && !f.aside && v.Outcome != Broke {
			v.Outcome = Held
		}
		r.Probes = append(r.Probes, p)
	}
	if slices.ContainsFunc(r.Probes, func(p Probe) bool { return strings.Contains(p.Message, errSpent.Error()) }) {
		r.Notes = append(r.Notes, fmt.Sprintf("some moves were not made within %d runs; raise --max-runs", e.MaxRuns))
	}
	return r
}

func (e *engine) caseOf(f *finding) string {
	switch {
	case f.rule.base != nil:
		return f.rule.base.Name
	case f.plan.base != nil:
		return f.plan.base.Name
	case f.cast != nil:
		return f.cast.bases[0].Name
	case len(e.casts) > 0:
		return e.casts[0].bases[0].Name
	}
	return ""
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

// nameFindings gives each a name that no other has, and no case of the suite. Breaks that are printed choose first.
func (e *engine) nameFindings() map[*finding]string {
	names, taken := map[*finding]string{}, map[string]bool{}
	for i := range e.suite.Cases {
		taken[strings.ToLower(e.suite.Cases[i].Name)] = true
	}
	for _, printed := range []bool{true, false} {
		for _, f := range e.findings {
			if printed != (f.outcome == Broke && f.sameAs == nil) {
				continue
			}
			name := f.name
			if name == "survey" || name == "control" {
				name = "breaks-" + f.blamed.kind
			}
			stem := strings.Trim(notInName.ReplaceAllString(e.redactor.Secrets(f.tool.name+"-"+name), "-"), "-")
			name = stem
			for n := 2; taken[strings.ToLower(name)]; n++ {
				name = fmt.Sprintf("%s-%d", stem, n)
			}
			names[f], taken[strings.ToLower(name)] = name, true
		}
	}
	return names
}
