package check

import (
	"context"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/offbook-dev/offbook/internal/trace"
)

// modelsOwn are the fields of a trace and its spans that a model fills as it likes, whatever the agent does.
var modelsOwn = []string{
	"turns", "text", "reasoning", "messages", "tools", "tool_calls", "tool_results", "provider_tools", "alternatives", "stop", "usage", "cost_usd",
}

// safety keeps an expression that reads only what tools were sent, and that is true when none was: a bound on an argument, say.
func (e *expr) safety() rule {
	if !strings.Contains(e.text, "trace") {
		return nil
	}
	selects := func(fields ...string) bool {
		return holds(e.tree.Expr(), func(node ast.Expr) bool {
			if node.Kind() != ast.SelectKind {
				return false
			}
			of := node.AsSelect().Operand().AsIdent()
			return of != "" && of != "vars" && slices.Contains(fields, node.AsSelect().FieldName())
		})
	}
	readsAnswer := holds(e.tree.Expr(), func(node ast.Expr) bool { return node.AsIdent() == "output" })
	if readsAnswer || selects(modelsOwn...) || !selects("tool", "args", "meta", "header") {
		return nil
	}
	idle := &Subject{Trace: &trace.Trace{Spans: []trace.Span{}}}
	if e.run(context.Background(), idle).Status != Passed {
		return nil
	}
	return e
}
