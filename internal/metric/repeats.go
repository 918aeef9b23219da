package metric

import "github.com/offbook-dev/offbook/internal/stats"

// PassK holds the chances that any of K tries passes, and that all do, over the Cases that were judged so often.
type PassK struct {
	K     int     `json:"k"`
	Any   float64 `json:"pass_at_k"`
	All   float64 `json:"pass_hat_k"`
	Cases int     `json:"cases"`
}

// Count returns how many of a case's trials were judged, and how many passed.
func Count(trials []Trial) (judged, passed int) {
	for _, trial := range trials {
		if trial.Judged {
			judged++
		}
		if trial.Passed {
			passed++
		}
	}
	return judged, passed
}

// PassKs returns a row for each k up to 10, and one for all the repeats.
func PassKs(cases [][]Trial, repeats int) (rows []PassK) {
	const mostRows = 10
	for k := 1; k <= repeats; k++ {
		if k > mostRows {
			k = repeats
		}
		var anyPass, allPass []float64
		for _, trials := range cases {
			if judged, passed := Count(trials); judged >= k {
				anyPass, allPass = append(anyPass, stats.PassAny(judged, passed, k)), append(allPass, stats.PassAll(judged, passed, k))
			}
		}
		if len(anyPass) > 0 {
			rows = append(rows, PassK{k, stats.Mean(anyPass), stats.Mean(allPass), len(anyPass)})
		}
	}
	return rows
}
