package trace

import "encoding/json"

// Execution is what the evidence showed of one call. The span's Text is the result, as the agent got it.
type Execution struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Args is a JSON object.
	Args json.RawMessage `json:"args"`
	// Meta is MCP's _meta, less the protocol's own keys.
	Meta json.RawMessage `json:"meta,omitempty"`
	// Header holds the headers that the agent's own code chose, by their names in lower case.
	Header map[string]string `json:"header,omitempty"`
	// Structured is the result as JSON, if the tool gave it so.
	Structured json.RawMessage `json:"structured,omitempty"`
	IsError    bool            `json:"is_error"`
	// Ran is false for a call that the agent sent but that never reached the tool:
	// a fault stopped it, or the server had no such tool.
	Ran bool `json:"ran"`
	// RequestedIn is the Number of the model call that asked for it, or 0 if the agent's own code made it.
	// Spans that share one are concurrent siblings.
	RequestedIn int    `json:"requested_in"`
	CallID      string `json:"call_id,omitempty"`
	// Borrowed lists the parts that an exported span left out and the model wire gave. Lacks lists those that neither had.
	Borrowed []string `json:"from_model_wire,omitempty"`
	Lacks    []string `json:"lacks,omitempty"`

	request requestPlace
}

// requestPlace is where an exported span's request stands: the Started of a model call, and a place in its reply.
type requestPlace struct {
	started, place int
	known          bool
}

// WatchedTool is a tool whose runs are seen. Schema is nil if its arguments are not declared.
type WatchedTool struct {
	Server    string          `json:"server"`
	Name      string          `json:"name"`
	Schema    json.RawMessage `json:"-"`
	InProcess bool            `json:"in_process,omitempty"`
	// Traced marks an in-process tool that the suite does not list, which spans alone show.
	Traced bool `json:"traced,omitempty"`
	// Spanned marks a tool of which spans tell in this case, even if only that a call was refused.
	Spanned bool `json:"spanned,omitempty"`
	// UnreportedIn is the first turn with a request for an in-process tool that may have run unseen, or 0.
	UnreportedIn int `json:"unreported_in,omitempty"`
	// Why is set with it for a Traced tool, and Unreported for a listed one.
	Why        string       `json:"why,omitempty"`
	Unreported []Unreported `json:"-"`
}

// Unreported is a request that got no result, made in the model call that has this Turn and Started.
type Unreported struct {
	Args          json.RawMessage
	Turn, Started int
}

// OfTurn returns the part of the trace that belongs to one turn. Its spans keep their numbers, and Turns stays whole.
func (t *Trace) OfTurn(turn int) *Trace { return t.between(turn, turn) }

// UpTo returns the trace as it was at the end of a turn.
func (t *Trace) UpTo(turn int) *Trace { return t.between(0, turn) }

func (t *Trace) between(first, last int) *Trace {
	part := &Trace{Spans: []Span{}, Turns: t.Turns[:min(last, len(t.Turns))], Watched: t.Watched, SpanGap: t.SpanGap}
	for _, span := range t.Spans {
		if span.Turn >= first && span.Turn <= last {
			part.Spans = append(part.Spans, span)
		}
	}
	return part
}
