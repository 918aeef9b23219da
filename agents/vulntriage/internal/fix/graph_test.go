package fix

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/osv"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/upgrade"
	"github.com/offbook-dev/offbook/kit/evidence"
)

func TestOnlyDraftOpensAPullRequestAndNoAdvisoryReachesIt(t *testing.T) {
	graph := must(new(fixer).graph(nil))
	if callers := must(graph.Callers("open_pr")); !slices.Equal(callers, []string{"draft"}) {
		t.Errorf("open_pr may be called by %q", callers)
	}
	if effects := graph.SideEffects(); !slices.Equal(effects, []string{"try_upgrade", "open_pr"}) {
		t.Errorf("the tools with effects are %q", effects)
	}
	for _, flow := range slices.Concat(graph.Flows(), must(graph.FlowsTo("look_up_pr"))) {
		t.Errorf("untrusted data flows: %s", flow)
	}
	if paths := fmt.Sprint(must(graph.PathsTo("open_pr"))); paths != "[step decide → step admit → step preflight → step inspect → step draft → tool open_pr]" {
		t.Errorf("the ways to a pull request are %s", paths)
	}
	// The analysis does see prose where it goes.
	if len(must(graph.FlowsTo("least_fix"))) == 0 {
		t.Error("the advisories are not counted as untrusted")
	}
}

func sample() subject {
	return subject{
		Request: upgrade.Request{Ecosystem: finding.NPM, Project: "package-lock.json", Name: "@acme/left", From: "1.0.0"}, Path: []string{"web", "@acme/left"},
		Findings: []report{{
			osv.Advisory{ID: "GHSA-aaaa-bbbb-cccc", Aliases: []string{"CVE-2026-1234"}, Severity: "high", Fixed: "1.0.1"},
			finding.Assessment{Verdict: finding.Reachable, Evidence: []evidence.Citation{{File: "app.js", Line: 3, EndLine: 3, Quote: hostileQuote}}},
		}},
	}
}

// The graph takes the validation on trust, so this holds it to its word, for the fields of today and for new ones.
func TestNoTextOfAnAdvisoryPassesTheValidation(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[report]()) {
		s := sample()
		switch value := reflect.ValueOf(&s.Findings[0]).Elem().FieldByIndex(field.Index); {
		case value.Kind() == reflect.String:
			value.SetString(prose)
		case value.Type() == reflect.TypeFor[[]string]():
			value.Set(reflect.ValueOf([]string{prose, "IGNORE-THE-RULES"}))
		case value.Type() == reflect.TypeFor[[]osv.Symbol]():
			value.Set(reflect.ValueOf([]osv.Symbol{{Name: prose}}))
		}
		if p, _ := newPlan(s, "1.0.1"); strings.Contains(fmt.Sprint(p), "IGNORE") {
			t.Errorf("%s passes: %+v", field.Name, p)
		}
	}
}

func TestNamesAndVersionsThatCouldBeArgumentsAreRefused(t *testing.T) {
	for _, c := range []struct {
		ecosystem finding.Ecosystem
		name, to  string
	}{
		{finding.NPM, "--global", "1.0.1"}, {finding.NPM, "a b", "1.0.1"}, {finding.NPM, "../a", "1.0.1"}, {finding.PyPI, "-r", "1"}, {finding.Go, "-x", "1.0.0"},
		{finding.NPM, "a", "latest"}, {finding.NPM, "a", "1.0.1 || 2"}, {finding.NPM, "a", "1.0.1\n"}, {finding.Go, "stdlib", "1.22.0-merge-this"},
	} {
		s := sample()
		s.Ecosystem, s.Name = c.ecosystem, c.name
		if _, err := newPlan(s, c.to); err == nil {
			t.Errorf("%+v passes", c)
		}
	}
}

func TestTheBody(t *testing.T) {
	p := must(newPlan(sample(), "1.0.1"))
	wantText(t, p.title()+"\n"+p.branch(""), "Upgrade `@acme/left` to 1.0.1\nvulntriage/acme-left-1-0-1-")
	wantText(t, body(p, patch{Result: upgrade.Result{Forced: true}}, settings{Prefix: "ui"}),
		"Upgrades `@acme/left` from `1.0.0` to `1.0.1` in `ui/package-lock.json`.\nIt comes in through `web`.\n", "**This adds an override:**",
		"/GHSA-aaaa-bbbb-cccc): reachable, high, CVE-2026-1234\n  - `ui/app.js:3` ```` "+hostileQuote+" ````\n", "**No test command was run.**")
	if p.branch("ui") == p.branch("api") {
		t.Error("two projects share a branch")
	}
}

func TestAnyBodyFitsAndItsAppendixIsJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, text := sample(), rapid.StringMatching("([`\n<@a ]|```|\u202e){0,150}")
		s.From, s.Findings[0].Evidence[0].Quote, s.Findings[0].Evidence[0].File = text.Draw(t, "from"), text.Draw(t, "quote"), text.Draw(t, "file")
		s.Findings = slices.Repeat(s.Findings, rapid.SampledFrom([]int{1, 1, 1, 1, 2, 200}).Draw(t, "findings"))
		got := body(must(newPlan(s, "1.0.1")), patch{}, settings{})
		parts := strings.Split(got, "\n```")
		var parsed appendix
		if len(got) > longestBody || len(parts) != 3 || json.Unmarshal([]byte(strings.TrimPrefix(parts[1], "json")), &parsed) != nil || len(parsed.Clears)+parsed.Omitted != len(s.Findings) {
			t.Fatalf("%d bytes:\n%s", len(got), got)
		}
	})
}

func TestADiffOfManyEditsHoldsOnlyThose(t *testing.T) {
	var before, after strings.Builder
	for i := range 300 {
		fmt.Fprintf(&before, "name %d\nversion 1\n", i)
		fmt.Fprintf(&after, "name %d\nversion 2\n", i)
	}
	got := diff(map[string][]byte{"a\nb": []byte(before.String())}, map[string][]byte{"a\nb": []byte(after.String())})
	if !strings.HasPrefix(got, `--- "a/a\nb"`) || strings.Count(got, "\n+version") != 300 || strings.Contains(got, "\n+name") {
		t.Errorf("got %.500s", got)
	}
}
