package claim

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"pgregory.net/rapid"
)

func TestAmounts(t *testing.T) {
	for _, row := range []struct{ text, decimal, want string }{
		{"It is £1,234.50.", "", "£1234.5"},
		{"1.234,50 €", "", "€1234.5"},
		{"1 234,50 EUR or CHF 1'234.50", "", "€1234.5; 1234.5"},
		{"₹12,34,567", "", "₹1234567"},
		{"£1,234 and $1.234", "", "£1234; $1.234"},
		{"1,234", "", `"1,234" is ambiguous: it may be 1234 or 1.234; set ` + "`decimal`" + ` to "." or ","`},
		{"1,234", ".", "1234"},
		{"€1.234", ",", "€1234"},
		{"0,125 and 12,5 and 1.234.567 and .5", "", "0.125; 12.5; 1234567; 0.5"},
		{"12,5", ".", `"12,5" is not a number with "." as its decimal mark`},
		{"1.2.3", "", `"1.2.3" is not a number`},
		{"-£5, £-6, −7 and 45 pounds", "", "£-5; £-6; -7; £45"},
		{"- £5 a month, fee:8", "", "£5; 8"},
		{"£10-£20", "", "£10; £20"},
		{"a 12-month term at £29/month for 500Mbps", "", "12; £29; 500"},
		{"order A5, TK-5, 5x7 at 10:05 on 2026-05-01 or 5 May", "", ""},
		{"007", "", "7"},
		{"价格是45元", "", "45"},
		{"£5k", "", `"£5k" has a unit or a scale that may not be the truth's`},
		{"2 million", "", `"2 million" has a unit or a scale that may not be the truth's`},
		{strings.Repeat("9", 101), "", "a number of more than 100 digits is not read"},
	} {
		var got []string
		for _, a := range Amounts(row.text, row.decimal) {
			if a.Doubt != nil {
				got = append(got, a.Doubt.Error())
			} else {
				got = append(got, a.Currency+Decimal(a.Readings[0]))
			}
		}
		if strings.Join(got, "; ") != row.want {
			t.Errorf("%q: got %q, want %q", row.text, got, row.want)
		}
	}
}

func TestMoneyIsReadAsLocalesWriteIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cents := rapid.Int64Range(0, 1e12).Draw(t, "cents")
		locale := rapid.SampledFrom([]string{"en", "de", "fr", "de-CH", "en-IN"}).Draw(t, "locale")
		text := message.NewPrinter(language.MustParse(locale)).Sprintf("Pay %.2f now.", float64(cents)/100)
		if got := Amounts(text, ""); len(got) != 1 || got[0].Doubt != nil || got[0].Readings[0].Cmp(big.NewRat(cents, 100)) != 0 {
			t.Fatalf("%q: got %v", text, got)
		}
	})
}

func TestDates(t *testing.T) {
	for _, row := range []struct{ text, order, want string }{
		{"2026-02-01, 2026/2/1 and 2026-02-01T23:00:00-05:00", "", "[1 February 2026][1 February 2026][1 February 2026]"},
		{"the 1st of February, 2026, Feb. 2nd 2026 or 3-Feb-2026", "", "[1 February 2026][2 February 2026][3 February 2026]"},
		{"from 1 March until Sept 30.", "", "[1 March][30 September]"},
		{"01/02/2026", "", "[1 February 2026 2 January 2026]?"},
		{"01/02/2026", DayFirst, "[1 February 2026]"},
		{"01/02/26", MonthFirst, "[2 January 2026]"},
		{"13/02/2026 02/13/2026 02.02.2026", "", "[13 February 2026][13 February 2026][2 February 2026]"},
		{"13/02/2026", MonthFirst, "[day 2 of month 13 2026]"},
		{"these 2 may differ in March 2026, or 5 marks", "", ""},
	} {
		got := ""
		for _, d := range Dates(row.text, row.order) {
			if got += fmt.Sprint(d.Readings); d.Doubt != nil {
				got += "?"
			}
		}
		if got != row.want {
			t.Errorf("%q: got %s, want %s", row.text, got, row.want)
		}
	}
}

func TestShows(t *testing.T) {
	for _, row := range []struct {
		text, value string
		want        bool
	}{
		{"Refund £45.00?", "45", true},
		{"Refund £50?", "5", false},
		{"Refund £5.50?", "5", false},
		{"Refund £45?", "-45", false},
		{"Refund £1,045?", "45", false},
		{"Spend 1,000 points?", "1e3", true},
		{"Order A-5, on 5 May", "5", false},
		{"Agent 7", "007", false},
		{"Move to Fibre 500?", "fibre_500", true},
		{"Move to Fibre 5000?", "fibre-500", false},
		{"Order **A-12**.", "A-12", true},
		{"Order A-12-3", "A-12", false},
		{"Mail jo.smith@example.com", "smith@example.com", false},
		{"Mail jo@example.com.au or jo@example.com.", "jo@example.com", true},
		{"From 1 March 2026", "2026-03-01", true},
		{"From 1 March 2027", "2026-03-01", false},
		{"From 1 March 2026", "2026-03-01T09:00:00Z", false},
		{"改为光纤套餐吗", "光纤", true},
		{"anything", " ", false},
	} {
		if got := Shows(row.text, row.value); got != row.want {
			t.Errorf("Shows(%q, %q) is %v", row.text, row.value, got)
		}
	}
}

func FuzzPlacesAreInTheText(f *testing.F) {
	f.Add("a-£1,2.3k 1 ſept 01/02/26", "1")
	f.Fuzz(func(t *testing.T, text, value string) {
		Shows(text, value)
		for _, a := range Amounts(text, "") {
			if !strings.ContainsAny(text[a.Start:a.End], "0123456789") || (a.Doubt == nil) != (len(a.Readings) == 1) {
				t.Errorf("%q: %+v", text, a)
			}
		}
	})
}
