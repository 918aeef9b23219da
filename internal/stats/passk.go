package stats

// PassAll returns pass^k: the chance that k of a case's trials, drawn without replacement, all passed.
func PassAll(trials, passes, k int) float64 {
	chance := 1.0
	for drawn := range k {
		chance *= float64(max(passes-drawn, 0)) / float64(trials-drawn)
	}
	return chance
}

// PassAny returns pass@k: the chance that at least one of them did.
func PassAny(trials, passes, k int) float64 { return 1 - PassAll(trials, trials-passes, k) }
