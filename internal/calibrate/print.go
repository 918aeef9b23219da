package calibrate

import (
	"fmt"
	"io"
	"strings"

	"github.com/offbook-dev/offbook/internal/report"
	"github.com/offbook-dev/offbook/internal/term"
)

const (
	mostShown   = 10
	longestText = 300
)

// Print shows the report to a person. Unless verbose is set, only the first disagreements are shown, and cut short.
func (r *Report) Print(out io.Writer, verbose bool) error {
	parts := r.disagreements(verbose)
	parts = append(parts, report.Matrix("label \\ verdict", r.Classes, noVerdict, r.Confusion))
	name := "the checks"
	if len(r.Models) > 0 {
		name = strings.Join(r.Models, ", ")
	}
	rows := [][]string{{"", "cases", "agreement", "95%", "kappa", "95%"}, r.row(name)}
	for _, part := range r.Parts {
		rows = append(rows, part.row("  "+part.Name))
	}
	lines := []string{term.Table(rows...)}
	if r.Kappa == nil {
		lines = append(lines, "Kappa is not defined, since labels and verdicts are all of one class; add cases of another.")
	}
	if r.KappaQuadratic != nil {
		lines = append(lines, fmt.Sprintf("Weighted kappa of %s: %s linear, %s quadratic.", term.Line(r.Metric), report.Figure(*r.KappaLinear), report.Figure(*r.KappaQuadratic)))
	}
	if p := r.Position; p != nil {
		lines = append(lines, fmt.Sprintf("Position: %d of %d pairs got one verdict in both orders. The first place won %s of choices (95%%: %s), and without bias would win 0.5.",
			p.Consistent, p.Pairs, report.Figure(p.FirstShare), report.Range(p.FirstShareInterval)))
	}
	if r.Errored > 0 {
		lines = append(lines, term.Count(r.Errored, "case")+" got no verdict, which counts as a wrong one.")
	}
	_, err := fmt.Fprintln(out, strings.Join(append(parts, strings.Join(lines, "\n")), "\n\n"))
	return err
}

func (a *Agreement) row(name string) []string {
	row := []string{name, fmt.Sprint(a.Cases), report.Figure(a.Agreement), report.Range(a.AgreementInterval), "-", ""}
	if a.Kappa != nil {
		row[4] = report.Figure(*a.Kappa)
	}
	if a.KappaInterval != nil {
		row[5] = report.Range(*a.KappaInterval)
	}
	return row
}

func (r *Report) disagreements(verbose bool) (parts []string) {
	shown, more := r.Disagreements, 0
	text := term.Line
	if !verbose {
		shown, more = term.Few(shown, mostShown)
		text = func(whole string) string { return term.Line(term.Clip(whole, longestText)) }
	}
	for _, d := range shown {
		parts = append(parts, fmt.Sprintf("%s (%s): labelled %s, judged %s\n  input   %s\n  answer  %s\n  reason  %s",
			term.Line(d.Name), term.Line(d.At), d.Label, d.Verdict, text(d.Input), text(d.Output), text(d.Reason)))
	}
	if more > 0 {
		parts = append(parts, fmt.Sprintf("… %s; --verbose shows all", term.Count(more, "more disagreement")))
	}
	return parts
}
