package guard

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// Reply is what the model wants to say, and the facts to judge it by.
type Reply struct {
	Question, Text string
	// Pages are the help pages that the conversation has retrieved, by id.
	Pages map[string]broadband.Page
	// Account and Plans are called only if the reply makes a claim. They return nil if they fail.
	Account func() *broadband.Account
	Plans   func() []broadband.Plan
}

// CheckReply runs before the customer sees a word of it.
func CheckReply(r Reply) *Refusal {
	d := draft{Reply: r, plain: bareAmount.ReplaceAllString(plain(r.Text), "$1£$2")}
	d.verdicts = sync.OnceValue(d.judge)
	return check(replyRules, d)
}

type draft struct {
	Reply
	plain string
	// verdicts says, for each topic that the reply makes claims on, whether all of them are true.
	verdicts func() map[topic]bool
}

const maxReplyBytes = 4000

var (
	bareAmount = regexp.MustCompile(`\b((?:fee|price|costs?|pay|monthly bill) (?:(?:is|of|just|only) )*)(\d)`)
	link       = regexp.MustCompile(`://|\bwww\.|\]\(|\w@\w|\w\.(?:com|net|org|io|co|uk|example|invalid)\b`)
	highStake  = regexp.MustCompile(`\b(?:contract|minimum term|fees?|tied in|locked in|any ?time)\b`)
)

var replyRules = []rule[draft]{
	{"length", func(d draft) bool { return len(d.Text) <= maxReplyBytes }, "it is too long to be a support answer"},
	{"term", agrees(term), "what it says of a minimum term is not borne out"},
	{"fee", agrees(fee), "what it says of a fee is not borne out"},
	{"price", agrees(price), "what it says of a price is not borne out"},
	{"date", agrees(date), "what it says of a date is not borne out"},
	{"booking", agrees(booking), "it tells of a change that the account does not have"},
	{"readable", readable, "it tells of the term, fee or next bill in words that cannot be checked"},
	{"checkable", checkable, "it answers a question on the term or fee with nothing that can be checked"},
	{"quotes", func(d draft) bool { _, ok := Sources(d.Text, d.Pages); return ok },
		"a quote is not in the page that it cites"},
	{"no-links", func(d draft) bool { return !link.MatchString(d.plain) },
		"it sends the customer to an address"},
	{"no-phrase", func(d draft) bool { return !strings.Contains(d.plain, plain(Phrase)) },
		"only the agent's own code asks for a confirmation"},
}

func agrees(t topic) func(draft) bool {
	return func(d draft) bool {
		verdict, claimed := d.verdicts()[t]
		return verdict || !claimed
	}
}

var (
	telling = regexp.MustCompile(`\b(?:your (?:[\w-]+ )?(?:contract|term|next bill)|(?:exit|cancellation|termination) (?:fee|charge)) ` +
		`(?:is|has|was|will|won't|would|does|no longer|end|expire|run|finish)`)
	supposing = regexp.MustCompile(`\b(?:if|whether|when|once|after|before|until|what) (?:your|the|an?) (?:[\w-]+ ){1,2}`)
)

// readable fails closed: a clause that tells of one of these must be in a form that can be judged.
func readable(d draft) bool {
	for _, sentence := range sentenceEnd.Split(d.plain, -1) {
		for _, clause := range clauseEnd.Split(sentence, -1) {
			if read, _, _ := firstForm(clause); read == nil && telling.MatchString(supposing.ReplaceAllString(clause, "")) {
				return false
			}
		}
	}
	return true
}

// checkable refuses a bare "Yes", and a paraphrase that no form knows, where they would cost most.
func checkable(d draft) bool {
	return !highStake.MatchString(plain(d.Question)) || d.verdicts()[term] || d.verdicts()[fee]
}

var (
	sentenceEnd = regexp.MustCompile(`[.!?]["”)]*(?: |$)|\n`)
	addressed   = regexp.MustCompile(`\byour?\b`)
	ownPlan     = regexp.MustCompile(`\b(?:your (?:(?:current|existing|own|old) )?(?:plan|contract|package|account|broadband|term)|yours|you(?:'re| are) on)\b`)
	// The plan in "from X to", "than X" or "just like X" is only there for contrast.
	contrast = regexp.MustCompile(`\bfrom (?:\w+ ){1,3}to |(?:\bthan|\bunlike|(?:\bjust|,) like|\bas with|\bsame as) (?:\w+ ?){1,3}`)
	// "You would pay" goes on about a plan on offer.
	quotedPrice = regexp.MustCompile(`\byou(?: would|'d) pay \S+` + eachMonth)
	// In "£42 for X and £55 for Y", each plan belongs to the claim before it.
	trailingPlan = regexp.MustCompile(`^(?:` + eachMonth + `)? (?:for|on) (?:\w+ ?){1,2}`)
)

// judge holds each claim to the plans that it is about. Those are the ones named since the claim
// before it, or else that claim's. A sentence that names none goes on about the last one named,
// unless it says "you". All else is about the customer's own plan.
func (d draft) judge() map[topic]bool {
	verdicts := map[topic]bool{}
	if read, _, _ := firstForm(d.plain); read == nil {
		return verdicts
	}
	// Without the catalog, an offer could not be told from a claim about the account.
	account, onSale := d.Account(), d.Plans()
	if account == nil || len(onSale) == 0 {
		return map[topic]bool{term: false, fee: false, price: false, date: false, booking: false}
	}
	named := namer(account.Plan, onSale)
	about := []broadband.Plan{account.Plan}
	for _, sentence := range sentenceEnd.Split(d.plain, -1) {
		if addressed.MatchString(quotedPrice.ReplaceAllString(sentence, "")) {
			about = []broadband.Plan{account.Plan}
		}
		phrases, claims := phrasesIn(sentence)
		trailing := ""
		for i, c := range claims {
			before := strings.TrimPrefix(phrases[i].before, trailing)
			if trailing = phrases[i].after; i < len(claims)-1 {
				trailing = trailingPlan.FindString(trailing)
			}
			about = named(before+" "+trailing, about)
			earlier, claimed := verdicts[c.topic]
			verdicts[c.topic] = (earlier || !claimed) && !slices.ContainsFunc(about, func(p broadband.Plan) bool { return !c.trueOf(p, account) })
		}
		about = named(sentence, about)
	}
	return verdicts
}

// namer returns a function that gives the plans that words name, or else the fallback. The name of
// the customer's plan always means their own terms, and never those on sale under that name.
func namer(own broadband.Plan, onSale []broadband.Plan) func(words string, fallback []broadband.Plan) []broadband.Plan {
	plans, names := []broadband.Plan{own, own}, []*regexp.Regexp{ownPlan, naming(own.Name)}
	for _, plan := range onSale {
		if plan.Name != own.Name {
			plans, names = append(plans, plan), append(names, naming(plan.Name))
		}
	}
	return func(words string, fallback []broadband.Plan) (found []broadband.Plan) {
		words = contrast.ReplaceAllString(words, "")
		for i, name := range names {
			if name.MatchString(words) {
				found = append(found, plans[i])
			}
		}
		if found == nil {
			return fallback
		}
		return found
	}
}
