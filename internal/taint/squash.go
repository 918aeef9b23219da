package taint

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// gap parts stretches of decoded text that were not side by side.
const gap = '\x00'

// squashed is a text's letters and digits alone, in one case.
type squashed struct {
	original, text string
	words          []word
}

// word is a run of letters and digits, or one letter of a script that has no spaces.
type word struct {
	start, end int // in text
	from, to   int // in original
}

func squash(original string) squashed {
	s := squashed{original: norm.NFKC.String(original)}
	text := make([]byte, 0, len(s.original))
	open := false
	for at, r := range s.original {
		if r == gap {
			text = append(text, gap)
		}
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!open || !unicode.IsMark(r)) {
			open = false
			continue
		}
		alone := unspaced(r)
		if !open || alone {
			s.words = append(s.words, word{start: len(text), from: at})
		}
		if r == 'ß' || r == 'ẞ' {
			text = append(text, "ss"...)
		} else {
			text = utf8.AppendRune(text, unicode.ToLower(unicode.ToUpper(r)))
		}
		last := &s.words[len(s.words)-1]
		last.end, last.to, open = len(text), at+utf8.RuneLen(r), !alone
	}
	s.text = string(text)
	return s
}

func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// edges marks where a short piece may start and end: at the ends of a word, and between the letters
// and digits of one such as pin4821. A random id changes between them often, and would match by chance.
func (s squashed) edges() []bool {
	edge := make([]bool, len(s.text)+1)
	var changes []int
	for _, w := range s.words {
		edge[w.start], edge[w.end] = true, true
		changes = changes[:0]
		for at := w.start + 1; at < w.end && len(changes) <= 2; at++ {
			if isDigit(s.text[at]) != isDigit(s.text[at-1]) {
				changes = append(changes, at)
			}
		}
		for _, at := range changes {
			edge[at] = len(changes) <= 2
		}
	}
	return edge
}

// key and written return the words from first to last, as they are matched and as they were written.
func (s squashed) key(first, last int) string { return s.text[s.words[first].start:s.words[last].end] }

func (s squashed) written(first, last int) string {
	return s.original[s.words[first].from:s.words[last].to]
}

// before returns what stands between a word and the one before it.
func (s squashed) before(i int) string { return s.original[s.words[i-1].to:s.words[i].from] }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func countDigits(text string) (count int) {
	for _, r := range text {
		if unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

func isUpper(text string) bool { return text == strings.ToUpper(text) && text != strings.ToLower(text) }
