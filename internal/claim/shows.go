package claim

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Shows reports whether a reader of text sees value in it, whole. A number or a date may be written in another way.
func Shows(text, value string) bool {
	if number := Number(value); number != nil {
		return slices.ContainsFunc(Amounts(text, ""), func(a Amount) bool {
			return slices.ContainsFunc(a.Readings, func(reading *big.Rat) bool { return reading.Cmp(number) == 0 })
		})
	}
	// A value with a time of day is not shown by its date alone.
	if days := Dates(value, ""); len(days) == 1 && days[0].Place == (Place{0, len(value)}) && days[0].Doubt == nil &&
		!strings.Contains(value, ":") {
		for _, shown := range Dates(text, "") {
			if slices.ContainsFunc(shown.Readings, days[0].Readings[0].Agrees) {
				return true
			}
		}
	}
	text, value = Plain(text), Plain(value)
	return holdsWhole(text, value) || !strings.HasPrefix(value, "-") && holdsWhole(text, asWords.Replace(value))
}

const joiners = ".,-_@+"

var asWords = strings.NewReplacer("_", " ", "-", " ")

// Plain returns text in one letter case, with single spaces.
func Plain(text string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFC.String(text))), " ")
}

func holdsWhole(text, value string) bool {
	for from := 0; value != ""; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(value)
		before, after := text[:start], text[end:]
		// A mark between two words makes one value of them, as in jo.smith@example.com and A-12-3.
		if n := len(before) - 1; n >= 0 && strings.IndexByte(joiners, before[n]) >= 0 {
			before = before[:n]
		}
		if after != "" && strings.IndexByte(joiners, after[0]) >= 0 {
			after = after[1:]
		}
		if next, _ := utf8.DecodeRuneInString(after); !endsInWord(before) && !inWord(next) {
			return true
		}
		from = start + 1
	}
	return false
}
