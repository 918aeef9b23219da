package runner

import (
	"context"

	"github.com/offbook-dev/offbook/internal/otlp"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
)

// join makes the case's trace, once the spans that the agent still owes have come.
func (c *conversation) join(_ context.Context, models []trace.Span, tools *toolproxy.Outcome, _ *otlp.Session) *trace.Trace {
	return trace.Join(models, tools.Spans, tools.Watched, c.suite.Suite.InProcess)
}
