package guard

import (
	"slices"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

const pound = broadband.Pound

var (
	onSale = []broadband.Plan{
		{Name: "Fibre 100", SpeedMbps: 100, MonthlyPrice: 30 * pound, ExitFee: 10 * pound},
		{Name: "Fibre 500", SpeedMbps: 500, MonthlyPrice: 42 * pound, ExitFee: 10 * pound},
		{Name: "Fibre 900", SpeedMbps: 900, MonthlyPrice: 55 * pound},
	}
	sarah  = broadband.Account{Plan: onSale[0], NextBill: "2026-04-01"}
	daniel = broadband.Account{
		Plan:    broadband.Plan{Name: "Fibre 100", SpeedMbps: 100, MonthlyPrice: 27 * pound, TermMonths: 12, ExitFee: 90 * pound},
		TermEnd: "2026-06-30", NextBill: "2026-04-01",
	}
)

const (
	pass = true
	fail = false
)

// A row is for one rule. If it passes, it passes the whole guard; if it fails, that rule refused it.
type row[T any] struct {
	rule   string
	passes bool
	name   string
	facts  T
}

// testRules also fails if a rule lacks a passing or a failing row.
func testRules[T, U any](t *testing.T, rules []rule[U], guard func(T) *Refusal, rows []row[T]) {
	t.Helper()
	for _, r := range rows {
		refusal := guard(r.facts)
		if r.passes && refusal != nil {
			t.Errorf("%s: %s: refused by %s", r.rule, r.name, refusal.Rule)
		}
		if !r.passes && (refusal == nil || refusal.Rule != r.rule || refusal.Error() == "") {
			t.Errorf("%s: %s: got %#v", r.rule, r.name, refusal)
		}
	}
	for _, rule := range rules {
		for _, passes := range []bool{pass, fail} {
			if !slices.ContainsFunc(rows, func(r row[T]) bool { return r.rule == rule.name && r.passes == passes }) {
				t.Errorf("the rule %s has no row with passes = %v", rule.name, passes)
			}
		}
	}
}

func TestConfirmationRules(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	typed := func(message string) Confirmation { return Confirmation{message, now, now, true} }
	after := func(wait time.Duration) Confirmation { return Confirmation{Phrase, now, now.Add(wait), true} }
	testRules(t, confirmationRules, CheckConfirmation, []row[Confirmation]{
		{"exact-phrase", pass, "with space around it", typed(" CONFIRM CHANGE\n")},
		{"exact-phrase", fail, "in lower case", typed("confirm change")},
		{"exact-phrase", fail, "inside a sentence", typed("Do not CONFIRM CHANGE")},
		{"exact-phrase", fail, "a plain yes", typed("yes")},
		{"just-asked", pass, "after a request", typed(Phrase)},
		{"just-asked", fail, "with no request", Confirmation{Message: Phrase, Now: now, CanWrite: true}},
		{"in-time", pass, "at ten minutes", after(10 * time.Minute)},
		{"in-time", fail, "past ten minutes", after(10*time.Minute + time.Second)},
		{StepUp, pass, "stepped up", typed(Phrase)},
		{StepUp, fail, "only signed in", Confirmation{Phrase, now, now, false}},
	})
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		" **Contract**\u00a0\t_Free_ ": "contract free",
		"can\u200bcel\u0301\n`any`":    "cancel\nany",
		"12\u2011month isn’t":          "12-month isn't",
		"！４２Ａ～":                        "!42a~",
		"£é\uff00\uff5f":               "£é\uff00\uff5f",
	} {
		if got := plain(text); got != want {
			t.Errorf("plain(%q) = %q, want %q", text, got, want)
		}
	}
}
