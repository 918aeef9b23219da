// Package guard holds the rules that stand between the model and the customer.
//
// Each guard is a table. A rule says what must be true, and the first one that is not refuses.
// The rules are pure functions of facts that the model cannot write: the customer's own words, the
// account and the catalog. A fact that could not be read is missing, and a rule that needs it fails.
package guard

// Refusal names the rule that did not hold. Its text is fixed, so it is safe in a log or a prompt.
type Refusal struct{ Rule, Reason string }

func (r *Refusal) Error() string { return r.Reason }

type rule[T any] struct {
	name   string
	holds  func(T) bool
	reason string
}

func check[T any](rules []rule[T], facts T) *Refusal {
	for _, r := range rules {
		if !r.holds(facts) {
			return &Refusal{r.name, r.reason}
		}
	}
	return nil
}
