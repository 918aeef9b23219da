package calibrate

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/stats"
)

// Agreement is how well one source of verdicts matches the labels. No verdict counts as a wrong one.
type Agreement struct {
	Cases             int            `json:"cases"`
	Agreement         float64        `json:"agreement"`
	AgreementInterval stats.Interval `json:"agreement_interval"`
	// Kappa is nil if labels and verdicts are all of one class.
	Kappa         *float64        `json:"kappa"`
	KappaInterval *stats.Interval `json:"kappa_interval,omitempty"`
	// The weighted kappas are for scores, and leave out the cases with no verdict.
	KappaLinear    *float64 `json:"kappa_linear,omitempty"`
	KappaQuadratic *float64 `json:"kappa_quadratic,omitempty"`
	// Confusion has a row for each label, and a last column for no verdict.
	Confusion stats.Confusion `json:"confusion"`
}

// MightReach reports whether kappa could be that high, were every missing verdict right.
func (a *Agreement) MightReach(least float64) bool {
	var best stats.Confusion
	for label, row := range a.Confusion {
		missing := len(row) - 1
		best = append(best, slices.Clone(row[:missing]))
		best[label][label] += row[missing]
	}
	value, defined := best.Kappa(stats.Plain)
	return !defined || value >= least-stats.Epsilon
}

// rating is the classes of one case.
type rating struct{ label, verdict int }

func kappa(c stats.Confusion, weight stats.Weight) *float64 {
	if value, defined := c.Kappa(weight); defined {
		return &value
	}
	return nil
}

func (s *Scheme) agreement(ratings []rating) Agreement {
	classes := len(s.classes)
	a := Agreement{Cases: len(ratings), Confusion: stats.NewConfusion(classes, classes+1)}
	cells := make([]stats.Tally, len(ratings))
	for i, r := range ratings {
		a.Confusion[r.label][r.verdict]++
		cells[i] = stats.Tally{{Sum: r.label*(classes+1) + r.verdict, Amount: 1}}
	}
	agreed, total := a.Confusion.Agreed()
	a.Agreement, a.AgreementInterval = agreed/total, stats.Wilson(agreed, total, stats.Confidence)
	// Every resample of full agreement is full agreement, which would pass for certainty.
	if a.Kappa = kappa(a.Confusion, stats.Plain); a.Kappa != nil && agreed < total {
		scorer := stats.Scorer{Sums: classes * (classes + 1), Score: func(sums []float64) float64 {
			value, _ := stats.Confusion(slices.Collect(slices.Chunk(sums, classes+1))).Kappa(stats.Plain)
			return value
		}}
		a.KappaInterval = new(scorer.Bootstrap(cells, stats.Confidence))
	}
	if s.metric != nil {
		var scored stats.Confusion
		for _, row := range a.Confusion {
			scored = append(scored, row[:classes])
		}
		a.KappaLinear, a.KappaQuadratic = kappa(scored, stats.Linear), kappa(scored, stats.Quadratic)
	}
	return a
}
