package report

import "testing"

func TestAFigureNeverRoundsToPerfectOrToNothing(t *testing.T) {
	for value, want := range map[float64]string{1: "1.000", 0.99952: "0.9995", 0.99998: "0.99998", 0.9994: "0.999", 0.00036: "0.00036", 123.456: "123.5"} {
		if got := Figure(value); got != want {
			t.Errorf("%v is shown as %s, want %s", value, got, want)
		}
	}
}
