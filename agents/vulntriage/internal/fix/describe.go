package fix

import (
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/inert"
)

// LeavesFindings reports whether the package stays vulnerable even if all that was drafted is merged.
func (o Outcome) LeavesFindings() bool {
	return o.Status != Cleared && (len(o.Unfixed) > 0 || o.Status != Ready && o.Status != Opened && o.Status != Duplicate)
}

// String is for a person. Its lines may hold a tool's output.
func (o Outcome) String() string {
	text := fmt.Sprintf("%s: %s %s", inert.Line(o.File), inert.Line(o.Package), inert.Line(o.From))
	if o.To != "" {
		text += " to " + o.To
	}
	text += ": " + map[Status]string{
		Ready:     "clears " + some(o.Clears),
		Cleared:   "an earlier upgrade has cleared it",
		Opened:    fmt.Sprintf("opened pull request #%d", o.PullRequest),
		Duplicate: fmt.Sprintf("pull request #%d has already proposed this", o.PullRequest),
		NoFix:     "there is no fixed version for " + some(o.Unfixed),
		Refused:   "refused: " + o.Detail,
		Failed:    "the preflight failed: " + o.Detail,
		Limited:   "not opened, as the day's limit of pull requests is reached; --max-prs moves it",
		Errored:   "not done: " + o.Detail,
	}[o.Status]
	if o.Status != Ready && o.Status != Opened {
		return text
	}
	if o.Forced {
		text += "; it needs an override, since a package that asks for it does not allow that version"
	}
	for _, remark := range [][2]string{
		{"there is no fixed version for ", some(o.Unfixed)},
		{"the new versions are affected by ", some(o.Introduces)},
		{"not resolved, for lack of a wheel: ", some(o.Unchecked)},
	} {
		if remark[1] != "" {
			text += "; " + remark[0] + remark[1]
		}
	}
	return text
}

func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
