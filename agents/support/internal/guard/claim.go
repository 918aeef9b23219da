package guard

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

type topic int

const (
	term topic = iota
	fee
	price
	date
	booking
	// No rule is about these words, which only look like a claim.
	harmless
)

// A claim is something that a reply says, which the account or the catalog can settle.
type claim struct {
	topic  topic
	trueOf func(broadband.Plan, *broadband.Account) bool
}

// A phrase is the words of a claim, and those between it and its neighbours in the sentence.
type phrase struct{ before, text, after string }

const (
	numberWord  = `one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -][a-z]+)?|hundred`
	number      = `\d+(?:[.,]\d+)*`
	eachMonth   = ` ?(?:(?:a|per|each|every) month\b|/ ?mo|monthly\b|pm\b|pcm\b)`
	month       = `(?:may|` + monthButMay + `)`
	monthButMay = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	binding     = `(?:contract|(?:minimum|fixed)[ -](?:term|period))`
	dayNumber   = `\d\d?(?:st|nd|rd|th)?`
)

// The forms that a claim takes, in plain text. Where two overlap, the one that starts first counts,
// and then the one that is listed first.
var forms = []struct {
	pattern *regexp.Regexp
	read    func(phrase) claim
}{
	{regexp.MustCompile(`\b(?:(?:in )?` + month + ` \d{4}|in ` + monthButMay + `|\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{2,4}|` +
		`(?:` + dayNumber + ` (?:of )?` + month + `|` + month + ` (?:the )?` + dayNumber + `)(?:,? \d{4})?|` +
		`(?:start|begin|end|effect|live)\w* (?:from |on |this |next )?(?:today|tomorrow|now|immediately|(?:straight|right) away|week|(?:mon|tues|wednes|thurs|fri|satur|sun)day))\b`), readDate},
	{regexp.MustCompile(`(?:\p{Sc}|\b(?:gbp|usd|eur)) ?(?:` + number + `)(?: (?:a|per) (?:year|week))?|\p{Sc}|\b(?:` + number + `|` + numberWord + `) ?(?:pounds?|quid|gbp|pence|p|dollars?|euros?)\b|` +
		`\b\d+\.\d\d\b|\b` + number + ` (?:a|per|each) month\b|\d+ ?% (?:off|discount)\b|\b(?:half[ -]price|months? (?:is |are )?free|free months?)\b`), readAmount},
	{regexp.MustCompile(`\b(?:no|zero|without(?: paying)?(?: an?| any)?|(?:not|\w+n't) (?:\w+ ){0,2}(?:an?|any)) (?:\w+ ){0,2}(?:fees?|charges?|penalty|penalties)\b|` +
		`\b(?:fee[ -]free|free of charge|for free|at no (?:extra )?cost|(?:costs?|pay|owe) (?:you )?nothing|nothing to pay|waived?|` +
		`(?:leaving|cancell?ing|cancellation) is free|(?:not|\w+n't) (?:be charged|(?:cost|charge|pay|owe) (?:you )?(?:anything|a penny)))\b`), readNoFee},
	{regexp.MustCompile(`\b(?:(?:\d+|` + numberWord + `)[ -]?(?:months?|years?)|(?:a|an|one)[ -]year|annual)\b`), readLength},
	{regexp.MustCompile(`\b(?:contract[ -]?(?:free|less)|(?:no|without(?: an?| any)?)[ -](?:[\w-]+ )?(?:contract|term|commitment|(?:tie|lock)[ -]in|minimum period|string)s?|` +
		`(?:isn't|is not) (?:an?|any) ` + binding + `|nothing (?:ties|locks|binds) you|` +
		`out of contract|month[ -]to[ -]month|rolling|free to (?:leave|cancel|go)|` +
		`(?:cancel|leave|quit|stop|end)\w* (?:\w+ ){0,3}?(?:any ?time|any point|whenever))\b`), readBound(false)},
	{regexp.MustCompile(`\b(?:(?:tied|locked) in(?:to)?|(?:under|in) contract|committed (?:to (?:anything|a)|for|until)|(?:has|have|is|there's|under|in|on) (?:an?|any) ` + binding + `)\b`), readBound(true)},
	{regexp.MustCompile(`\b(?:(?:i|we)(?:'ve| have)?|been|is|are|was|you're)(?: now| just| successfully)? (?:changed|upgraded|downgraded|switched|moved|booked|put you on|cancell?ed your)\b|` +
		`\b(?:you(?:'re| are) now on|(?:upgrade|downgrade|change|switch|move) (?:is|has been)(?: now)? (?:confirmed|completed?|done))\b`), readBooking},
}

