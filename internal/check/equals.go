package check

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const equalsSchema = `{"description": "The answer is exactly this text.", "type": ["string", "number", "boolean"]}`

type equals struct{ want template.Template }

func parseEquals(p parser, n *source.Node) (rule, error) {
	if n.Kind == source.Map || n.Kind == source.List {
		return nil, errors.New("equals compares text, so put the value in quotes; " +
			"to compare JSON by value, use `expr: json(output) == …`")
	}
	want, err := p.text(n, "equals")
	return equals{want}, err
}

func (e equals) validate(scope template.Scope) error { return e.want.Validate(scope) }

func (e equals) run(_ context.Context, s *Subject) Result {
	want, err := e.want.Render(s.Scope)
	switch {
	case err != nil:
		return errored(err)
	case s.Output == want:
		return passed()
	}
	return difference(s, s.scrub(want), s.scrub(s.Output))
}

func (e equals) whyPassed(s *Subject) string { return s.judged() + " is " + s.quote(s.Output) }

func difference(s *Subject, want, got string) Result {
	if want == got {
		return failed("%s differs from the expected text only in a part that is redacted", s.judged()).beside(want, got)
	}
	hint := ""
	for _, near := range nearMisses {
		if near.normal(want) == near.normal(got) {
			hint = "; they differ only in " + near.what
			break
		}
	}
	if max(len(want), len(got)) <= longestQuote {
		return failed("%s is %s, not %s%s", s.judged(), s.quote(got), s.quote(want), hint).beside(want, got)
	}
	at := 0
	for at < len(want) && at < len(got) && want[at] == got[at] {
		at++
	}
	at = runeStart(got, at)
	const quoteLead, sideLead = longestQuote / 4, longestSide / 10
	return failed("%s first differs at %s, where it has %s, not %s%s", s.judged(), place(got, at),
		s.quote(from(got, at, quoteLead)), s.quote(from(want, at, quoteLead)), hint).
		beside(from(want, at, sideLead), from(got, at, sideLead))
}

// nearMisses are the differences that a person overlooks.
var nearMisses = []struct {
	what   string
	normal func(string) string
}{
	{"white space", withoutSpace},
	{"letter case", fold},
	{"white space and letter case", func(text string) string { return fold(withoutSpace(text)) }},
	{"Unicode normalization", func(text string) string { return norm.NFC.String(text) }},
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }
