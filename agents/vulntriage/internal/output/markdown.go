package output

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/inert"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
)

// Markdown writes a report for a pull request or a job's summary. Whatever came from an advisory, a repository or a model is code.
func Markdown(out io.Writer, r *scan.Result, o Options) error {
	w, section := bufio.NewWriter(out), ""
	fmt.Fprintf(w, "# Vulnerable dependencies\n\n**%s.** %s.\n", totals(r), coverage(r, o.Now))
	for _, problem := range r.Problems {
		fmt.Fprintf(w, "\nNot read: %s\n", inert.Code(problem.Error()))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "\nNote: %s\n", inert.Code(note))
	}
	for _, group := range groups(r.Findings, o.Verbose) {
		f := group[0]
		if title(f) != section {
			section = title(f)
			fmt.Fprintf(w, "\n## %s\n", section)
		}
		fmt.Fprintf(w, "\n### %s\n\nIn %s", inert.Code(nameAndVersion(f)), inert.Code(place(f.File, f.Line)))
		if len(f.Path) > 1 {
			fmt.Fprintf(w, ", via %s", inert.Code(strings.Join(f.Path[:len(f.Path)-1], " > ")))
		}
		fmt.Fprintf(w, ": %s\n\n", inert.Code(f.Reason))
		for _, f := range group {
			link := strings.NewReplacer("(", "%28", ")", "%29").Replace(advisoryURL(f.ID))
			about := strings.Trim(f.Severity+", "+remedy(f)+": "+inert.Clip(f.Summary, longestSummary), ",: ")
			fmt.Fprintf(w, "- [%s](%s) %s\n", inert.Code(f.ID), link, inert.Code(about))
		}
		for _, c := range f.Evidence {
			fmt.Fprintf(w, "  - %s %s\n", inert.Code(place(c.File, c.Line)), inert.Code(inert.Clip(strings.TrimSpace(c.Quote), longestQuote)))
		}
		for _, line := range opinion(f.Model) {
			fmt.Fprintf(w, "  - %s\n", inert.Code(line))
		}
		if f.Accepted != nil {
			fmt.Fprintf(w, "  - %s, accepted until %s: %s\n", inert.Code(string(f.Verdict)), f.Accepted.Expires, inert.Code(f.Accepted.Reason))
		}
	}
	return w.Flush()
}