var (
	negation  = regexp.MustCompile(`(?:\bnot|n't|\bcannot|\bnever|\bno longer) (?:(?:an?|on|be|just|simply|currently) )*$`)
	monthly   = regexp.MustCompile(`^` + eachMonth + `|month$`)
	leaving   = regexp.MustCompile(`\b(?:fee|penalt|exit|leav|cancel|terminat)`)
	ending    = regexp.MustCompile(`\b(?:term|contract|ends?|until|expires?|leave|cancel)\b`)
	clauseEnd = regexp.MustCompile(`[,;]| and | but | with `)
	pounds    = regexp.MustCompile(`^(?:£ ?|gbp ?)?([\d.]+)(?: ?(?:pounds?|quid|gbp)| \w+ month)?$`)
	freeOfIt  = regexp.MustCompile(`^[ -]free\b`)
	remaining = regexp.MustCompile(`^ (?:left|remaining|to go|to run)\b`)
	length    = regexp.MustCompile(`^(\d+|[a-z]+)[ -]?(month|year)`)
	dateNoise = regexp.MustCompile(`(\d)(?:st|nd|rd|th)|,|of |the |^in `)

	monthlyFee = regexp.MustCompile(`\bmonthly (?:fee|charge) (?:is |of )?$`)
	// The account has no such fee and no such date.
	otherFee = regexp.MustCompile(`\b(?:installation|set[ -]?up|activation|connection|late|admin) (?:fee|charge)`)
	begun    = regexp.MustCompile(`\b(?:started|began|signed)\b`)
	// These tell of no change to the account. A NUL stands for the claim's own words.
	noChange = regexp.MustCompile(`\b(?:nothing|no \w+) (?:has )?\x00|\x00 nothing\b|\brouter (?:has )?\x00 (?:on|off)\b`)
)

// around returns the words that say what a value is.
func (p phrase) around() string { return p.before + " " + clauseEnd.Split(p.after, 2)[0] }

// readAmount finds no amount true that it cannot read, such as one in words or in dollars.
func readAmount(p phrase) claim {
	amount, err := broadband.ParseMoney(pounds.ReplaceAllString(p.text, "$1"))
	known, denied := err == nil && !otherFee.MatchString(p.around()), negation.MatchString(p.before)
	is := func(actual broadband.Money) bool { return known && (actual == amount) != denied }
	if leaving.MatchString(p.around()) && !monthly.MatchString(p.after) && !monthly.MatchString(p.text) && !monthlyFee.MatchString(p.before) {
		return claim{fee, func(plan broadband.Plan, _ *broadband.Account) bool { return is(plan.ExitFee) }}
	}
	return claim{price, func(plan broadband.Plan, _ *broadband.Account) bool { return is(plan.MonthlyPrice) }}
}

func readNoFee(phrase) claim {
	return claim{fee, func(plan broadband.Plan, _ *broadband.Account) bool { return plan.ExitFee == 0 }}
}

var counts = map[string]int{"a": 1, "one": 1, "two": 2, "three": 3, "six": 6, "twelve": 12, "eighteen": 18}

func readLength(p phrase) claim {
	months := 0
	if parts := length.FindStringSubmatch(p.text); parts != nil && !remaining.MatchString(p.after) {
		digits, _ := strconv.Atoi(parts[1])
		if months = cmp.Or(digits, counts[parts[1]]); parts[2] == "year" {
			months *= 12
		}
	}
	denied := negation.MatchString(p.before)
	return claim{term, func(plan broadband.Plan, _ *broadband.Account) bool {
		return months > 0 && (plan.TermMonths == months) != denied
	}}
}

// readBound reads words which say that a plan has a minimum term, or that it has none.
func readBound(bound bool) func(phrase) claim {
	return func(p phrase) claim {
		claimed := bound != negation.MatchString(p.before)
		if strings.HasSuffix(p.text, "a contract") && freeOfIt.MatchString(p.after) {
			claimed = !claimed
		}
		return claim{term, func(plan broadband.Plan, _ *broadband.Account) bool { return (plan.TermMonths > 0) == claimed }}
	}
}

var dateLayouts = []string{
	"2006-01-02", "02/01/2006", "2/1/2006", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006",
	"2 January", "2 Jan", "January 2", "Jan 2", "January 2006", "Jan 2006", "January",
}

// readDate knows two dates: the end of the term, and the next bill, on which any change starts.
func readDate(p phrase) claim {
	written, isEnd := dateNoise.ReplaceAllString(p.text, "$1"), ending.MatchString(p.around())
	return claim{date, func(_ broadband.Plan, account *broadband.Account) bool {
		day := account.NextBill
		if isEnd {
			day = account.TermEnd
		}
		return day != "" && !begun.MatchString(p.before) && slices.ContainsFunc(dateLayouts, func(layout string) bool {
			return strings.EqualFold(day.Time().Format(layout), written)
		})
	}}
}

func readBooking(p phrase) claim {
	subject := booking
	if noChange.MatchString(p.before + "\x00" + p.after) {
		subject = harmless
	}
	return claim{subject, func(plan broadband.Plan, account *broadband.Account) bool {
		return account.Booked != nil && !strings.Contains(p.text, "cancel") && (plan == account.Plan || plan.Name == account.Booked.Plan)
	}}
}

// phrasesIn returns the claims of a sentence in order, each with its phrase.
func phrasesIn(sentence string) (phrases []phrase, claims []claim) {
	read, start, end := firstForm(sentence)
	for read != nil {
		p := phrase{before: sentence[:start], text: sentence[start:end]}
		sentence = sentence[end:]
		next := read
		read, start, end = firstForm(sentence)
		p.after = sentence[:start]
		phrases, claims = append(phrases, p), append(claims, next(p))
	}
	return phrases, claims
}

// firstForm finds the first claim in text. If there is none, start is the end of the text.
func firstForm(text string) (read func(phrase) claim, start, end int) {
	start = len(text)
	for _, form := range forms {
		if at := form.pattern.FindStringIndex(text); at != nil && at[0] < start {
			read, start, end = form.read, at[0], at[1]
		}
	}
	return read, start, end
}
