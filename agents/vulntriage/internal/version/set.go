package version

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

const longestRange = 4096

// A Cut lies between versions, so that no bound needs to say whether it is included.
type Cut struct {
	// end is -1 or 1 for the cuts beyond all versions, and side is -1 or 1 for those beside one.
	end, side int
	at        Version
}

// Bottom and Top lie below and above all versions.
var (
	Bottom = Cut{end: -1}
	Top    = Cut{end: 1}
)

// Below lies just below v.
func Below(v Version) Cut { return Cut{at: v, side: -1} }

// Above lies just above v and its local builds: 2.6.0+cpu has the code of 2.6.0.
func Above(v Version) Cut {
	if v.key != "" {
		v.key += greatest
	}
	return Cut{at: v, side: 1}
}

// Compare returns a negative number, zero or a positive one as c lies below d, at it or above it.
func (c Cut) Compare(d Cut) int {
	if c.end != 0 || d.end != 0 {
		return c.end - d.end
	}
	if order := c.at.Compare(d.at); order != 0 {
		return order
	}
	return c.side - d.side
}

// Span holds the versions between two cuts.
type Span struct{ From, To Cut }

// Exactly holds v and its local builds.
func Exactly(v Version) Span { return Span{Below(v), Above(v)} }

// IsEmpty reports whether s ends where it begins, or before.
func (s Span) IsEmpty() bool { return s.From.Compare(s.To) >= 0 }

func (s Span) intersect(t Span) Span {
	return Span{slices.MaxFunc([]Cut{s.From, t.From}, Cut.Compare), slices.MinFunc([]Cut{s.To, t.To}, Cut.Compare)}
}

// Set holds the versions of its spans, which may overlap and are in no order.
type Set []Span

// All holds every version.
func All() Set { return Set{{Bottom, Top}} }

// Contains reports whether s holds v.
func (s Set) Contains(v Version) bool {
	at := Cut{at: v}
	return slices.ContainsFunc(s, func(span Span) bool { return !Span{span.From, at}.IsEmpty() && !Span{at, span.To}.IsEmpty() })
}

// Intersect returns the versions that both hold. It has no empty span.
func (s Set) Intersect(t Set) Set {
	var both Set
	for _, a := range s {
		for _, b := range t {
			if span := a.intersect(b); !span.IsEmpty() {
				both = append(both, span)
			}
		}
	}
	return both
}

// ParseRange reads a range of npm, or specifiers of PEP 440 or of Poetry. In Go it is the least version.
// Prereleases inside the bounds are held, though the tools pass over them unless asked.
func ParseRange(ecosystem finding.Ecosystem, text string) (Set, error) {
	if len(text) > longestRange {
		return nil, fmt.Errorf("the range %.20q… has more than %d bytes", text, longestRange)
	}
	var set Set
	for alternative := range strings.SplitSeq(strings.ReplaceAll(text, "||", "|"), "|") {
		all := All()
		for _, term := range terms(alternative) {
			allowed, ok := parseTerm(ecosystem, term)
			if !ok {
				return nil, fmt.Errorf("%q is not a range of %s: %q cannot be read", text, ecosystem, term)
			}
			all = all.Intersect(allowed)
		}
		set = append(set, all...)
	}
	return set, nil
}

var (
	hyphenated = regexp.MustCompile(`^\s*(\S+)\s+-\s+(\S+)\s*$`)
	spacedSign = regexp.MustCompile(`([<>=~^])\s+`)
	signed     = regexp.MustCompile(`^(===|==|!=|<=|>=|~=|~>|[<>=~^]|)(.*)$`)
)

func terms(text string) []string {
	text = spacedSign.ReplaceAllString(hyphenated.ReplaceAllString(text, ">=$1 <=$2"), "$1")
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t,()", r) })
}

func parseTerm(ecosystem finding.Ecosystem, term string) (Set, bool) {
	m := signed.FindStringSubmatch(term)
	if m == nil || len(m[2]) > longest {
		return nil, false
	}
	if term == "*" {
		return All(), true
	}
	switch ecosystem {
	case finding.NPM:
		return npmTerm(m[1], m[2])
	case finding.PyPI:
		return pythonTerm(m[1], m[2])
	}
	v, err := Parse(ecosystem, strings.TrimPrefix(term, ">="))
	return Set{{Below(v), Top}}, err == nil
}

// compared returns what a plain comparison with the versions in span allows.
func compared(sign string, span Span) (Set, bool) {
	switch sign {
	case "", "=", "==", "===":
		return Set{span}, true
	case "!=":
		return Set{{Bottom, span.From}, {span.To, Top}}, true
	case "<":
		return Set{{Bottom, span.From}}, true
	case "<=":
		return Set{{Bottom, span.To}}, true
	case ">":
		return Set{{span.To, Top}}, true
	case ">=":
		return Set{{span.From, Top}}, true
	}
	return nil, false
}

// held returns how many leading numbers a caret or a tilde holds fixed.
func held(sign string, release []number) int {
	if sign != "^" {
		return min(len(release), 2)
	}
	for i, n := range release {
		if !n.isZero() {
			return i + 1
		}
	}
	return len(release)
}

// following returns the release after all that begin so.
func following(release []number) []number {
	last := len(release) - 1
	return append(slices.Clone(release[:last]), release[last].next())
}

var leadingRelease = regexp.MustCompile(`^v?(\d{1,20}(?:\.\d{1,20}){1,2})`)

// Around returns the versions that text, which does not parse, may mean: for 2.6.0-NA, all that begin with 2.6.0.
// That is every version unless it begins with two numbers.
func Around(ecosystem finding.Ecosystem, text string) Span {
	m := leadingRelease.FindStringSubmatch(text)
	if m == nil {
		return Span{Bottom, Top}
	}
	p, _ := parsePEP440(m[1])
	if ecosystem == finding.PyPI {
		return pythonSeries(p.epoch, p.release)
	}
	return npmSeries(p.release)
}
