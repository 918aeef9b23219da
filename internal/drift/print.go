package drift

import (
	"fmt"
	"io"
	"strings"

	"github.com/offbook-dev/offbook/internal/report"
	"github.com/offbook-dev/offbook/internal/term"
)

const longestText = 400

var titles = map[Kind]string{
	Wording: "other words", Errored: "error", Fields: "other values", Stop: "another ending",
	Arguments: "other arguments", Tools: "other tools", Verdict: "another verdict",
}

// Print shows the report to a person. Unless verbose is set, changes of wording are only counted.
func (r *Report) Print(out io.Writer, verbose bool) error {
	var text strings.Builder
	palette, side := term.PaletteFor(out), term.Line
	if !verbose {
		side = func(whole string) string { return term.Line(term.Clip(whole, longestText)) }
	}
	for _, c := range r.Cases {
		switch {
		case c.Kind.IsBehaviour():
			text.WriteString(palette.Paint(term.Red, "CHANGED"))
		case c.Kind == Errored:
			text.WriteString(palette.Paint(term.Yellow, "ERROR  "))
		case verbose || c.Notes != nil:
			fmt.Fprintf(&text, "%-7s", c.Kind)
		default:
			continue
		}
		fmt.Fprintf(&text, " %s\n", term.Line(c.Name))
		for _, change := range c.Changes {
			title := titles[change.Kind]
			if change.Call > 0 {
				title += fmt.Sprintf(" in call %d", change.Call)
			}
			if change.Kind == Errored {
				fmt.Fprintf(&text, "        %s: %s\n", title, side(change.Live))
			} else if change.Kind != Wording || verbose || c.Kind == Verdict {
				fmt.Fprintf(&text, "        %s\n          - %s\n          + %s\n", title, side(change.Recorded), side(change.Live))
			}
		}
		for _, note := range c.Notes {
			fmt.Fprintf(&text, "        %s%s\n", palette.Paint(term.Yellow, "note: "), term.Line(note))
		}
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	s := r.Summary
	_, err := fmt.Fprintf(out, "%s%d changed in behaviour, %d only in wording, %d the same, %d errored (%s)\n",
		text.String(), s.Behaviour, s.Wording, s.Same, s.Errored, report.Spent(r.Live))
	return err
}
