package runner

import (
	"context"
	"slices"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/otlp"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
)

// join makes the case's trace, once the spans that the agent still owes have come.
func (c *conversation) join(ctx context.Context, models []trace.Span, tools *toolproxy.Outcome, spans *otlp.Session) *trace.Trace {
	seen := &trace.Witnessed{Models: models, Proxied: tools.Spans, Watched: tools.Watched, Declared: c.suite.Suite.InProcess, Clock: &c.order}
	var bare *trace.Trace
	export := spans.Collect(ctx, seen, func() bool {
		bare = seen.Join(&trace.Export{})
		return check.Blind(c.testCase.Judged(slices.Concat(c.suite.Suite.Checks, c.testCase.Checks)), bare, c.testCase.Scope()) ||
			slices.ContainsFunc(c.turns, func(turn takenTurn) bool { return check.Blind(c.testCase.Judged(turn.checks), bare, turn.scope) })
	})
	if bare != nil && export.Spans == 0 && export.Lost == "" {
		return bare
	}
	return seen.Join(export)
}
