package runner

import (
	"iter"
	"slices"

	"github.com/offbook-dev/offbook/internal/suite"
)

// Cases yields those that will run, in the order of their results.
func (p *Plan) Cases() iter.Seq2[*suite.Suite, *suite.Case] {
	return func(yield func(*suite.Suite, *suite.Case) bool) {
		for _, r := range p.suites {
			for _, c := range r.selected {
				if !yield(r.Suite, c) {
					return
				}
			}
		}
	}
}

// Keep narrows the plan to the cases that are wanted.
func (p *Plan) Keep(wanted func(*suite.Suite, *suite.Case) bool) {
	p.suites = slices.DeleteFunc(p.suites, func(r *suiteRun) bool {
		r.selected = slices.DeleteFunc(r.selected, func(c *suite.Case) bool { return !wanted(r.Suite, c) })
		return len(r.selected) == 0
	})
}
