// Package output writes a scan for people and for other programs.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
)

// Options are what the formats need beyond the scan.
type Options struct {
	// Product names what was scanned, and Version is vulntriage's own.
	Product, Version string
	Now              time.Time
	// Verbose shows the findings that are not reachable one by one.
	Verbose, Colour bool
}

// Formats holds each writer by its name for --format.
var Formats = map[string]func(io.Writer, *scan.Result, Options) error{
	"text": Text, "markdown": Markdown, "sarif": SARIF, "openvex": OpenVEX,
	"json": func(out io.Writer, r *scan.Result, _ Options) error { return writeJSON(out, r) },
}

func writeJSON(out io.Writer, document any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func advisoryURL(id string) string { return "https://osv.dev/vulnerability/" + url.PathEscape(id) }

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func remedy(f *scan.Finding) string {
	text := "fixed in " + f.Fixed
	if f.Fixed == "" {
		text = "no fixed version"
	}
	if f.Caveat != "" {
		text += " (" + f.Caveat + ")"
	}
	return text
}

func nameAndVersion(f *scan.Finding) string {
	if f.IsRange {
		return f.Package + " " + f.Version + " (a declared range)"
	}
	return f.Package + " " + f.Version
}

// opinion says what a model thought, in words that cannot pass for the analysis's.
func opinion(o *scan.Opinion) (lines []string) {
	switch {
	case o == nil:
		return nil
	case o.Why != "":
		lines = append(lines, "the model did not settle it: "+o.Why)
	case o.Decided:
		lines = append(lines, fmt.Sprintf("decided by %s (confidence %.2f): %s", o.Name, o.Confidence, o.Reasoning))
	default:
		lines = append(lines, fmt.Sprintf("%s suggests that it is not reachable (confidence %.2f): %s", o.Name, o.Confidence, o.Reasoning))
	}
	if o.Injection != nil {
		lines = append(lines, "suspected prompt injection in "+strings.Join(o.Injection, ", "))
	}
	return lines
}

func totals(r *scan.Result) string {
	reachable, unsure, dismissed := r.Open(finding.Reachable), r.Open(finding.Unsure), r.Open(finding.NotReachable)
	line := fmt.Sprintf("%d reachable, %d unsure, %d not reachable", reachable, unsure, dismissed)
	if accepted := len(r.Findings) - reachable - unsure - dismissed; accepted > 0 {
		line += fmt.Sprintf(", %d accepted", accepted)
	}
	if len(r.Problems) > 0 {
		line += "; the scan is incomplete"
	}
	return line
}

// coverage says what the totals rest on.
func coverage(r *scan.Result, now time.Time) string {
	packages := 0
	for _, m := range r.Manifests {
		packages += m.Packages
	}
	parts := []string{count(packages, "package") + " in " + count(len(r.Manifests), "manifest")}
	if len(r.Unparsed) > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s did not parse whole", len(r.Unparsed), count(r.SourceFiles, "source file")))
	}
	for _, db := range r.Databases {
		if db.AsOf.IsZero() {
			parts = append(parts, fmt.Sprintf("%s advisories of unknown age", db.Ecosystem))
		} else {
			dated, days := map[bool]string{false: "as of", true: "undated, and packed on"}[db.Packed], max(0, int(now.Sub(db.AsOf).Hours()/24))
			parts = append(parts, fmt.Sprintf("%s advisories %s %s (%s old)", db.Ecosystem, dated, db.AsOf.Format(time.DateOnly), count(days, "day")))
		}
	}
	return strings.Join(parts, "; ")
}

// groups joins the findings that differ only in their advisory, in the order of the worst of each.
func groups(findings []*scan.Finding, verbose bool) (all [][]*scan.Finding) {
	places := map[string]int{}
	for _, f := range findings {
		key := fmt.Sprintf("%q", []string{f.File, f.Package, f.Version, string(f.Verdict), f.Reason})
		if verbose || f.Verdict == finding.Reachable || f.Malware || f.Model != nil || f.Accepted != nil {
			key += f.ID
		}
		if _, seen := places[key]; !seen {
			places[key], all = len(all), append(all, nil)
		}
		all[places[key]] = append(all[places[key]], f)
	}
	return all
}

func title(f *scan.Finding) string {
	switch {
	case f.Accepted != nil:
		return "Accepted"
	case f.Malware:
		return "Malware"
	}
	return map[finding.Verdict]string{finding.Reachable: "Reachable", finding.Unsure: "Unsure", finding.NotReachable: "Not reachable"}[f.Verdict]
}

func isDismissed(f *scan.Finding) bool {
	return f.Verdict == finding.NotReachable && f.Accepted == nil && f.Model == nil
}
