// Package quote finds the quotes in an answer, and the documents in a tool's result that they may cite.
package quote

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/kit/evidence"
)

// Quote is text that an answer gives as a source's own words.
type Quote struct {
	Text string
	// Cites holds the names by which it may cite its source. The first is as it was written.
	Cites []string
}

const (
	marked   = `"[^"]+"|“[^”]+”|„[^“”]+[“”]|«[^»]+»|「[^」]+」`
	citation = `\[([^\[\]\n]+)\](?:\(([^\s()]+)\))?`
	// farthest is how many bytes may stand between a quote and its citation.
	farthest = 200
)

var (
	code      = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	opening   = regexp.MustCompile(`(?m)^ {0,3}>.*(?:\n {0,3}>.*)*|` + marked)
	onlyQuote = regexp.MustCompile(`^(?:` + marked + `)`)
	citations = regexp.MustCompile(citation)
	// A quote's citations follow it in its sentence, or right after that.
	following = regexp.MustCompile(`^(?:[^\[.!?\n]|[.!?][^\s\[])*[.!?]?\s*(?:[-–—(]+\s*|(?i:source):\s*)*((?:` + citation + `[ ,]*)+)`)
	// After a quote that ends a sentence, the next sentence's citation is not its own.
	adjacent    = regexp.MustCompile(`^[\s*_]*(?:[-–—(]+\s*|(?i:source):\s*)*((?:` + citation + `[ ,]*)+)`)
	preceding   = regexp.MustCompile(`(` + citation + `)[^\[\].!?\n"”]*\s*$`)
	attribution = regexp.MustCompile(`(?:\s*[-–—]+)?(?:\s*` + citation + `)+[\s.]*$`)
	quoteMarker = regexp.MustCompile(`(?m)^[ >]+`)
	ellipsis    = regexp.MustCompile(`\[?(?:…|\.\.\.)\]?`)
	straighten  = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`)
)

// Find returns the block quotes of an answer, and its text in double quotation marks, outside code.
// One or two words that cite nothing are left out: they are a name, or something to type.
func Find(answer string) []Quote {
	var found []Quote
	snippets := code.FindAllStringIndex(answer, -1)
	for from := 0; ; {
		at := opening.FindStringIndex(answer[from:])
		if at == nil {
			return found
		}
		start, end := from+at[0], from+at[1]
		for len(snippets) > 0 && snippets[0][1] <= start {
			snippets = snippets[1:]
		}
		before, _ := utf8.DecodeLastRuneInString(answer[:start])
		block := answer[start] == '>' || answer[start] == ' '
		switch {
		case len(snippets) > 0 && snippets[0][0] < start:
			from = snippets[0][1]
		case answer[start] == '"' && unicode.IsDigit(before), block && start > 0 && before != '\n': // inches, or an arrow
			from = start + 1
		default:
			if q := read(answer, start, end, block); q.Text != "" && (q.Cites != nil || !slight(q.Text)) {
				found = append(found, q)
			}
			from = end
		}
	}
}

func slight(text string) bool { return len(strings.Fields(text)) < 3 && len(text) <= 24 }

func read(answer string, start, end int, block bool) Quote {
	text, after := answer[start:end], answer[end:min(len(answer), end+farthest)]
	if block {
		text = strings.TrimSpace(quoteMarker.ReplaceAllString(text, ""))
		cut := len(text)
		if at := attribution.FindStringIndex(text); at != nil {
			cut = at[0]
		}
		text, after = text[:cut], text[cut:]+after
	}
	if trimmed := strings.Trim(text, "*_"); onlyQuote.FindString(trimmed) == trimmed && trimmed != "" {
		_, first := utf8.DecodeRuneInString(trimmed)
		_, last := utf8.DecodeLastRuneInString(trimmed)
		text = trimmed[first : len(trimmed)-last]
	}
	q := Quote{Text: strings.TrimSpace(text)}
	near := following
	if block || strings.TrimRight(q.Text, ".!?") != q.Text {
		near = adjacent
	}
	cited := near.FindStringSubmatch(after)
	if cited == nil {
		cited = preceding.FindStringSubmatch(answer[max(0, start-farthest):start])
	}
	if cited != nil {
		q.Cites = names(cited[1])
	}
	return q
}

// names reads citations such as [a], [a, b], [source: a], [^a] and [title](url).
func names(text string) (all []string) {
	for _, match := range citations.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1], match[2])
		for name := range strings.FieldsFuncSeq(match[1], func(r rune) bool { return r == ',' || r == ';' }) {
			_, unlabelled, _ := strings.Cut(name, ":")
			all = append(all, strings.Trim(name, " ^"), strings.TrimSpace(unlabelled))
		}
	}
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// In reports whether the quote is in text. As in print, it may change the case of its first letter,
// the shape of its quotation marks and its last punctuation, and mark what it leaves out with an ellipsis.
func (q Quote) In(text string) bool {
	text, matched := straighten.Replace(text), false
	for _, part := range ellipsis.Split(straighten.Replace(q.Text), -1) {
		if part = strings.TrimRight(strings.TrimSpace(part), ".,;:"); part == "" {
			continue
		}
		_, end, ok := evidence.Find(text, part)
		if !ok {
			_, end, ok = evidence.Find(text, otherCase(part))
		}
		if !ok {
			return false
		}
		text, matched = text[end:], true
	}
	return matched
}

func otherCase(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if unicode.IsUpper(first) {
		return string(unicode.ToLower(first)) + text[size:]
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
