package taint

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// The least lengths of a piece, in letters and digits. docs/invariants.md states them.
const (
	shortest       = 4  // a number, or what is labelled as a secret
	shortestValue  = 6  // a whole value, or a word that mixes letters and digits
	shortestWord   = 16 // any word
	shortestPhrase = 24 // words in a row, where a common one counts half
)

//go:embed common.txt
var commonWords string

var common = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(commonWords) {
		set[word], set[word+"s"] = true, true
	}
	return set
})

var (
	secretLabel = regexp.MustCompile(`^(pin|otp|password|passphrase|passcode|secret|token|code|codeword|codename|key)$`)
	year        = regexp.MustCompile(`^(19|20)\d\d$`)
	hostName    = regexp.MustCompile(`\pL{2}\.\p{Ll}{2}`)
)

// cutter reports the pieces of one text.
type cutter struct {
	squashed
	emit func(key, text string)
}

// cutSource reports the pieces of a tool's result. The names of JSON fields are not its content, unless they look like ids.
func cutSource(source string, emit func(key, text string)) {
	if !jsontext.IsDocument(source) {
		cutter{squash(source), emit}.cutText()
		return
	}
	for scalar := range jsontext.Scalars(source) {
		text := scalar.Text
		if scalar.IsString() {
			text = jsontext.Unquote(text)
		}
		if scalar.IsKey {
			if countDigits(text) >= shortest || strings.Contains(text, "@") {
				cutSource(text, emit)
			}
			continue
		}
		cutSource(text, emit)
		if label := squash(scalar.Key); len(label.words) > 0 && len(text) <= longestKey {
			last := len(label.words) - 1
			if value := (cutter{squash(text), emit}); secretLabel.MatchString(label.key(last, last)) {
				value.cutValue(0, len(value.words)-1, shortest)
			}
		}
	}
}

func (c cutter) cut(first, last int) { c.emit(c.key(first, last), c.written(first, last)) }

func (c cutter) cutText() {
	c.eachRun(c.joined, c.cutToken)
	c.eachRun(c.sameValue, func(first, last int) { c.cutValue(first, last, shortestValue) })
	for i := range c.words {
		c.cutWord(i)
		c.cutPhrase(i)
	}
}

// eachRun calls visit with each longest run of words that go on from the one before.
func (c cutter) eachRun(goesOn func(i int) bool, visit func(first, last int)) {
	first := 0
	for i := range c.words {
		if i+1 == len(c.words) || !goesOn(i+1) {
			visit(first, i)
			first = i + 1
		}
	}
}

// joined reports whether a word is part of a token such as jo@example.com, AB-1234 or 020 7946 0958.
func (c cutter) joined(i int) bool {
	between := c.before(i)
	if between == " " {
		return isDigit(c.text[c.words[i-1].end-1]) && isDigit(c.text[c.words[i].start])
	}
	return len(between) == 1 && strings.ContainsAny(between, ".,-_@+:")
}

// sameValue reports whether a word goes on with a line, a cell or what follows a label.
func (c cutter) sameValue(i int) bool {
	between := c.before(i)
	return !strings.ContainsAny(between, "\n\t|=\"") && !strings.Contains(between, ": ")
}

func (c cutter) cutToken(first, last int) {
	key, written := c.key(first, last), c.written(first, last)
	if first == last || len(key) < shortest {
		return
	}
	digits, long := countDigits(key), len(key) >= shortestValue
	if digits >= shortest || digits > 0 && isUpper(written) ||
		long && (strings.ContainsAny(written, "@_") || isUpper(written) || hostName.MatchString(written)) {
		c.cut(first, last)
	}
}

func (c cutter) cutValue(first, last, least int) {
	if last < first || len(c.key(first, last)) > longestKey || utf8.RuneCountInString(c.key(first, last)) < least {
		return
	}
	for i := first; i <= last; i++ {
		if word := c.key(i, i); !common()[word] && (countDigits(word) < len(word) || least == shortest) {
			c.cut(first, last)
			return
		}
	}
}

func (c cutter) cutWord(i int) {
	key := c.key(i, i)
	length, digits := utf8.RuneCountInString(key), countDigits(key)
	switch {
	case length < shortest:
		return
	case digits >= shortest && !year.MatchString(key), digits > 0 && length >= shortestValue, length >= shortestWord,
		digits > 0 && isUpper(c.written(i, i)), c.labelled(i) && !common()[key]:
		c.cut(i, i)
	}
	// A part of a long key is a leak too.
	if len(key) == length && length >= 2*anchor {
		for at := 0; at+anchor <= length; at += anchor {
			c.emit(key[at:at+anchor], c.written(i, i))
		}
	}
}

// labelled reports whether a word is the X of "password: X" or "the PIN is X".
func (c cutter) labelled(i int) bool {
	switch {
	case i == 0:
		return false
	case i > 1 && c.key(i-1, i-1) == "is":
		i--
	case !strings.ContainsAny(c.before(i), ":=") && countDigits(c.key(i, i)) == 0:
		return false
	}
	return secretLabel.MatchString(c.key(i-1, i-1))
}

// cutPhrase cuts the shortest phrase that starts at a word.
func (c cutter) cutPhrase(first int) {
	halves := 0
	for last := first; last < len(c.words); last++ {
		word := c.key(last, last)
		switch letter, _ := utf8.DecodeRuneInString(word); {
		case common()[word]:
			halves += len(word)
		case unspaced(letter):
			halves += 5 // One such letter says about as much as two or three of ours.
		default:
			halves += 2 * utf8.RuneCountInString(word)
		}
		if halves >= 2*shortestPhrase {
			c.cut(first, last)
			return
		}
	}
}
