package stats

import (
	"math"
	"slices"
	"sort"
)

// power is the chance of a verdict that a suggested size aims at.
const power = 0.8

// Noise says how far the delta of two runs would move by chance.
type Noise struct {
	cases, delta, variance, step float64
}

// Noise estimates it by leaving out each case in turn. step is how far one case could move the score. Two such
// cases are imagined, one each way, so that a few cases that happen to agree do not pass for certainty.
func (p Paired) Noise(step float64) Noise {
	n := float64(len(p.Base))
	baseSums, newSums := p.Total(p.Base), p.Total(p.New)
	baseRest, newRest := slices.Clone(baseSums), slices.Clone(newSums)
	deltas := make([]float64, len(p.Base))
	for i := range deltas {
		copy(baseRest, baseSums)
		copy(newRest, newSums)
		p.Base[i].addTo(baseRest, -1)
		p.New[i].addTo(newRest, -1)
		deltas[i] = p.Score(newRest) - p.Score(baseRest)
	}
	_, variance := moments(deltas)
	return Noise{n, p.Delta(), ratio(variance*(n-1)*(n-1), n), step}
}

// margin is half the width of the delta's interval, were there that many cases like these.
func (n Noise) margin(cases float64) float64 {
	step := n.step * (n.cases + 2) / (cases + 2)
	return normal((1+Confidence)/2) * math.Sqrt(n.variance*n.cases/cases+2*step*step)
}

// Interval returns that of the delta.
func (n Noise) Interval() Interval {
	return Interval{n.delta - n.margin(n.cases), n.delta + n.margin(n.cases)}
}

// CasesToConfirm returns how many cases would most likely show a delta of this size to be real, at the level alpha.
func (n Noise) CasesToConfirm(alpha float64) int {
	z := normal(1-alpha) + normal(power)
	return int(math.Ceil(min(z*z*(n.variance*n.cases/(n.delta*n.delta)+1), math.MaxInt32)))
}

// CasesToRuleOut returns how many would leave a margin of at most room.
func (n Noise) CasesToRuleOut(room float64) int {
	return 1 + sort.Search(math.MaxInt32-1, func(i int) bool { return n.margin(float64(i+1)) <= room })
}
