package check

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Bounds on the text of a Result, in bytes.
const (
	longestQuote   = 80
	longestMessage = 600
	longestSide    = 2000
)

func (s *Subject) scrub(text string) string {
	if s.Scrub == nil || text == "" {
		return text
	}
	return s.Scrub(text)
}

// quote makes text fit into a message. It scrubs first, since a secret that was cut or
// escaped would no longer be recognised.
func (s *Subject) quote(text string) string {
	return strconv.Quote(s.brief(text))
}

func (s *Subject) brief(text string) string {
	return shorten(s.scrub(text), longestQuote)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit-len("…"))] + "…"
}

// from drops what lies well before offset, so that the place is seen in a short excerpt.
func from(text string, offset, lead int) string {
	if offset <= lead {
		return text
	}
	return "…" + text[runeStart(text, offset-lead):]
}

func runeStart(text string, offset int) int {
	for back := 0; back < utf8.UTFMax-1 && offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}

// oneLine turns line breaks, escapes and other control characters into spaces.
func oneLine(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || r == '\u2028' || r == '\u2029'
	})
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

// place names an offset as an editor would.
func place(text string, offset int) string {
	before := text[:offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	if !strings.Contains(text, "\n") {
		return "character " + strconv.Itoa(column)
	}
	return "line " + strconv.Itoa(strings.Count(before, "\n")+1) + ", column " + strconv.Itoa(column)
}

// theAnswer is the subject of a message about the whole answer.
func (s *Subject) theAnswer() string {
	if s.Output == "" {
		return s.judged() + " is empty, and"
	}
	if s.file != "" {
		return s.file
	}
	return "the answer " + s.quote(s.Output)
}

// judged names the text in Output.
func (s *Subject) judged() string { return cmp.Or(s.file, "the answer") }
