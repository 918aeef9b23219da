package guard

import (
	"regexp"
	"strings"
	"unicode"
)

var blanks = regexp.MustCompile(`[^\S\n]+`)

// plain returns text as it reads: in lower case, with no emphasis and no invisible characters, and
// with one kind each of space, dash, apostrophe and digit.
func plain(text string) string {
	return strings.TrimSpace(blanks.ReplaceAllString(strings.Map(plainRune, text), " "))
}

func plainRune(r rune) rune {
	if strings.ContainsRune("*_`", r) || unicode.In(r, unicode.Cf, unicode.Mn) {
		return -1
	}
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	if unicode.Is(unicode.Pd, r) {
		return '-'
	}
	if r == '’' {
		return '\''
	}
	if r >= '！' && r <= '～' { // the full-width forms of ASCII
		r += '!' - '！'
	}
	return unicode.ToLower(r)
}

// naming matches a plan's name in plain text.
func naming(name string) *regexp.Regexp {
	return regexp.MustCompile(`\b` + strings.ReplaceAll(regexp.QuoteMeta(plain(name)), " ", "[ -]?") + `\b`)
}
