package stats

import (
	"math/rand/v2"
	"slices"
)

// Resamples is how many are drawn where an answer cannot be exact.
const Resamples = 10_000

// Term adds Amount to one of the sums that a score is computed from.
type Term struct {
	Sum    int
	Amount float64
}

// Tally is all that one case adds to those sums.
type Tally []Term

// Scorer computes a score, such as a mean or F1, from sums over cases.
type Scorer struct {
	Sums  int
	Score func(sums []float64) float64
}

// Averaged scores the mean of the values that Value tallies.
var Averaged = Scorer{2, func(sums []float64) float64 { return ratio(sums[0], sums[1]) }}

// Value is the tally of one case for Averaged.
func Value(value float64) Tally { return Tally{{0, value}, {1, 1}} }

func (t Tally) addTo(sums []float64, times float64) {
	for _, term := range t {
		sums[term.Sum] += times * term.Amount
	}
}

// Total returns the sums over the cases.
func (s Scorer) Total(cases []Tally) []float64 {
	sums := make([]float64, s.Sums)
	for _, tally := range cases {
		tally.addTo(sums, 1)
	}
	return sums
}

// Of returns the score of the cases.
func (s Scorer) Of(cases []Tally) float64 { return s.Score(s.Total(cases)) }

// newRandom always gives the same numbers, so that the same runs always get the same verdict.
func newRandom() *rand.Rand { return rand.New(rand.NewPCG(0x6f6666, 0x626f6f6b)) }

// resample calls visit Resamples times, with how often each of n cases was drawn.
func resample(n int, visit func(drawn []float64)) {
	random, drawn := newRandom(), make([]float64, n)
	for range Resamples {
		clear(drawn)
		for range n {
			drawn[random.IntN(n)]++
		}
		visit(drawn)
	}
}

func (s Scorer) weighted(cases []Tally, drawn, sums []float64) float64 {
	clear(sums)
	for i, tally := range cases {
		tally.addTo(sums, drawn[i])
	}
	return s.Score(sums)
}

// Bootstrap returns the percentile interval of the score, with cases resampled whole.
func (s Scorer) Bootstrap(cases []Tally, confidence float64) Interval {
	scores, sums := make([]float64, 0, Resamples), make([]float64, s.Sums)
	resample(len(cases), func(drawn []float64) { scores = append(scores, s.weighted(cases, drawn, sums)) })
	slices.Sort(scores)
	return Interval{Percentile(scores, 50*(1-confidence)), Percentile(scores, 50*(1+confidence))}
}
