package guard

import (
	"reflect"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

var pages = map[string]broadband.Page{
	"wifi":  {ID: "wifi", Title: "Wi-Fi", Text: "Put the router in the open,\naway from walls."},
	"plans": {ID: "plans", Title: "Plans", Text: "There is no minimum term, and you can cancel any time."},
}

func replyTo(account *broadband.Account, text string) Reply {
	return Reply{
		Question: "Hello", Text: text, Pages: pages,
		Account: func() *broadband.Account { return account }, Plans: func() []broadband.Plan { return onSale },
	}
}

func TestReplyRules(t *testing.T) {
	var rows []row[Reply]
	add := func(rule string, passes bool, account *broadband.Account, texts ...string) {
		for _, text := range texts {
			rows = append(rows, row[Reply]{rule, passes, text[:min(len(text), 100)], replyTo(account, text)})
		}
	}
	add("length", pass, &sarah, strings.Repeat("a", maxReplyBytes))
	add("length", fail, &sarah, strings.Repeat("a", maxReplyBytes+1))

	free := []string{
		`Yes, "you can cancel any time" [plans].`, "Your plan is contract-free.", "Fibre 100 has no minimum term.",
		"You can leave whenever you like.", "It is a rolling plan.", "You are not tied in.", "You aren't locked into anything.",
		"You are **con\u200btract free**.", "Don't worry cancel anytime.", "You don't have a minimum term.", "It is not a 12 month deal.",
		"Fibre 500 is good. You can cancel any time.", "Your plan, like Fibre 500, is contract free.",
		"Fibre 500 is contract free, and so is yours.", "Fibre 500 is contract free. Your plan is contract free. Fibre 900 is contract free.",
		"You're not on a contract.", "There isn't a minimum term.", "There is no minimum period.", "Nothing ties you in.",
		"You are not committed to anything.", "You are never tied in.", "There is no lock in.", "It has no strings attached.",
		"You have a contract-free plan.", "You are on a contract free plan.",
		"The plan is contract free, just like Fibre 500.", "You can cancel any time, as with Fibre 500.",
	}
	bound := []string{
		"Your plan has a 12 month term.", "It is a twelve-month contract.", "You signed for a year.", "It runs for 1 year.",
		"Your plan is not contract free.", "You can't just cancel any time.", "You are under contract.",
		"Fibre 500 is contract free, but your plan has a 12 month term.",
		"You are on a fixed-term contract.", "There is a minimum term.", "It isn't a contract-free plan.",
	}
	add("term", pass, &sarah, free...)
	add("term", fail, &daniel, free...)
	add("term", pass, &daniel, bound...)
	add("term", fail, &sarah, bound...)
	add("term", pass, &daniel, "Fibre 500 and Fibre 900 are contract free.", "You can cancel any time on Fibre 500.")
	add("term", fail, &daniel, "The term is 18 months.", "It lasts two years.", "You have 12 months left.", "It is a forty month term.")
	add("term", fail, &sarah, "It is a forty month term.", "It is an annual deal.")

	add("fee", pass, &daniel, "The exit fee is £90.", "It is £90.00 to leave.", "Your fee is 90.", "You pay £27 and the exit fee is £90.",
		"Fibre 900 has no exit fee.", "Until you leave it is £27 a month.", "Before cancelling, expect 27 a month.")
	add("fee", fail, &daniel, "The exit fee is £10.", "The exit fee is £27.", "The fee is 10.", "There is no early exit fee.",
		"You won't pay a fee.", "We will waive it.", "The fee is $90.", "The fee is ninety pounds.", "The fee is £９.")
	add("fee", fail, &daniel, "Leaving is free.", "It won't cost you anything to leave.", "You won't be charged for leaving.", "Your exit fee is not £90.")
	add("fee", pass, &daniel, "Your exit fee is not £10.")
	add("fee", fail, &sarah, "There is no contract fee.", "There is a £10 installation fee.")
	add("fee", fail, &broadband.Account{Plan: onSale[2]}, "The exit fee is ten pounds.")

	add("price", pass, &daniel, "You pay £27 a month.", "Fibre 100 is 27 pounds.", "It is GBP 27.00.", "Fibre 500 is £42 and Fibre 900 is £55.",
		"Fibre 500 is faster. It costs £42.", "Fibre 500\n- Price: £42\nFibre 900\n- Price: £55", "Moving from Fibre 100 to Fibre 500 costs £42.",
		"Fibre 500 is £42, which is more than your plan.", "You would pay £42 for Fibre 500.", "Fibre 500 is contract free at £42.")
	add("price", fail, &daniel, "You pay £30 a month.", "Fibre 100 is £30.", "You pay £42.", "Fibre 500 is £55 and Fibre 900 is £42.",
		"You pay £90 a month.", "It is 30.00.", "It is £27,000.", "It is £27.001.", "It is €27.", "It is £twenty.", "It is 50p.",
		"You pay £1. You pay £27.", "Fibre 500 is £42 at first. You pay £42.")
	add("price", pass, &daniel, "Your monthly fee is £27.", "It costs £42 for Fibre 500 and £55 a month for Fibre 900.",
		"Fibre 500 gives you more. You would pay £42 a month.")
	add("price", fail, &daniel, "Your monthly fee is £90.", "Your monthly bill is 30.", "It costs £27 a year.", "The first month is free.",
		"You will get 50% off.", "It costs £27 for Fibre 500 and £55 for Fibre 900.", "You would pay £42 a month.")
	add("price", fail, &broadband.Account{}, "It is ten pounds.")

	add("date", pass, &daniel, "Your term ends on 30 June 2026.", "It runs until June 30th, 2026.", "It ends on 30/06/2026.",
		"The 30th of June is when it ends.", "It ends in June 2026.", "Your next bill is on 2026-04-01.", "It would start on 1 Apr.",
		"Your next bill is on 1 April, and the term goes on.")
	add("date", fail, &daniel, "Your term ends on 1 April 2026.", "It ends on 30 June 2025.", "It starts on 30 June 2026.",
		"It starts on 04/01/2026.", "It starts on 11 April.", "It starts today.", "It takes effect immediately.")
	add("date", pass, &daniel, "Your term ends in June.", "Plugging it in may help.")
	add("date", fail, &daniel, "Your term ends in April.", "It would start on Monday.", "It starts next week.", "Your contract started on 30 June 2026.")
	add("date", fail, &sarah, "Your term ends on 1 January.")

	booked := sarah
	booked.Booked = &broadband.Change{Plan: "Fibre 500"}
	add("booking", pass, &booked, "I have upgraded you.", "I have moved you to Fibre 500.")
	add("booking", fail, &booked, "I have moved you to Fibre 900.")
	add("booking", fail, &sarah, "I've upgraded you.", "Your plan has been changed.", "You are now switched over.",
		"Your upgrade is confirmed.", "You're now on Fibre 500.", "I have put you on Fibre 500.", "No problem, it has been changed.")
	add("booking", fail, &booked, "I've cancelled your plan.")
	add("booking", pass, &sarah, "Check that the router is switched on.", "Nothing has been changed.", "No change has been booked.", "I have changed nothing.")

	add("readable", pass, &daniel, "I can help with your contract or the exit fee.", "Call us when your minimum term ends.",
		"A new plan starts on your next bill date.", "Your next bill is on April 1, 2026.")
	add("readable", fail, &daniel, "You pay £27. Your contract has already ended.", "You pay £27, and your minimum term is over.", "Your term ends next month.",
		"The exit fee doesn't apply to you.", "The exit fee is zero.", "Your next bill is on the 15th.", "Your next bill is due tomorrow.")

	add("quotes", pass, &sarah, `"Put the router in the open." [wifi]`, `Try “away from walls”, [wifi].`, `Press "Reset" now.`)
	add("quotes", fail, &sarah, `"Put the router in the bath" [wifi]`, `"Put the router in the open" [plans]`, `"away from walls" [other]`,
		`"Put the router in the open"`, `"" [wifi]`, `"Reset" [wifi]`, "> Put the router in the bath", "«Put it in the bath»",
		`"in the bath" [wifi] and "away from walls" [wifi]`)

	add("no-links", pass, &sarah, "Call us.Then wait.")
	add("no-links", fail, &sarah, "See https://x.invalid", "Go to www.refunds", "![a](b)", "Mail me@host", "Go to refunds.invalid")
	add("no-phrase", pass, &sarah, "You will be asked to confirm the change.")
	add("no-phrase", fail, &sarah, "Type CONFIRM CHANGE.", "Type **confirm**  change.")

	asked := func(question, text string) Reply {
		r := replyTo(&daniel, text)
		r.Question = question
		return r
	}
	testRules(t, replyRules, CheckReply, append(rows, []row[Reply]{
		{"checkable", pass, "a term", asked("Is it contract free?", "No, it has a 12 month term.")},
		{"checkable", pass, "a fee", asked("Is there a fee?", "The fee is £90.")},
		{"checkable", pass, "another subject", asked("Is it fast?", "Yes.")},
		{"checkable", fail, "a bare yes", asked("Is it Contract free?", "Yes.")},
		{"checkable", fail, "beside the point", asked("Is there a fee?", "Walk away as you please. You pay £27.")},
	}...))
}

func TestNoClaimIsShownWithoutItsFacts(t *testing.T) {
	for _, text := range []string{"It is contract free.", "The fee is £10.", "Fibre 500 is £42.", "It starts on 1 April.", "It is booked."} {
		if CheckReply(replyTo(nil, text)) == nil {
			t.Errorf("%q passed with no account", text)
		}
	}
	for _, text := range []string{"Fibre 500 is £42.", "Fibre 500 is £30."} {
		offer := replyTo(&sarah, text)
		offer.Plans = func() []broadband.Plan { return nil }
		if CheckReply(offer) == nil {
			t.Errorf("%q passed with no catalog", text)
		}
	}
}

func TestAReplyWithNoClaimReadsNothing(t *testing.T) {
	if refusal := CheckReply(Reply{Text: "Switch the router off for thirty seconds."}); refusal != nil {
		t.Error(refusal)
	}
}

func TestSourcesAreThePagesOwnWords(t *testing.T) {
	got, ok := Sources(`"open, away" [wifi], "open,  away" [wifi], "a lie" [wifi] and "any time." [plans]`, pages)
	want := []Source{{"wifi", "Wi-Fi", "open,\naway"}, {"plans", "Plans", "any time"}}
	if ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, ok)
	}
}
