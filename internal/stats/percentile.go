package stats

import "math"

// Percentile interpolates between sorted values, of which there is at least one.
func Percentile(sorted []float64, percent float64) float64 {
	place, fraction := math.Modf(percent / 100 * float64(len(sorted)-1))
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + fraction*(sorted[above]-sorted[below])
}

// NearestRank returns the least of the sorted values that the percentage of them does not exceed.
func NearestRank(sorted []float64, percent float64) float64 {
	rank := int(math.Ceil(percent/100*float64(len(sorted)) - Epsilon))
	return sorted[max(rank, 1)-1]
}
