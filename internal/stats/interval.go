// Package stats is the arithmetic behind scores, intervals and the regression gate. It knows nothing of cases or runs.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Confidence is the level of every interval that Offbook reports.
const Confidence = 0.95

// Epsilon keeps a threshold from being crossed by rounding alone: in floating point, 0.83 - 0.85 < -0.02.
const Epsilon = 1e-9

// Interval is a two-sided confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// normal returns the value under which that share of a standard normal lies.
func normal(share float64) float64 { return math.Sqrt2 * math.Erfinv(2*share-1) }

// Wilson returns the score interval of a share. Neither count need be whole.
func Wilson(successes, trials, confidence float64) Interval {
	if trials <= 0 {
		return Interval{0, 1}
	}
	z := normal((1 + confidence) / 2)
	failures := max(0, trials-successes)
	centre := (successes + z*z/2) / (trials + z*z)
	half := z / (trials + z*z) * math.Sqrt(successes*failures/trials+z*z/4)
	interval := Interval{centre - half, centre + half}
	if successes <= 0 {
		interval.Low = 0
	}
	if failures == 0 {
		interval.High = 1
	}
	return interval
}

// WilsonF1 returns the interval of F1, from that of TP/(TP+FP+FN). A bootstrap's is too narrow when F1 is near 1.
func WilsonF1(tp, fp, fn, confidence float64) Interval {
	j := Wilson(tp, tp+fp+fn, confidence)
	return Interval{2 * j.Low / (1 + j.Low), 2 * j.High / (1 + j.High)}
}

// ShareInterval returns the interval of the mean of shares, one for each case, which rest on that many trials in all.
// Repeats of a case count for as much as they differ: for nothing if they always agree.
func ShareInterval(shares []float64, trials int, confidence float64) Interval {
	mean, variance := moments(shares)
	n := float64(len(shares))
	if variance > Epsilon {
		n = min(max(mean*(1-mean)/(variance/n), n), max(n, float64(trials)))
	}
	return Wilson(mean*n, n, confidence)
}

// MeanInterval returns Student's interval of the mean of two or more values.
func MeanInterval(values []float64, confidence float64) Interval {
	mean, variance := moments(values)
	freedom := float64(len(values) - 1)
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 1-confidence)
	half := math.Sqrt(freedom*(1-x)/x) * math.Sqrt(variance/float64(len(values)))
	return Interval{mean - half, mean + half}
}

// Mean returns the mean, which is 0 for no values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return ratio(sum, float64(len(values)))
}

// moments returns the mean and the sample variance.
func moments(values []float64) (mean, variance float64) {
	mean = Mean(values)
	for _, value := range values {
		variance += (value - mean) * (value - mean)
	}
	return mean, ratio(variance, float64(len(values)-1))
}

// ratio is 0 where there is nothing to divide by.
func ratio(part, whole float64) float64 {
	if whole < Epsilon {
		return 0
	}
	return part / whole
}
