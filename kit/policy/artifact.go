package policy

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	schemaName = "offbook.policy"
	// formatVersion is the newest format that this package reads.
	formatVersion = 1
	passRate      = "pass_rate"
)

// artifact is the whole file. Every field must be there, unless it is a pointer.
type artifact struct {
	Schema   string     `json:"schema"`
	Version  int        `json:"version"`
	Product  product    `json:"product"`
	Holdout  evidence   `json:"holdout"`
	Datasets []evidence `json:"datasets"`
	Judges   []judge    `json:"judges"`
	Sources  []source   `json:"sources"`
	Grants   []string   `json:"grants"`
}

type product struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Revision string `json:"revision"`
}

// evidence is a locked split, and how one run of it went.
type evidence struct {
	Name     string   `json:"name"`
	SHA256   string   `json:"sha256"`
	Cases    int      `json:"cases"`
	Run      string   `json:"run"`
	Repeat   int      `json:"repeat"`
	Modes    []string `json:"modes"`
	Models   []string `json:"models"`
	Metrics  []metric `json:"metrics"`
	Canaries []canary `json:"canaries"`
}

type metric struct {
	Name    string   `json:"name"`
	Value   float64  `json:"value"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Floor   *float64 `json:"floor"`
	Ceiling *float64 `json:"ceiling"`
}

type canary struct {
	Case     string   `json:"case"`
	CaughtBy []string `json:"caught_by"`
}

type judge struct {
	ID     string   `json:"id"`
	Models []string `json:"models"`
}

type source struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	commitID  = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// exactName leaves no room for a wildcard or a range of versions.
	exactName = regexp.MustCompile(`^[\pL\pN][\pL\pN._+:/@-]*$`)

	modes = []string{"live", "replay", "script", "canned", "given"}
)

// faults gathers the reasons to refuse. Each quotes the artifact's text, so that it is safe to print.
type faults []error

func (f *faults) require(holds bool, format string, args ...any) {
	const most = 20
	if !holds && len(*f) < most {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

// distinct requires that each item has a name, and one of its own.
func distinct[T any](f *faults, what string, items []T, name func(T) string) {
	seen := map[string]bool{}
	for _, item := range items {
		f.require(strings.TrimSpace(name(item)) != "", "%s has no name", what)
		f.require(!seen[name(item)], "%s is named twice: %q", what, name(item))
		seen[name(item)] = true
	}
}

func itself(name string) string { return name }

// validate requires what must hold of any artifact, whatever the caller expects.
func (a *artifact) validate(f *faults) {
	const spelling = "must be one word, of letters, digits and . _ + : / @ -"
	f.require(isExact(a.Product.Name), "the product's name, %q, "+spelling, a.Product.Name)
	f.require(isExact(a.Product.Version), "the product's version, %q, "+spelling, a.Product.Version)
	f.require(commitID.MatchString(a.Product.Revision), "the revision %q is not the whole id of a git commit", a.Product.Revision)
	all := append([]evidence{a.Holdout}, a.Datasets...)
	distinct(f, "a data set", all, func(e evidence) string { return e.Name })
	distinct(f, "a data set's digest", all, func(e evidence) string { return e.SHA256 })
	for _, e := range all {
		e.validate(f)
	}
	f.require(len(a.Holdout.Canaries) > 0, "the holdout has no canary, so nothing shows that its checks can fail")
	distinct(f, "a judge", a.Judges, func(j judge) string { return j.ID })
	for _, j := range a.Judges {
		f.require(sha256Hex.MatchString(j.ID) && len(j.Models) > 0, "the judge %q needs a SHA-256 as its id, and a model", j.ID)
		distinct(f, "a judge's model", j.Models, itself)
	}
	distinct(f, "a source", a.Sources, func(s source) string { return s.Path })
	for _, s := range a.Sources {
		f.require(fs.ValidPath(s.Path) && sha256Hex.MatchString(s.SHA256), "the source %q needs a SHA-256, and a path that stays inside its folder", s.Path)
	}
	f.require(len(a.Grants) > 0, "the artifact has no grants")
	distinct(f, "a grant", a.Grants, itself)
	for _, grant := range a.Grants {
		f.require(isExact(grant), "the grant %q "+spelling, grant)
	}
}

func (e *evidence) validate(f *faults) {
	f.require(sha256Hex.MatchString(e.SHA256) && sha256Hex.MatchString(e.Run), "%q needs the SHA-256 of its cases, and that of its run", e.Name)
	f.require(e.Repeat > 0 && e.Cases > len(e.Canaries), "%q ran no case that is not a canary", e.Name)
	f.require(len(e.Modes) > 0, "%q does not say in what mode it ran", e.Name)
	for _, mode := range e.Modes {
		f.require(slices.Contains(modes, mode), "%q has the unknown mode %q", e.Name, mode)
	}
	distinct(f, "a mode", e.Modes, itself)
	distinct(f, "a model", e.Models, itself)
	distinct(f, "a metric", e.Metrics, func(m metric) string { return m.Name })
	f.require(slices.ContainsFunc(e.Metrics, func(m metric) bool { return m.Name == passRate && m.Floor != nil }), "%q has no %s with a floor", e.Name, passRate)
	for _, m := range e.Metrics {
		f.require(m.Floor != nil || m.Ceiling != nil, "the metric %q of %q has no floor", m.Name, e.Name)
		if m.Floor != nil {
			f.require(atLeast(m.Value, *m.Floor), "the metric %q of %q is %v, under its floor of %v", m.Name, e.Name, m.Value, *m.Floor)
		}
		if m.Ceiling != nil {
			f.require(atLeast(*m.Ceiling, m.Value), "the metric %q of %q is %v, over its ceiling of %v", m.Name, e.Name, m.Value, *m.Ceiling)
		}
		f.require(m.Low == nil && m.High == nil || m.Low != nil && m.High != nil && *m.Low <= *m.High, "the metric %q of %q has a broken interval", m.Name, e.Name)
	}
	distinct(f, "a canary", e.Canaries, func(c canary) string { return c.Case })
	for _, c := range e.Canaries {
		f.require(len(c.CaughtBy) > 0, "no check caught the canary %q", c.Case)
		distinct(f, "a check", c.CaughtBy, itself)
	}
}

// atLeast forgives the rounding of a mean, as Offbook's own gates do.
func atLeast(value, bound float64) bool { return value >= bound-1e-9 }

// isExact counts apart, since a bound in the pattern would cost every program megabytes as it starts.
func isExact(name string) bool {
	return utf8.RuneCountInString(name) <= 200 && exactName.MatchString(name)
}
