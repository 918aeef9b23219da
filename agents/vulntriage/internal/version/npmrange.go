package version

import (
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

var partial = regexp.MustCompile(`^[=v]*(\d+|[xX*])(?:\.(\d+|[xX*])(?:\.(\d+|[xX*])([-+A-Za-z].*)?)?)?$`)

func npmTerm(sign, operand string) (Set, bool) {
	m := partial.FindStringSubmatch(operand)
	if m == nil {
		return nil, false
	}
	var release []number
	for _, part := range m[1:4] {
		if !isDigits(part) {
			break
		}
		release = append(release, number(part))
	}
	if release == nil {
		return compared(strings.Trim(strings.TrimPrefix(sign, "~>"), "^~"), Span{Bottom, Top})
	}
	span := Span{Below(npmVersion(release, "")), npmSeries(release).To}
	if len(release) == 3 {
		v, err := Parse(finding.NPM, operand)
		if err != nil {
			return nil, false
		}
		span = Exactly(v)
	}
	switch sign {
	case "^", "~", "~>":
		return Set{{span.From, npmSeries(release[:held(sign, release)]).To}}, true
	case "<":
		// <2.0.0 does not ask for 2.0.0-beta.
		if span.From.Compare(Below(npmVersion(release, ""))) == 0 {
			span = npmSeries(release)
		}
	case ">":
		// Nor does >1 ask for it.
		if len(release) != 3 {
			span.To = Below(npmVersion(following(release), ""))
		}
	}
	return compared(sign, span)
}

func npmVersion(release []number, suffix string) Version {
	r := slices.Concat(release, []number{"", ""})
	return Version{semver: "v" + r[0].String() + "." + r[1].String() + "." + r[2].String() + suffix}
}

// npmSeries holds all versions that begin with these numbers.
func npmSeries(release []number) Span {
	return Span{Below(npmVersion(release, "-0")), Below(npmVersion(following(release), "-0"))}
}
