package scan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/accept"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/osv"
)

// Result is a whole scan, and the document that --format json prints.
type Result struct {
	Findings []*Finding `json:"findings"`
	// Problems are what could not be read, and so may hide findings.
	Problems  []finding.Problem `json:"problems"`
	Notes     []string          `json:"notes"`
	Manifests []Manifest        `json:"manifests"`
	Databases []Database        `json:"databases"`
	// SourceFiles counts the JavaScript, TypeScript and Python that had to be parsed. Unparsed is those that did not parse whole.
	SourceFiles int               `json:"source_files"`
	Unparsed    []finding.Problem `json:"unparsed"`
}

// Manifest is a file that lists packages.
type Manifest struct {
	File      string            `json:"file"`
	Ecosystem finding.Ecosystem `json:"ecosystem"`
	Packages  int               `json:"packages"`
}

// Database says how old an ecosystem's advisories are. AsOf is zero if they do not say.
type Database struct {
	Ecosystem finding.Ecosystem `json:"ecosystem"`
	AsOf      time.Time         `json:"as_of,omitzero"`
	// Packed is set if that is the archive's date, since the records have none.
	Packed bool `json:"packed,omitempty"`
}

// Finding is one advisory on one version of a package, in one manifest.
type Finding struct {
	ID        string            `json:"id"`
	Aliases   []string          `json:"aliases"`
	Ecosystem finding.Ecosystem `json:"ecosystem"`
	Package   string            `json:"package"`
	// Version is the declared range if IsRange is set.
	Version string `json:"version"`
	IsRange bool   `json:"is_range,omitempty"`
	Fixed   string `json:"fixed"`
	// Caveat says why the match itself is in doubt.
	Caveat string `json:"caveat,omitempty"`
	finding.Assessment

	Summary  string   `json:"summary"`
	Severity string   `json:"severity"`
	Score    float64  `json:"score,omitempty"`
	Malware  bool     `json:"malware,omitempty"`
	Symbols  []string `json:"symbols"`
	// File and Line list the package.
	File string `json:"file"`
	Line int    `json:"line"`
	Dev  bool   `json:"dev"`
	// Path leads from a direct dependency to the package. It is empty if the manifest does not say.
	Path     []string      `json:"path"`
	Model    *Opinion      `json:"model,omitempty"`
	Accepted *accept.Entry `json:"accepted,omitempty"`

	Project    *deps.Project `json:"-"`
	Dependency *deps.Package `json:"-"`
	Advisory   *osv.Advisory `json:"-"`
}

// Opinion is what a model made of a finding that the analysis left open.
type Opinion struct {
	Name       string          `json:"name"`
	Verdict    finding.Verdict `json:"verdict"`
	Confidence float64         `json:"confidence"`
	// Reasoning is the model's own text, and Why is ours: it says why there is no other verdict than unsure.
	Reasoning string `json:"reasoning,omitempty"`
	Why       string `json:"why,omitempty"`
	// Decided is set if the finding's verdict is the model's.
	Decided bool `json:"decided"`
	// Injection names the places whose text seems to address a model.
	Injection []string `json:"suspected_injection,omitempty"`
	Rounds    int      `json:"rounds"`
	Tokens    int      `json:"tokens"`
}

func newFinding(project *deps.Project, pkg *deps.Package, advisory *osv.Advisory) *Finding {
	f := &Finding{
		ID: advisory.ID, Aliases: append([]string{}, advisory.Aliases...), Ecosystem: project.Ecosystem,
		Package: pkg.Name, Version: cmp.Or(pkg.Version, pkg.Range), IsRange: pkg.Version == "", Fixed: advisory.Fixed, Caveat: advisory.Caveat,
		Summary: advisory.Summary, Severity: advisory.Severity, Score: advisory.Score, Malware: advisory.Malware, Symbols: []string{},
		File: cmp.Or(pkg.File, project.File), Line: pkg.Line, Dev: pkg.Dev, Path: []string{},
		Project: project, Dependency: pkg, Advisory: advisory,
	}
	for _, symbol := range advisory.Symbols {
		if name := strings.Trim(symbol.Package+"."+symbol.Name, "."); !symbol.Doubtful && !slices.Contains(f.Symbols, name) {
			f.Symbols = append(f.Symbols, name)
		}
	}
	for _, step := range pkg.Path {
		f.Path = append(f.Path, step.Name)
	}
	return f
}

var (
	verdicts   = []finding.Verdict{finding.Reachable, finding.Unsure, finding.NotReachable}
	severities = []string{"critical", "high", "", "medium", "low"}
)

// Worse orders two findings. An unknown severity stands in the middle.
func Worse(a, b *Finding) int {
	first := func(is bool) int { return map[bool]int{true: -1}[is] }
	nearer := 0
	if a.Verdict == finding.Unsure {
		nearer = int(b.Nearness - a.Nearness)
	}
	return cmp.Or(
		first(a.Accepted == nil)-first(b.Accepted == nil),
		first(a.Malware)-first(b.Malware),
		slices.Index(verdicts, a.Verdict)-slices.Index(verdicts, b.Verdict),
		nearer,
		slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
		cmp.Compare(a.Package, b.Package), cmp.Compare(a.File, b.File), cmp.Compare(a.Version, b.Version), cmp.Compare(a.ID, b.ID),
	)
}

// Sort puts the worst first.
func (r *Result) Sort() { slices.SortStableFunc(r.Findings, Worse) }

// Open counts the findings with a verdict that nobody has accepted.
func (r *Result) Open(verdict finding.Verdict) (count int) {
	for _, f := range r.Findings {
		if f.Verdict == verdict && f.Accepted == nil {
			count++
		}
	}
	return count
}

// Accept marks the findings that the entries cover, and notes the entries that do nothing.
func (r *Result) Accept(entries []accept.Entry, now time.Time) {
	for i := range entries {
		e := &entries[i]
		note := e.ID + " matches no finding; remove it"
		for _, f := range r.Findings {
			switch {
			case !e.Covers(append([]string{f.ID}, f.Aliases...), f.Package, f.File):
			case f.Malware:
				note = e.ID + " is malware, which cannot be accepted"
			case e.Expired(now):
				note = "the acceptance of " + e.ID + " expired on " + e.Expires
			default:
				f.Accepted, note = e, ""
			}
		}
		if note != "" {
			r.Notes = append(r.Notes, e.At+": "+note)
		}
	}
	r.Sort()
}
