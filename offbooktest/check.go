package offbooktest

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/lock"
	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/internal/report"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
)

// Check holds the agent's answer, and the calls that it has made so far, to checks.
// They are a YAML list as in a suite, with no templates, and may be indented with tabs.
func (g *Gateway) Check(answer, checks string) {
	g.t.Helper()
	at := caller()
	parsed, err := parseChecks(at, checks)
	if err != nil {
		g.t.Fatal(term.Safe(err.Error()))
	}
	g.grade(answer, &suite.Suite{}, &suite.Case{Pos: at, Name: g.t.Name(), Checks: parsed})
}

// CheckCase is Check with the checks that a suite has for one of its cases, and that case's vars.
func (g *Gateway) CheckCase(answer, suitePath, caseName string) {
	g.t.Helper()
	s, err := lock.Load(suitePath)
	if err != nil {
		g.t.Fatal(term.Safe(err.Error()))
	}
	s.Release(*splitFlag)
	for i := range s.Held {
		if held := &s.Held[i]; held.Name == caseName {
			g.t.Fatal(inGoTest(held.LockedError().Error()))
		}
	}
	names := make([]string, len(s.Cases))
	for i := range s.Cases {
		if names[i] = s.Cases[i].Name; names[i] == caseName {
			g.grade(answer, s, &s.Cases[i])
			return
		}
	}
	g.t.Fatalf("%s has no case %q; %s", suitePath, caseName, source.Suggest(caseName, names))
}

func (g *Gateway) grade(answer string, s *suite.Suite, c *suite.Case) {
	g.t.Helper()
	seen, fault := g.session.SoFar()
	if fault != nil {
		g.t.Fatal("the answer cannot be judged, because the gateway refused a call")
	}
	prices := price.New(s.Prices)
	for i := range seen.Spans {
		if span := &seen.Spans[i]; span.Usage != nil {
			span.Count(*span.Usage, prices)
		}
	}
	result := runner.Grade(g.t.Context(), s, c, answer, seen, time.Since(g.started).Seconds(), g.redactor)
	if result.Status != check.Passed {
		g.t.Error(report.Describe(result))
	}
}

// parseChecks numbers the lines as those of the Go file, for a string that starts on the line of the call.
func parseChecks(at source.Pos, text string) ([]*check.Check, error) {
	var yaml strings.Builder
	yaml.WriteString(strings.Repeat("\n", max(0, at.Line-1)))
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, "\t")
		yaml.WriteString(strings.Repeat("  ", len(line)-len(rest)) + rest)
	}
	root, err := source.ParseYAML(filepath.Base(at.File), []byte(yaml.String()))
	if err != nil {
		return nil, err
	}
	items := root.Items
	if root.Kind == source.Map {
		items = []*source.Node{root}
	}
	if len(items) == 0 {
		return nil, at.Errorf("there is no check; write one such as `- contains: hello`")
	}
	checks := make([]*check.Check, len(items))
	for i, item := range items {
		if checks[i], err = check.Parse(item, check.Options{Dir: ".", Literal: true}); err != nil {
			return nil, err
		}
	}
	return checks, nil
}
