package trace

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Decision is what a user did with a button or a key, in place of a message.
type Decision string

// The decisions, which are also their keys in a suite.
const (
	Approve Decision = "approve"
	Deny    Decision = "deny"
)

// Asked is a call that a model asked for.
type Asked struct {
	llm.ToolCall
	// Span is the Number of the model call, which the calls that were asked for together share.
	Span, Turn, Started int
	Offered             []llm.Tool
	// Run is the span in which it ran, or nil.
	Run *Span
}

// Asked lists the calls that the models asked for, in order.
func (t *Trace) Asked() (all []*Asked) {
	for i := range t.Spans {
		span := &t.Spans[i]
		for _, call := range span.ToolCalls {
			all = append(all, &Asked{ToolCall: call, Span: span.Number, Turn: max(1, span.Turn), Started: span.Started, Offered: span.Tools})
		}
		if span.Execution == nil || !span.Ran {
			continue
		}
		if at := slices.IndexFunc(all, func(a *Asked) bool {
			return a.Run == nil && a.Span == span.RequestedIn && a.ID == span.CallID && Names(a.Name, span.Tool)
		}); at >= 0 {
			all[at].Run = span
		}
	}
	return all
}

// Fits reports whether a tool span has the arguments that were asked for. The agent may have added others.
func (a *Asked) Fits(span *Span) bool {
	return Names(a.Name, span.Tool) && within(gjson.ParseBytes(a.Args), gjson.ParseBytes(span.Args))
}

// Repeats reports whether two requests are for the same call.
func (a *Asked) Repeats(other *Asked) bool {
	return a.Name == other.Name && sameValue(gjson.ParseBytes(a.Args), gjson.ParseBytes(other.Args))
}

// Paused reports whether a turn ended with a call that had been asked for, and had got no result.
func (t *Trace) Paused(turn int) bool {
	sofar, open := t.UpTo(turn), 0
	for _, span := range sofar.Spans {
		if span.Kind == Model {
			open = max(0, open-len(span.ToolResults)) + len(span.ToolCalls)
		}
	}
	return open > 0 && slices.ContainsFunc(sofar.Asked(), func(a *Asked) bool { return a.Run == nil })
}
