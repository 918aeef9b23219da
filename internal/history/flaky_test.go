package history

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/run"
)

func TestAFlakeGoesBackAndForthWithOneModel(t *testing.T) {
	// A word is a run: its model, and then each repeat of its one case.
	for history, want := range map[string]int{"aP aF aP": 2, "aPF": 1, "aP bF aF bF aP": 2, "aP aF aF": 0, "aP bF aP": 0, "aP bP aF bF": 0} {
		var runs []*run.Outcomes
		for word := range strings.FieldsSeq(history) {
			c := &run.Outcome{Name: "c"}
			for _, letter := range word[1:] {
				c.Trials = append(c.Trials, metric.Trial{Judged: true, Passed: letter == 'P'})
			}
			runs = append(runs, &run.Outcomes{Models: []string{word[:1]}, Cases: []*run.Outcome{c}})
		}
		got := 0
		for _, f := range flakes(runs) {
			got += f.Flips
		}
		if got != want {
			t.Errorf("%s has %d flips, want %d", history, got, want)
		}
	}
}
