package compare

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mathext"
)

var wholeTable = flag.Bool("table", false, "simulate every row of the table in docs/compare.md, 10,000 times each")

// population gives each case a chance of passing from a beta distribution.
type population struct {
	name    string
	mean    float64
	chances []float64
}

func newPopulation(name string, a, b float64) population {
	p := population{name, a / (a + b), make([]float64, 2000)}
	for i := range p.chances {
		p.chances[i] = mathext.InvRegIncBeta(a, b, (float64(i)+0.5)/float64(len(p.chances)))
	}
	return p
}

// churn stands in the place of a drop: a fifth of the cases get a new chance, with no change on average.
const churn = -1

// alarms returns the percentage of pairs of runs that the gate calls a regression, and that a drop of 0.02 alone would.
func (p population) alarms(t *testing.T, cases, repeats int, drop float64, experiments int) (gate, naive float64) {
	random := rand.New(rand.NewPCG(uint64(cases), uint64(repeats)))
	draw := func() float64 { return p.chances[random.IntN(len(p.chances))] }
	try := func(chance float64) (word string) {
		for range repeats {
			word += map[bool]string{true: "P", false: "F"}[random.Float64() < chance]
		}
		return word
	}
	for range experiments {
		before, after := make([]string, cases), make([]string, cases)
		for i := range cases {
			chance := draw()
			before[i] = try(chance)
			if luck := random.Float64(); drop == churn && luck < 0.2 {
				chance = draw()
			} else if luck < drop/p.mean {
				chance = 0
			}
			after[i] = try(chance)
		}
		r := mustCompare(t, outcomes(before...), outcomes(after...))
		if r.Verdict == Regression {
			gate += 100 / float64(experiments)
		}
		if r.Delta < -0.02-1e-9 {
			naive += 100 / float64(experiments)
		}
	}
	return gate, naive
}

func TestTheGateRaisesFewFalseAlarmsAndFindsRealDrops(t *testing.T) {
	steady, flaky := newPopulation("steady", 0.389, 0.0686), newPopulation("flaky", 0.64, 0.86)
	if !*wholeTable {
		if gate, naive := flaky.alarms(t, 100, 1, 0, 600); gate > 5 || naive < 25 {
			t.Errorf("with no change the gate fired in %.1f%%, and the drop alone in %.1f%%", gate, naive)
		}
		if gate, _ := steady.alarms(t, 100, 1, 0.1, 200); gate < 65 {
			t.Errorf("the gate found %.1f%% of drops of ten points", gate)
		}
		return
	}
	for _, p := range []population{steady, flaky} {
		for _, size := range [][2]int{{30, 1}, {100, 1}, {300, 1}, {1000, 1}, {30, 5}, {100, 5}} {
			var rates [4]float64
			var naive float64
			for i, drop := range []float64{0.1, 0.05, churn, 0} {
				rates[i], naive = p.alarms(t, size[0], size[1], drop, 10_000)
			}
			fmt.Printf("| %s | %d | %d | %.1f | %.1f | %.1f | %.0f | %.0f |\n", p.name, size[0], size[1], naive, rates[3], rates[2], rates[1], rates[0])
			if max(rates[2], rates[3]) > 5 {
				t.Errorf("%s %v: too many false alarms", p.name, size)
			}
		}
	}
}
