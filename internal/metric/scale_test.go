package metric

import (
	"slices"
	"testing"

	"github.com/offbook-dev/offbook/internal/stats"
)

func TestAMeanOfFalsesIsNotCertain(t *testing.T) {
	cases := slices.Repeat([][]Trial{{{Judged: true, Observed: []Observation{{Value: new(0.0)}}}}}, 20)
	got := (&Definition{Method: Method{Kind: Mean}}).Measure(cases, false)
	if want := stats.Wilson(0, 20, stats.Confidence); *got.Interval != want {
		t.Errorf("got %v, want %v", *got.Interval, want)
	}
}
