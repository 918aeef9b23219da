package main

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func TestAFileWithTwoFaultsDidNotParseOnce(t *testing.T) {
	var out strings.Builder
	reportScans(&out, map[string]*scan{
		"a": {SourceFiles: 3, Unparsed: []finding.Problem{{File: "x.js", Line: 1}, {File: "x.js", Line: 9}}},
		"b": {SourceFiles: 5, Unparsed: []finding.Problem{{File: "x.js"}}},
	})
	for _, want := range []string{"1 of 3 (33.3%)", "1 of 5 (20.0%)", "2 of 8 (25.0%)"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
