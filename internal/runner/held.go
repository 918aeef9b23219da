package runner

import (
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// isWidest reports whether a lock is all that keeps cases out of the run. No run could then show more
// names, so the scripts of those cases must stand for them, or a typo in a check would never be an error.
func isWidest(s *suite.Suite, f suite.Filter) bool {
	return len(s.Locked) > 0 && f.Run == nil && len(f.Tags) == 0 && (f.Split == "" || s.Locked[f.Split] != "")
}

func traceOfScript(script []suite.Step) *trace.Trace {
	t := &trace.Trace{}
	for _, step := range script {
		t.Spans = append(t.Spans, trace.Span{Kind: trace.Model, Source: trace.Scripted, Role: step.Role, ToolCalls: step.Calls})
	}
	return t
}
