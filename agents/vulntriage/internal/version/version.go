// Package version orders the versions of npm, PyPI and Go, and reads their ranges into sets.
package version

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// longest keeps the length of any number within the one byte that a PEP 440 key gives it.
const longest = 250

// Version is a version of one ecosystem, and compares only with others of it.
type Version struct {
	text string
	// Exactly one is set: the form that x/mod/semver takes, or a key whose bytes sort as PEP 440 says.
	semver, key string
}

// Parse accepts what the ecosystem's own tools do. Go's may begin with v, or with go as in go1.21rc2.
func Parse(ecosystem finding.Ecosystem, text string) (Version, error) {
	v := Version{text: strings.TrimSpace(text)}
	if len(v.text) > longest {
		return Version{}, fmt.Errorf("the version %.20q… has more than %d bytes", v.text, longest)
	}
	switch ecosystem {
	case finding.NPM:
		v.semver = looseSemver(v.text)
	case finding.Go:
		v.semver = goSemver(v.text)
	case finding.PyPI:
		if p, ok := parsePEP440(v.text); ok {
			v.key = p.key()
		}
	}
	if v.semver == "" && v.key == "" {
		return Version{}, fmt.Errorf("%q is not a version of %s", text, ecosystem)
	}
	return v, nil
}

// Compare returns -1, 0 or 1 as a is earlier than b, the same or later.
func Compare(ecosystem finding.Ecosystem, a, b string) (int, error) {
	first, err := Parse(ecosystem, a)
	if err != nil {
		return 0, err
	}
	second, err := Parse(ecosystem, b)
	if err != nil {
		return 0, err
	}
	return first.Compare(second), nil
}

// Compare returns -1, 0 or 1 as v is earlier than w, the same or later.
func (v Version) Compare(w Version) int {
	if v.key != "" {
		return strings.Compare(v.key, w.key)
	}
	return semver.Compare(v.semver, w.semver)
}

// String is the version as it was written.
func (v Version) String() string { return v.text }

// A number is decimal digits, of any length. The empty one is zero.
type number string

func (n number) String() string {
	if digits := strings.TrimLeft(string(n), "0"); digits != "" {
		return digits
	}
	return "0"
}

func (n number) isZero() bool { return n.String() == "0" }

func (n number) next() number {
	if n == "" {
		return "1"
	}
	head, last := n[:len(n)-1], n[len(n)-1]
	if last == '9' {
		return head.next() + "0"
	}
	return head + number(rune(last+1))
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
