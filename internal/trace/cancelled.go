package trace

import (
	"bytes"
	"slices"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/kit/llm"
)

// readCancelled shows only what the agent had received when it hung up. The usage is that of the
// whole reply, which was paid for, or none if that never told.
func readCancelled(exchange *cassette.Exchange, marks order.Marks, source Source, prices *price.Table) Span {
	received := *exchange
	if received.Response.Body = marks.Head(exchange.Response.Body); !cassette.IsEventStream(received.Response.Body) {
		received.Response.Status = 0
	}
	span, whole := readWhole(&received, source, prices), readWhole(exchange, source, prices)
	span.ToolCalls = slices.DeleteFunc(span.ToolCalls, func(call llm.ToolCall) bool {
		return call.BadArgs != "" || !slices.ContainsFunc(whole.ToolCalls, func(full llm.ToolCall) bool {
			return full.Name == call.Name && bytes.Equal(full.Args, call.Args)
		})
	})
	span.Cancelled, span.Error, span.Stop = true, "", ""
	span.Inert = span.Inert || span.Kind == Opaque && received.Response.Body == ""
	if span.Usage, span.CostUSD = whole.Usage, whole.CostUSD; span.Usage == nil {
		span.free()
	}
	return span
}
