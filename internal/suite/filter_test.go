package suite

import (
	"regexp"
	"testing"
)

func TestFilter(t *testing.T) {
	s := mustLoad(t, withCase("- {name: refund, tags: [billing], split: dev}\n- {name: outage (1), tags: [support]}\n- {name: upgrade}"))
	suites, run := []*Suite{s}, regexp.MustCompile
	for want, filter := range map[string]Filter{
		"refundoutage (1)upgrade": {},
		"refundoutage (1)":        {Tags: []string{"billing", "support"}},
		"upgrade":                 {Run: run("grade")},
		"refund":                  {Run: run("u"), Split: "dev"},
	} {
		got := ""
		for _, c := range s.Cases {
			if filter.Selects(&c) {
				got += c.Name
			}
		}
		if err := filter.Check(suites); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	for _, c := range []struct {
		filter      Filter
		line, words string
	}{
		{Filter{Tags: []string{"billing", "supprot"}}, ":6", `did you mean "support"?`},
		{Filter{Run: run("^upgrabe$")}, ":7", `did you mean "upgrade"?`},
		{Filter{Run: run("outage (1)")}, ":6", `--run 'outage \(1\)'`},
		{Filter{Split: "test"}, ":5", "choose from dev"},
		{Filter{Run: run("refund"), Tags: []string{"support"}}, ":5", "--run 'refund' --tag support"},
	} {
		wantFault(t, c.filter.Check(suites), suiteFile+c.line, c.words)
	}
}
