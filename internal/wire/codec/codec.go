// Package codec holds what the codecs of all dialects share.
package codec

import "github.com/offbook-dev/offbook/kit/llm"

// Request is a decoded request, with what it takes to answer it.
type Request struct {
	llm.Request
	// Stream says that the reply is to be streamed.
	Stream bool
	// StreamUsage says that a Chat Completions stream is to end with its usage.
	StreamUsage bool
	// JSONArray says that a Gemini stream is a JSON array, not server-sent events.
	JSONArray bool
	// Forms holds, by name, the tools whose calls are not written as plain function calls.
	Forms map[string]ToolForm
}

// ToolForm says how a dialect writes the calls of one tool.
type ToolForm struct {
	Type      string
	Namespace string
}

// AddTool lists a tool that the agent runs.
func (r *Request) AddTool(tool llm.Tool, form ToolForm) {
	r.Tools = append(r.Tools, tool)
	if form != (ToolForm{}) {
		if r.Forms == nil {
			r.Forms = map[string]ToolForm{}
		}
		r.Forms[tool.Name] = form
	}
}

// Stream puts a reply together from its events.
type Stream interface {
	// Feed takes an event's name and data, and returns the text and reasoning that it adds.
	// It passes over events that it does not know.
	Feed(name string, data Value) ([]llm.Part, error)
	// Result returns what has arrived, or nil if no event was of the dialect,
	// and whether the reply reached its end.
	Result() (reply *llm.Response, ended bool)
}

// Settle returns why a reply ended. Providers say "stop" after tool calls and refusals too.
func Settle(stop llm.StopReason, parts []llm.Part) llm.StopReason {
	if stop != llm.StopEnd {
		return stop
	}
	for i := range parts {
		switch parts[i].Kind {
		case llm.PartToolCall:
			return llm.StopToolCalls
		case llm.PartRefusal:
			stop = llm.StopRefusal
		}
	}
	return stop
}

// UsageOrZero returns the reply's usage, for a field that must be written.
func UsageOrZero(reply *llm.Response) llm.Usage {
	if reply.Usage == nil {
		return llm.Usage{}
	}
	return *reply.Usage
}

// Created is the time of every reply that is written here, 2026-01-01. Some clients take 0 for missing.
const Created = 1767225600
