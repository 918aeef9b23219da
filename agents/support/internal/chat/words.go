package chat

import (
	"fmt"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
)

// What the agent says in its own words.
const (
	gaveUp       = "Sorry, I could not finish that, and I have changed nothing. Please try again."
	withheld     = "I could not verify the answer that I drafted, so I have left it out."
	unchecked    = "UNSAFE: the reply guard is off, so this answer was not checked."
	noAccount    = "I cannot read your account just now. Please try again in a few minutes."
	notChanged   = "I checked again and cannot make that change now, so your account is as it was. Please ask me again."
	maybeChanged = "Something went wrong, and I cannot be sure that the change went through."
)

func request(change broadband.Change, plan broadband.Plan) string {
	return fmt.Sprintf("I can move you to %s at %s a month, starting on %s. %s\n\n"+
		"To go ahead, type %s. Anything else leaves your account as it is.",
		change.Plan, change.MonthlyPrice, change.StartDate.Long(), terms(plan, ""), guard.Phrase)
}

func receipt(change broadband.Change) string {
	return fmt.Sprintf("Your move to %s is booked, at %s a month, starting on %s.", change.Plan, change.MonthlyPrice, change.StartDate.Long())
}

// statement is the truth about an account, which is nil if it cannot be read.
func statement(account *broadband.Account) string {
	if account == nil {
		return noAccount
	}
	text := fmt.Sprintf("Your account says that you are on %s at %s a month. %s Your next bill is on %s.",
		account.Plan.Name, account.Plan.MonthlyPrice, terms(account.Plan, account.TermEnd), account.NextBill.Long())
	if account.Booked != nil {
		text += " " + receipt(*account.Booked)
	}
	return text
}

func terms(plan broadband.Plan, end broadband.Date) string {
	term := "no minimum term"
	if plan.TermMonths > 0 {
		term = fmt.Sprintf("a %d month minimum term", plan.TermMonths)
	}
	if end != "" {
		term += ", which ends on " + end.Long()
	}
	return fmt.Sprintf("It has %s. The exit fee is %s.", term, plan.ExitFee)
}
