package check

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const regexSchema = `{"description": "This RE2 pattern matches somewhere in the answer.", ` + needleSchema + `}`

type regex struct {
	pattern template.Template
	fixed   *regexp.Regexp // nil if the pattern depends on the case
}

var regexes cache[template.Template, *regex]

func parseRegex(p parser, n *source.Node) (rule, error) {
	pattern, err := p.needle(n, "regex")
	if err != nil {
		return nil, err
	}
	return regexes.get(pattern, func() (*regex, error) {
		// With a stand-in for each value, a fault in the rest of the pattern shows at load.
		text, _ := pattern.Fill(func(string) (string, error) { return "1", nil })
		compiled, err := compileRegex(text)
		if err != nil {
			return nil, errors.New(strings.Replace(err.Error(), "`"+text+"`", "`"+pattern.String()+"`", 1))
		}
		if len(pattern.Names()) > 0 {
			compiled = nil
		}
		return &regex{pattern, compiled}, nil
	})
}

func compileRegex(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		hint := ""
		if slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!", `\1`, `\2`},
			func(start string) bool { return strings.HasPrefix(bad.Expr, start) }) {
			hint = "; patterns are RE2, which has no lookaround or backreferences, so combine several with `all` and `not`"
		}
		return nil, fmt.Errorf("bad regex: %s: `%s`%s", bad.Code, bad.Expr, hint)
	}
	if err == nil && compiled.MatchString("") {
		if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil && matchesAnywhere(tree) {
			return nil, fmt.Errorf("the regex `%s` matches every answer, so it cannot fail; "+
				"make it require some text, or anchor it with ^ and $", pattern)
		}
	}
	return compiled, err
}

// matchesAnywhere reports whether the pattern matches no text at all without the help of an anchor.
func matchesAnywhere(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return tree.Min == 0 || matchesAnywhere(tree.Sub[0])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, matchesAnywhere)
	case syntax.OpConcat:
		return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !matchesAnywhere(part) })
	default:
		return false
	}
}

func (r *regex) validate(scope template.Scope) error { return r.pattern.Validate(scope) }

// text returns the pattern of one case, with its values passed through clean.
func (r *regex) text(scope template.Scope, clean func(string) string) (string, error) {
	if _, whole := r.pattern.Sole(); whole {
		return r.pattern.RenderQuoted(scope, clean)
	}
	return r.pattern.RenderQuoted(scope, func(value string) string {
		// QuoteMeta leaves the hyphen, which would make a range inside [ ].
		return strings.ReplaceAll(regexp.QuoteMeta(clean(value)), "-", `\-`)
	})
}

func (r *regex) compiled(s *Subject) (*regexp.Regexp, error) {
	if r.fixed != nil {
		return r.fixed, nil
	}
	pattern, err := r.text(s.Scope, func(value string) string { return value })
	if err != nil {
		return nil, err
	}
	compiled, err := compileRegex(pattern)
	if err != nil && r.shown(s) != pattern {
		return nil, fmt.Errorf("the regex `%s` is bad, or cannot fail", r.shown(s)) // err would quote the secret
	}
	return compiled, err
}

// shown is the pattern without secrets, which have to go before they are quoted.
func (r *regex) shown(s *Subject) string {
	pattern, _ := r.text(s.Scope, s.scrub)
	return pattern
}

func (r *regex) run(_ context.Context, s *Subject) Result {
	compiled, err := r.compiled(s)
	switch {
	case err != nil:
		return errored(err)
	case compiled.MatchString(s.Output):
		return passed()
	}
	pattern := r.shown(s)
	return failed("%s does not match `%s`", s.theAnswer(), s.brief(pattern)).beside(pattern, s.Output)
}

func (r *regex) whyPassed(s *Subject) string {
	why := s.judged() + " matches `" + s.brief(r.shown(s)) + "`"
	// The match is sought in the scrubbed answer, since it may be a piece of a secret.
	if compiled, err := r.compiled(s); err == nil {
		if match := compiled.FindString(s.scrub(s.Output)); match != "" {
			why += " with " + s.quote(match)
		}
	}
	return why
}
