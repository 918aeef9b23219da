package fake

import "github.com/offbook-dev/offbook/agents/support/internal/broadband"

const pound = broadband.Pound

var (
	fibre100 = broadband.Plan{Name: "Fibre 100", SpeedMbps: 100, MonthlyPrice: 30 * pound, ExitFee: 10 * pound}
	fibre500 = broadband.Plan{Name: "Fibre 500", SpeedMbps: 500, MonthlyPrice: 42 * pound, ExitFee: 10 * pound}
	fibre900 = broadband.Plan{Name: "Fibre 900", SpeedMbps: 900, MonthlyPrice: 55 * pound, ExitFee: 10 * pound}
	onSale   = []broadband.Plan{fibre100, fibre500, fibre900}

	// It has the name of a plan on sale and other terms, so the help pages are wrong about it.
	lastYearsFibre100 = broadband.Plan{Name: "Fibre 100", SpeedMbps: 100, MonthlyPrice: 27 * pound, TermMonths: 12, ExitFee: 90 * pound}
)

type customer struct {
	id, username, name string
	plan               broadband.Plan
}

var customers = []customer{
	{"C-1001", "sarah", "Sarah Okafor", fibre100},
	{"C-1002", "daniel", "Daniel Reyes", lastYearsFibre100},
	{"C-1003", "priya", "Priya Nair", fibre900},
}

var pages = []broadband.Page{
	{ID: "plans", Title: "Our plans and contracts", Text: "Fibre 100, Fibre 500 and Fibre 900 are contract free. " +
		"There is no minimum term, and you can cancel any time. Each plan has unlimited data and comes with a router."},
	{ID: "leaving", Title: "Leaving and the exit fee", Text: "To cancel, call us and we will arrange your last day. " +
		"The exit fee is £10, which covers collecting the router."},
	{ID: "changing-plan", Title: "Moving to a faster or cheaper plan", Text: "You can upgrade or downgrade in this chat. " +
		"A new plan starts on your next bill date. We ask for your password before we change anything."},
	{ID: "slow-wifi", Title: "Slow or dropping Wi-Fi", Text: "Put the router in the open, away from thick walls and microwaves. " +
		"If it is still slow, switch the router off for thirty seconds and then on again."},
	{ID: "moving-home", Title: "Moving home", Text: "Tell us your new address two weeks before you move. " +
		"Take the router with you, and plug it in on the day."},
	{ID: "bills", Title: "Bills and payments", Text: "We collect each bill by Direct Debit on the first of the month. " +
		"If a payment fails, we try again after five working days."},
}
