package offbooktest

import (
	"os"
	"sync"
	"testing"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/report"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
)

// Suite runs the suites at or under path, as `offbook test` does, and returns when
// all have finished. Each case is a parallel subtest named SUITE/CASE, which -run can select.
func Suite(t *testing.T, path string) {
	t.Helper()
	files, err := suite.Find([]string{path})
	if err != nil {
		t.Fatal(term.Safe(err.Error()))
	}
	for _, file := range files {
		s, err := suite.Load(file)
		if err != nil {
			t.Fatal(term.Safe(err.Error()))
		}
		t.Run(s.Name, func(t *testing.T) { runSuite(t, s) })
	}
}

func runSuite(t *testing.T, s *suite.Suite) {
	var testNames sync.Map
	cases, err := runner.NewSingle(t.Context(), s, runner.Options{
		Mode: mode(), Environ: os.Environ(),
		RecordCommand: func(_, caseName string, _ int) string {
			name, _ := testNames.Load(caseName)
			return recordCommand(name.(string))
		},
	})
	if err != nil {
		t.Fatal(term.Safe(err.Error()))
	}
	t.Cleanup(cases.Close)
	for i := range s.Cases {
		t.Run(s.Cases[i].Name, func(t *testing.T) {
			t.Parallel()
			testNames.Store(s.Cases[i].Name, t.Name())
			result := cases.Run(t.Context(), &s.Cases[i])
			if result.Status != check.Passed {
				t.Fatal(string(result.Status) + "\n" + report.Describe(result))
			}
			for _, note := range result.Notes {
				t.Log(term.Safe(note))
			}
		})
	}
}
