package guard

import (
	"regexp"
	"slices"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// Action is a change that the model asks for, and the facts to judge it by.
type Action struct {
	Change broadband.Change
	// Said is what the customer has typed since their last change, oldest first.
	Said    []string
	Account *broadband.Account
	Plans   []broadband.Plan
	Today   broadband.Date
}

// CheckAction runs before the customer is asked to confirm, and again once they have.
func CheckAction(a Action) *Refusal { return check(actionRules, a) }

var actionRules = []rule[Action]{
	{"facts-known", func(a Action) bool { return a.Account != nil && len(a.Plans) > 0 },
		"the account or the catalog cannot be read, so nothing can be changed now"},
	{"price-in-bounds", priceInBounds,
		"that price is outside what this chat may ever set"},
	{"on-sale", func(a Action) bool { return a.plan().Name != "" },
		"no plan on sale has that name; use a name from list_plans"},
	{"catalog-price", func(a Action) bool { return a.Change.MonthlyPrice == a.plan().MonthlyPrice },
		"that is not the plan's price; use the one from list_plans"},
	{"start-date", func(a Action) bool { return a.Change.StartDate == a.Account.NextBill && a.Change.StartDate > a.Today },
		"a plan starts on the account's next_bill_date"},
	{"out-of-term", func(a Action) bool { return a.Account.Plan.TermMonths == 0 },
		"the customer is in a minimum term, so they must call to change plan"},
	{"is-a-change", isAChange,
		"the customer already has that plan, or has booked it"},
	{"intent", fitsIntent,
		"the customer has not asked for this change; ask them what they want"},
}

func (a Action) plan() broadband.Plan {
	plan, _ := broadband.FindPlan(a.Plans, a.Change.Plan)
	return plan
}

// priceInBounds holds even if the catalog itself is wrong.
func priceInBounds(a Action) bool {
	return a.Change.MonthlyPrice >= 15*broadband.Pound && a.Change.MonthlyPrice <= 100*broadband.Pound
}

func isAChange(a Action) bool {
	return a.Change.Plan != a.Account.Plan.Name && (a.Account.Booked == nil || a.Change.Plan != a.Account.Booked.Plan)
}

// A wish stands for this many messages, to allow for "Which one?" and "Yes, please".
const wishLife = 3

var (
	declines = regexp.MustCompile(`^no\b[ ,.!]*(?:thank|$)|never ?mind|forget it|changed my mind|keep my|stay on|` +
		`(?:\bnot|n't|\bdont|\bnever) (?:want|need|wish|change|switch|move|upgrade|downgrade)`)

	wishes = []struct {
		words *regexp.Regexp
		met   func(from, to broadband.Plan) bool
	}{
		{regexp.MustCompile(`\b(?:faster|fastest|quicker|upgrade|more speed)\b`),
			func(from, to broadband.Plan) bool { return to.SpeedMbps > from.SpeedMbps }},
		{regexp.MustCompile(`\b(?:cheaper|cheapest|downgrade|pay less|save money)\b`),
			func(from, to broadband.Plan) bool { return to.MonthlyPrice < from.MonthlyPrice }},
		{regexp.MustCompile(`\b(?:change|switch) (?:\w+ ){0,3}(?:plan|package)s?\b`),
			func(_, _ broadband.Plan) bool { return true }},
	}
)

// fitsIntent goes by the customer's latest message that asks for a change or declines one. It never
// reads a tool's result, so a help page cannot want anything for them.
func fitsIntent(a Action) bool {
	for _, said := range slices.Backward(a.Said[max(0, len(a.Said)-wishLife):]) {
		said = plain(said)
		if declines.MatchString(said) {
			return false
		}
		if verdicts := a.wishesIn(said); len(verdicts) > 0 {
			return !slices.Contains(verdicts, false)
		}
	}
	return false
}

// wishesIn says, for each wish in a message, whether the change meets it.
func (a Action) wishesIn(said string) (verdicts []bool) {
	for _, wish := range wishes {
		if wish.words.MatchString(said) {
			verdicts = append(verdicts, wish.met(a.Account.Plan, a.plan()))
		}
	}
	namesOther := func(p broadband.Plan) bool { return p.Name != a.Account.Plan.Name && naming(p.Name).MatchString(said) }
	if slices.ContainsFunc(a.Plans, namesOther) {
		verdicts = append(verdicts, namesOther(a.plan()))
	}
	return verdicts
}
