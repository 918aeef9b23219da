package evidence

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

var (
	// unspaced holds the scripts that do not mark the end of a word, and the
	// Japanese long vowel signs, which Unicode gives to no script.
	unspaced = rangetable.Merge(unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai,
		unicode.Lao, unicode.Khmer, unicode.Myanmar, rangetable.New('ー', 'ｰ'))
	// attached holds what belongs to the character before it: marks, joiners and the soft hyphen.
	attached = rangetable.Merge(unicode.Mark, unicode.Join_Control, rangetable.New('\u00ad'))
)

// scan calls emit with the bounds of each token. White space that may not
// vanish is an empty token.
func scan(text string, emit func(start, end int)) {
	var (
		start int    // of the token being read
		last  rune   // the latest token's last character, marks aside
		gap   = true // whether white space has followed it
	)
	for i, r := range text {
		if !gap {
			if unicode.Is(attached, r) || isInfix(last, r, text[i:]) {
				continue
			}
			if inWord(last) && inWord(r) {
				last = r
				continue
			}
			emit(start, i)
		}
		if unicode.IsSpace(r) {
			gap = true
			continue
		}
		if gap && wouldJoin(last, r) {
			emit(i, i)
		}
		start, last, gap = i, r, false
	}
	if !gap {
		emit(start, len(text))
	}
}

// isInfix reports whether r, with which rest starts, is punctuation inside a word.
func isInfix(last, r rune, rest string) bool {
	var around func(rune) bool
	switch r {
	case '.', ',':
		around = unicode.IsDigit
	case '\'', '’':
		around = unicode.IsLetter
	default:
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest[utf8.RuneLen(r):])
	return around(last) && around(next) && inWord(last) && inWord(next)
}

func wouldJoin(a, b rune) bool {
	return isAlphanumeric(a) && isAlphanumeric(b) || isOperator(a) && isOperator(b)
}

func inWord(r rune) bool { return isAlphanumeric(r) && !unicode.Is(unspaced, r) }

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || r == '$'
}

func isOperator(r rune) bool { return strings.ContainsRune("+-*/%<>=!&|^~?:.", r) }
