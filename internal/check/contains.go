package check

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const (
	needleSchema    = `"type": ["string", "number", "boolean"], "minLength": 1`
	containsSchema  = `{"description": "The answer contains this text.", ` + needleSchema + `}`
	icontainsSchema = `{"description": "The answer contains this text, in any letter case.", ` + needleSchema + `}`
)

type contains struct {
	want    template.Template
	anyCase bool
}

func parseContains(p parser, n *source.Node) (rule, error) {
	want, err := p.needle(n, "contains")
	return contains{want: want}, err
}

func parseIContains(p parser, n *source.Node) (rule, error) {
	want, err := p.needle(n, "icontains")
	return contains{want: want, anyCase: true}, err
}

// needle reads the text that a check looks for.
func (p parser) needle(n *source.Node, what string) (template.Template, error) {
	if n.Kind == source.List {
		return template.Template{}, fmt.Errorf("%s takes one text, not a list; put it in quotes if the brackets are "+
			"part of it, or write several checks under `all` or `any`", what)
	}
	want, err := p.text(n, what)
	if err == nil && want.String() == "" {
		err = fmt.Errorf("%s is empty, so it cannot fail; give it the text to look for", what)
	}
	return want, err
}

func (c contains) validate(scope template.Scope) error { return c.want.Validate(scope) }

func (c contains) run(_ context.Context, s *Subject) Result {
	want, err := c.want.Render(s.Scope)
	switch {
	case err != nil:
		return errored(err)
	case want == "":
		return errored(fmt.Errorf("%s is empty in this case, so the check cannot fail; give it a value", c.want))
	case strings.Contains(s.Output, want), c.anyCase && strings.Contains(fold(s.Output), fold(want)):
		return passed()
	}
	hint := ""
	for _, near := range nearMisses {
		if normal := near.normal(want); normal != "" && strings.Contains(near.normal(s.Output), normal) {
			hint = "; it would, but for " + near.what
			break
		}
	}
	return failed("%s does not contain %s%s", s.theAnswer(), c.describe(s, want), hint).beside(want, s.Output)
}

func (c contains) whyPassed(s *Subject) string {
	want, _ := c.want.Render(s.Scope)
	return s.judged() + " contains " + c.describe(s, want)
}

func (c contains) describe(s *Subject, want string) string {
	if c.anyCase {
		return s.quote(want) + " in any letter case"
	}
	return s.quote(want)
}

// fold applies Unicode case folding, under which "STRASSE" is "straße".
func fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return cases.Fold().String(text)
		}
	}
	return strings.ToLower(text)
}
