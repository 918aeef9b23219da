package stats

import (
	"maps"
	"math"
	"slices"
)

// Ranking is a list that was retrieved, beside the grades of the items that were judged. An item is relevant if its grade is above 0.
type Ranking struct {
	Ranked []string
	Grades map[string]float64
}

// top returns the grades of the first k items, or of all if k is 0. An item that comes again earns nothing.
func (r Ranking) top(k int) []float64 {
	ranked := r.Ranked
	if k > 0 && k < len(ranked) {
		ranked = ranked[:k]
	}
	grades, seen := make([]float64, len(ranked)), map[string]bool{}
	for i, item := range ranked {
		if !seen[item] {
			grades[i], seen[item] = r.Grades[item], true
		}
	}
	return grades
}

func relevant(grades []float64) (count float64) {
	for _, grade := range grades {
		if grade > 0 {
			count++
		}
	}
	return count
}

// Recall returns the share of the relevant items that are among the first k. It is not defined if none is relevant.
func (r Ranking) Recall(k int) (recall float64, defined bool) {
	all := relevant(slices.Collect(maps.Values(r.Grades)))
	return ratio(relevant(r.top(k)), all), all > 0
}

// ReciprocalRank returns 1 over the place of the first relevant item, or 0 if there is none among the first k.
func (r Ranking) ReciprocalRank(k int) float64 {
	return ratio(1, float64(1+slices.IndexFunc(r.top(k), func(grade float64) bool { return grade > 0 })))
}

// NDCG returns the discounted gain of the first k items, as a share of the best that is possible.
// The gain is the grade, or 2^grade - 1 if exponential is set.
func (r Ranking) NDCG(k int, exponential bool) float64 {
	ideal := slices.Sorted(maps.Values(r.Grades))
	slices.Reverse(ideal)
	if k > 0 && k < len(ideal) {
		ideal = ideal[:k]
	}
	gain := func(grades []float64) (sum float64) {
		for i, grade := range grades {
			if grade = max(grade, 0); exponential {
				grade = math.Exp2(grade) - 1
			}
			sum += grade / math.Log2(float64(i+2))
		}
		return sum
	}
	return ratio(gain(r.top(k)), gain(ideal))
}
