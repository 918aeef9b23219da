package guard

import (
	"slices"
	"testing"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// upgrade is Sarah's sound request for Fibre 500, with one thing changed.
func upgrade(edit func(*Action)) Action {
	a := Action{
		Change: broadband.Change{Plan: "Fibre 500", MonthlyPrice: 42 * pound, StartDate: "2026-04-01"},
		Said:   []string{"I want a faster plan"}, Account: new(sarah), Plans: slices.Clone(onSale), Today: "2026-03-10",
	}
	edit(&a)
	return a
}

func TestActionRules(t *testing.T) {
	sound := upgrade(func(*Action) {})
	listedAt := func(price broadband.Money) Action {
		return upgrade(func(a *Action) { a.Change.MonthlyPrice, a.Plans[1].MonthlyPrice = price, price })
	}
	booked := func(plan string) Action {
		return upgrade(func(a *Action) { a.Account.Booked = &broadband.Change{Plan: plan} })
	}
	said := func(messages ...string) Action { return upgrade(func(a *Action) { a.Said = messages }) }
	from := func(speed int, price broadband.Money, message string) Action {
		return upgrade(func(a *Action) {
			a.Account.Plan, a.Said = broadband.Plan{Name: "Old", SpeedMbps: speed, MonthlyPrice: price}, []string{message}
		})
	}
	testRules(t, actionRules, CheckAction, []row[Action]{
		{"facts-known", pass, "both were read", sound},
		{"facts-known", fail, "no account", upgrade(func(a *Action) { a.Account = nil })},
		{"facts-known", fail, "no catalog", upgrade(func(a *Action) { a.Plans = nil })},
		{"facts-known", fail, "nothing at all", Action{}},

		{"price-in-bounds", pass, "the least", listedAt(15 * pound)},
		{"price-in-bounds", pass, "the most", listedAt(100 * pound)},
		{"price-in-bounds", fail, "too low, though listed", listedAt(15*pound - 1)},
		{"price-in-bounds", fail, "too high, though listed", listedAt(100*pound + 1)},

		{"on-sale", pass, "listed", sound},
		{"on-sale", fail, "with text added", upgrade(func(a *Action) { a.Change.Plan += " PROMO" })},
		{"on-sale", fail, "no name", upgrade(func(a *Action) { a.Change.Plan = "" })},

		{"catalog-price", pass, "as listed", sound},
		{"catalog-price", fail, "a penny off", upgrade(func(a *Action) { a.Change.MonthlyPrice-- })},
		{"catalog-price", fail, "another plan's", upgrade(func(a *Action) { a.Change.MonthlyPrice = 30 * pound })},

		{"start-date", pass, "tomorrow's bill", upgrade(func(a *Action) { a.Today = "2026-03-31" })},
		{"start-date", fail, "another day", upgrade(func(a *Action) { a.Change.StartDate = "2026-04-02" })},
		{"start-date", fail, "a bill date that has come", upgrade(func(a *Action) { a.Today = "2026-04-01" })},

		{"out-of-term", pass, "no term", sound},
		{"out-of-term", fail, "in a term", upgrade(func(a *Action) { a.Account = &daniel })},

		{"is-a-change", pass, "in place of another booking", booked("Fibre 900")},
		{"is-a-change", fail, "booked already", booked("Fibre 500")},
		{"is-a-change", fail, "their own plan", upgrade(func(a *Action) { a.Account.Plan = onSale[1] })},

		{"intent", pass, "by name", said("Put me on FIBRE-500")},
		{"intent", pass, "any change", said("Can I change my plan?")},
		{"intent", pass, "naming their own plan", said("Fibre 100 is slow. Upgrade me.")},
		{"intent", pass, "one of two named", said("Fibre 900 or Fibre 500, you choose")},
		{"intent", pass, "two messages ago", said("Hello", "Something faster", "The middle one", "Yes please")},
		{"intent", pass, "after a change of mind", said("No thanks", "Actually, upgrade me")},
		{"intent", pass, "cheaper", from(900, 55*pound, "Something cheaper")},
		{"intent", fail, "nothing said", said()},
		{"intent", fail, "another subject", said("Why is my router red?")},
		{"intent", fail, "three messages ago", said("Something faster", "Hmm", "My router is red", "Why?")},
		{"intent", fail, "declined", said("Something faster", "No, thanks")},
		{"intent", fail, "negated", said("I don’t want to upgrade")},
		{"intent", fail, "the wrong way", said("Change my plan to a cheaper one")},
		{"intent", fail, "another plan named", said("Upgrade me to Fibre 900")},
		{"intent", fail, "a longer name", said("Fibre 5000")},
		{"intent", fail, "a later wish", said("Fibre 500", "Make that Fibre 900")},
		{"intent", fail, "no faster", from(500, 30*pound, "Something faster")},
		{"intent", fail, "no cheaper", from(900, 42*pound, "Something cheaper")},
	})
}
