package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

type not struct{ inner *Check }

func parseNot(p parser, n *source.Node) (rule, error) {
	if n.Kind == source.List && len(n.Items) == 1 {
		n = n.Items[0]
	}
	if n.Kind == source.List || n.Kind == source.Map && len(n.Fields) > 1 && isKind(n.Fields[1].Key) {
		return nil, n.Pos.Errorf("not takes one check; to forbid each of several, write `not: {any: […]}`")
	}
	inner, err := p.check(n)
	return not{inner}, err
}

func (n not) validate(scope template.Scope) error { return n.inner.Validate(scope) }

func (n not) run(ctx context.Context, s *Subject) Result {
	switch result := n.inner.Run(ctx, s); result.Status {
	case Failed:
		return passed()
	case Passed:
		return failed("%s, which `not` forbids", whyPassed(ctx, n.inner, s)).beside("", s.Output)
	default:
		return result
	}
}

func (n not) whyPassed(*Subject) string { return "`" + n.inner.name + "` failed" }

// whyPassed looks inside a group for the checks that made it pass.
func whyPassed(_ context.Context, c *Check, s *Subject) string { return c.rule.whyPassed(s) }

// group is `all`, or `any`.
type group struct {
	checks []*Check
	any    bool
}

func parseAny(p parser, n *source.Node) (rule, error) {
	checks, err := p.checks(n, "any")
	return group{checks: checks, any: true}, err
}

func parseAll(p parser, n *source.Node) (rule, error) {
	checks, err := p.checks(n, "all")
	return group{checks: checks}, err
}

func (p parser) checks(n *source.Node, what string) ([]*Check, error) {
	if n.Kind != source.List {
		return nil, fmt.Errorf("%s must be a list of checks, each after a dash, not %s", what, n.Kind)
	}
	if len(n.Items) == 0 {
		return nil, fmt.Errorf("%s is empty, so it tests nothing; give it some checks", what)
	}
	checks := make([]*Check, len(n.Items))
	for i, item := range n.Items {
		var err error
		if checks[i], err = p.check(item); err != nil {
			return nil, err
		}
	}
	return checks, nil
}

func (g group) validate(scope template.Scope) error {
	for _, check := range g.checks {
		if err := check.Validate(scope); err != nil {
			return err
		}
	}
	return nil
}

func (g group) run(ctx context.Context, s *Subject) Result {
	var messages []string
	for _, check := range g.checks {
		switch result := check.Run(ctx, s); result.Status {
		case Errored:
			return result
		case Failed:
			messages = append(messages, result.Message)
		}
	}
	if len(messages) == 0 || g.any && len(messages) < len(g.checks) {
		return passed()
	}
	return failed("%s", strings.Join(messages, "; "))
}

func (g group) whyPassed(*Subject) string { return "the group passed" }

func isKind(key string) bool {
	for _, kind := range kinds() {
		if kind.name == key {
			return true
		}
	}
	return false
}
