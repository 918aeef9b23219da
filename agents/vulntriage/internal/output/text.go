package output

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/inert"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
)

const (
	longestQuote   = 160
	longestSummary = 100
	// mostUses is how many of an unsure finding's are shown unasked.
	mostUses = 2
)

type terminal struct {
	*bufio.Writer
	Options
}

func (t terminal) paint(code, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// line writes words of which any may be someone else's.
func (t terminal) line(indent int, words ...string) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	for i, word := range words {
		words[i] = inert.Line(word)
	}
	fmt.Fprintln(t, strings.Repeat(" ", indent)+strings.Join(words, "  "))
}

// Text writes a report for a terminal, with the worst first.
func Text(out io.Writer, r *scan.Result, o Options) error {
	t, section := terminal{bufio.NewWriter(out), o}, ""
	for _, group := range groups(r.Findings, o.Verbose) {
		f := group[0]
		if title(f) != section {
			section = title(f)
			colour := map[string]string{"Malware": "1;31", "Reachable": "1;31", "Unsure": "1;33", "Not reachable": "1;32", "Accepted": "1"}[section]
			fmt.Fprintln(t, t.paint(colour, strings.ToUpper(section)))
		}
		t.group(group)
		fmt.Fprintln(t)
	}
	for _, problem := range r.Problems {
		fmt.Fprintln(t, t.paint("31", "not read: ")+inert.Line(problem.Error()))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(t, t.paint("33", "note: ")+inert.Line(note))
	}
	fmt.Fprintln(t, t.paint("1", totals(r)))
	fmt.Fprintln(t, coverage(r, o.Now))
	return t.Flush()
}

func (t terminal) group(group []*scan.Finding) {
	f := group[0]
	var via, dev string
	if len(f.Path) > 1 {
		via = "via " + strings.Join(f.Path[:len(f.Path)-1], " > ")
	}
	if f.Dev {
		dev = "(development)"
	}
	t.line(2, nameAndVersion(f), place(f.File, f.Line), via, dev)
	if isDismissed(f) && !t.Verbose {
		var ids []string
		for _, f := range group {
			ids = append(ids, f.ID)
		}
		t.line(4, strings.Join(ids, ", "))
		t.line(4, f.Reason)
		return
	}
	for _, f := range group {
		t.line(4, f.ID, f.Severity, remedy(f), inert.Clip(f.Summary, longestSummary))
	}
	if f.Accepted != nil {
		t.line(4, fmt.Sprintf("%s, accepted until %s: %s", f.Verdict, f.Accepted.Expires, f.Accepted.Reason))
		return
	}
	t.line(4, f.Reason)
	quotes := f.Evidence
	if f.Verdict != finding.Reachable && !t.Verbose {
		quotes = quotes[:min(len(quotes), mostUses)]
	}
	for _, c := range quotes {
		t.line(6, place(c.File, c.Line), inert.Clip(strings.TrimSpace(c.Quote), longestQuote))
	}
	for _, line := range opinion(f.Model) {
		t.line(4, line)
	}
}
