package stats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// mostExact is the number of distinct outcomes up to which the permutation test counts them all.
const mostExact = 200_000

// Paired is the same cases in two runs.
type Paired struct {
	Scorer
	Base, New []Tally
}

// Tails holds the one-sided p-values of a drop and of a rise. Ties count for both.
type Tails struct{ Drop, Rise float64 }

// Delta returns the new score less the base one.
func (p Paired) Delta() float64 { return p.Of(p.New) - p.Of(p.Base) }

// tails weighs outcomes against the one that was seen.
type tails struct {
	Tails
	seen, slack float64
}

func (p Paired) tailsAround(seen float64) *tails {
	return &tails{seen: seen, slack: 1e-12 * (1 + math.Abs(p.Of(p.Base)) + math.Abs(p.Of(p.New)))}
}

func (t *tails) add(outcome, weight float64) {
	if outcome <= t.seen+t.slack {
		t.Drop += weight
	}
	if outcome >= t.seen-t.slack {
		t.Rise += weight
	}
}

// sampled counts what was seen as one more draw, so that p is never too small.
func (t *tails) sampled() Tails {
	return Tails{(t.Drop + 1) / (Resamples + 1), (t.Rise + 1) / (Resamples + 1)}
}

// change is the cases that differ between the runs by the same tally, one way or the other.
type change struct {
	by           Tally
	cases, going int
}

func (p Paired) changes() []change {
	var found []change
	places, terms := map[string]int{}, 0
	for i := range p.Base {
		by := difference(p.Base[i], p.New[i])
		if len(by) == 0 {
			continue
		}
		going := 1
		if by[0].Amount < 0 {
			going = 0
			for t := range by {
				by[t].Amount = -by[t].Amount
			}
		}
		var key []byte
		for _, term := range by {
			key = fmt.Appendf(key, "%d:%.13g ", term.Sum, term.Amount)
		}
		place, ok := places[string(key)]
		if !ok {
			place, places[string(key)] = len(found), len(found)
			found, terms = append(found, change{by: by}), terms+len(by)
		}
		found[place].cases++
		found[place].going += going
	}
	// The order of the cases must not decide which random numbers each gets.
	sorted := make([]change, 0, len(found))
	// Every draw reads all the terms, which is many times faster if they lie in a row.
	row := make(Tally, 0, terms)
	for _, key := range slices.Sorted(maps.Keys(places)) {
		c := found[places[key]]
		row = append(row, c.by...)
		c.by = row[len(row)-len(c.by):]
		sorted = append(sorted, c)
	}
	return sorted
}

func difference(from, to Tally) (by Tally) {
	if slices.Equal(from, to) {
		return nil
	}
	terms := slices.Clone(to)
	for _, term := range from {
		terms = append(terms, Term{term.Sum, -term.Amount})
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.Sum, b.Sum) })
	for _, term := range terms {
		if last := len(by) - 1; last >= 0 && by[last].Sum == term.Sum {
			by[last].Amount += term.Amount
		} else {
			by = append(by, term)
		}
	}
	return slices.DeleteFunc(by, func(term Term) bool { return math.Abs(term.Amount) < 1e-14 })
}

// Permutation swaps the two runs' results within cases, and returns how often that gives a delta as far out as the real one.
// For one trial of pass or fail it is the exact McNemar test. It is sampled only if there are too many outcomes to count.
func (p Paired) Permutation() Tails {
	changes, outcomes := p.changes(), 1.0
	for _, c := range changes {
		outcomes *= float64(c.cases + 1)
	}
	baseTotal, newTotal := p.Total(p.Base), p.Total(p.New)
	baseSums, newSums, moved := make([]float64, p.Sums), make([]float64, p.Sums), make([]float64, p.Sums)
	going := make([]int, len(changes))
	delta := func() float64 {
		clear(moved)
		for i := range changes {
			changes[i].by.addTo(moved, float64(going[i]-changes[i].going))
		}
		for i, amount := range moved {
			baseSums[i], newSums[i] = baseTotal[i]-amount, newTotal[i]+amount
		}
		return p.Score(newSums) - p.Score(baseSums)
	}
	t := p.tailsAround(p.Delta())
	if outcomes > mostExact {
		random := newRandom()
		for range Resamples {
			for i, c := range changes {
				going[i] = heads(random, c.cases)
			}
			t.add(delta(), 1)
		}
		return t.sampled()
	}
	var walk func(i int, chance float64)
	walk = func(i int, chance float64) {
		if i == len(changes) {
			t.add(delta(), chance)
			return
		}
		for going[i] = 0; going[i] <= changes[i].cases; going[i]++ {
			walk(i+1, chance*chanceOfHeads(going[i], changes[i].cases))
		}
	}
	walk(0, 1)
	return Tails{tidy(t.Drop), tidy(t.Rise)}
}

// tidy drops the digits that only rounding made, so that 1/8 is 0.125.
func tidy(p float64) float64 {
	if p < 1e-290 {
		return p
	}
	scale := math.Pow(10, 11-math.Floor(math.Log10(p)))
	return min(1, math.Round(p*scale)/scale)
}

func heads(random *rand.Rand, tosses int) (count int) {
	for ; tosses > 0; tosses -= 64 {
		count += bits.OnesCount64(random.Uint64() >> max(0, 64-tosses))
	}
	return count
}

func chanceOfHeads(count, tosses int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return math.Exp(logFactorial(tosses) - logFactorial(count) - logFactorial(tosses-count) - float64(tosses)*math.Ln2)
}

// Bootstrap resamples the pairs, and returns how often the delta is then not below 0, and not above it.
func (p Paired) Bootstrap() Tails {
	t, sums := p.tailsAround(0), make([]float64, p.Sums)
	resample(len(p.Base), func(drawn []float64) {
		t.add(p.weighted(p.Base, drawn, sums)-p.weighted(p.New, drawn, sums), 1)
	})
	return t.sampled()
}

// Holm returns p-values adjusted for being several, in the order given.
func Holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	adjusted, floor := make([]float64, len(ps)), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(len(ps)-rank)*ps[i]))
		adjusted[i] = floor
	}
	return adjusted
}
