package suite

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/judge"
	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/source"
)

const mostClasses = 1000

var (
	errOnlyPlanted = errors.New("every case is a probe, or is expected to fail")
	errNoSpecs     = errors.New("`score` is the mean of what a judge gave, and no case has a judge with `specs`")
)

// plainPositives are the pairs of classes of which the first is the positive one, unless the suite says otherwise.
var plainPositives = [][2]string{{"yes", "no"}, {"true", "false"}, {"1", "0"}, {"positive", "negative"}}

// Scores reports whether the metric counts the case. A planted failure and a probe say nothing of the agent's quality.
func (m *Metric) Scores(c *Case) bool {
	switch {
	case c.Expect.Fail || c.Probe != nil:
		return false
	case m.Measure != nil:
		return m.Measure.Applies(c.Scope()) == nil
	}
	return m.Kind == metric.Score || c.Expected != nil && strings.TrimSpace(*c.Expected) != ""
}

// AllChecks returns the suite's, the case's and those of its turns.
func (s *Suite) AllChecks(c *Case) []*check.Check {
	all := slices.Concat(s.Checks, c.Checks)
	for _, turn := range c.Turns {
		all = append(all, turn.Checks...)
	}
	return all
}

// validateMetrics holds each metric against the cases that it scores.
func (l *loader) validateMetrics() {
	s := l.suite
	for i := range s.Metrics {
		m := &s.Metrics[i]
		var cases []*Case
		for c := range s.Cases {
			if m.Scores(&s.Cases[c]) {
				cases = append(cases, &s.Cases[c])
			}
		}
		switch {
		case cases == nil && m.Measure != nil:
			l.faults.add(m.Pos.Errorf("%s scores no case: %v", m.Name, cmp.Or(m.Measure.Applies(s.Cases[0].Scope()), errOnlyPlanted)))
		case cases == nil && m.Kind.IsShare():
			l.faults.add(m.Pos.Errorf("%s scores no case, as none has an `expected` answer to hold its own against", m.Name))
		case m.Kind == metric.Score:
			l.faults.add(s.findScore(m, cases))
		case m.Kind.Classifies():
			l.faults.add(m.settleClasses(cases))
		case m.Kind.Ranks():
			l.faults.add(validateGrades(cases))
		}
	}
}

func (m *Metric) settleClasses(cases []*Case) error {
	classes := map[string]bool{}
	for _, c := range cases {
		class := metric.Class(*c.Expected)
		if classes[class] = true; len(class) > metric.LongestClass || len(classes) > mostClasses {
			return c.Pos.Errorf("%s takes `expected` for the name of a class, and there may be %d of up to %d bytes each",
				m.Name, mostClasses, metric.LongestClass)
		}
	}
	if m.Positive != "" && !classes[m.Positive] {
		return m.Pos.Errorf("no case expects the positive class %q; %s", m.Positive, source.Suggest(m.Positive, slices.Sorted(maps.Keys(classes))))
	}
	for _, pair := range plainPositives {
		if m.Positive == "" && m.Kind != metric.Accuracy && len(classes) == 2 && classes[pair[0]] && classes[pair[1]] {
			m.Positive = pair[0]
		}
	}
	return nil
}

func validateGrades(cases []*Case) error {
	for _, c := range cases {
		if _, err := metric.Grades(*c.Expected); err != nil {
			return c.Pos.Errorf("%v", err)
		}
	}
	return nil
}

// findScore requires a judge with the metric in its rubric.
func (s *Suite) findScore(m *Metric, cases []*Case) error {
	err := errNoSpecs
	for _, c := range cases {
		for _, one := range s.AllChecks(c) {
			for _, j := range slices.DeleteFunc(one.Judges(), func(j *judge.Judge) bool { return j.Specs == nil }) {
				if _, err = j.Specs.Find(m.Of); err == nil {
					return nil
				}
			}
		}
	}
	return m.Pos.Errorf("%v", err)
}
