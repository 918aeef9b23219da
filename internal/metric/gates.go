package metric

// Gates are what `offbook compare` holds a run to, as its suite set them.
type Gates struct {
	// Drop is the least fall that counts as a regression.
	Drop float64 `json:"drop"`
	// MustPass holds the tags of the cases that may never fail.
	MustPass []string `json:"must_pass"`
	// CostIncrease is the share by which the median cost may exceed the baseline's. It is nil if the gate is off, as is P95Seconds.
	CostIncrease *float64 `json:"cost_increase"`
	P95Seconds   *float64 `json:"p95_seconds"`
	// CostRequired is set if the suite itself asks for the cost gate, so that an unknown cost cannot be passed over.
	CostRequired bool `json:"cost_required,omitempty"`
}

// DefaultGates returns those of a suite that sets none.
func DefaultGates() Gates {
	return Gates{Drop: 0.02, MustPass: []string{"must-pass"}, CostIncrease: new(0.5), P95Seconds: new(120.0)}
}
