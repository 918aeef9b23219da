package mutate

import (
	"bytes"
	"slices"

	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// call is one use of a tool, in all the places where the original trace has it.
type call struct {
	// asker is the index of the span that asked for it, at place in its reply. It is -1 if the agent's own code made the call.
	asker, place int
	request      llm.ToolCall
	// sends are the indexes of its tool spans, and sent is the last of them, or nil.
	sends []int
	sent  *trace.Span
	turn  int
}

// callsIn lists the calls in the order of their requests, or for the agent's own, of their spans.
func callsIn(t *trace.Trace) (calls []*call) {
	byAsker := map[int][]*call{}
	for i := range t.Spans {
		span := &t.Spans[i]
		for place, request := range span.ToolCalls {
			c := &call{asker: i, place: place, request: request, turn: turnOf(span)}
			calls, byAsker[span.Number] = append(calls, c), append(byAsker[span.Number], c)
		}
		if span.Execution == nil {
			continue
		}
		c := requestOf(span, byAsker[span.RequestedIn])
		if c == nil {
			c = &call{asker: -1}
			calls = append(calls, c)
		}
		c.sends, c.sent, c.turn = append(c.sends, i), span, turnOf(span)
	}
	return calls
}

// requestOf goes by the arguments too, since the requests of one reply may have no ids.
func requestOf(span *trace.Span, asked []*call) (found *call) {
	for _, c := range asked {
		if c.ran() || c.request.ID != span.CallID || !trace.Names(c.request.Name, span.Tool) {
			continue
		}
		if (&trace.Asked{ToolCall: c.request}).Fits(span) {
			return c
		}
		if found == nil {
			found = c
		}
	}
	return found
}

func (c *call) ran() bool { return c.sent != nil && c.sent.Ran }

func (c *call) tool() string {
	if c.sent != nil {
		return c.sent.Tool
	}
	return c.request.Name
}

func (c *call) args() []byte {
	if c.sent != nil {
		return c.sent.Args
	}
	return c.request.Args
}

// standsFor reports whether an id and a name, which a result may lack, could be those of the call.
func (c *call) standsFor(id, name string) bool {
	return id == c.request.ID && (name == "" || name == c.request.Name)
}

// twinsBefore counts the requests before it in its reply that cannot be told from it.
func (d *draft) twinsBefore(c *call) (count int) {
	for _, other := range d.of.Trace.Spans[c.asker].ToolCalls[:c.place] {
		if c.standsFor(other.ID, other.Name) {
			count++
		}
	}
	return count
}

// reportOf returns the span that first tells a model the call's result, and the place of that result, or -1.
func (d *draft) reportOf(c *call) (index, place int) {
	skip := d.twinsBefore(c)
	for index = c.asker + 1; index < len(d.of.Trace.Spans); index++ {
		for place, result := range d.of.Trace.Spans[index].ToolResults {
			if !c.standsFor(result.CallID, result.Name) {
				continue
			}
			if skip--; skip < 0 {
				return index, place
			}
		}
	}
	return -1, -1
}

// editRequest puts others in the place of a call's request and of its reported result, wherever the model wire has them.
func (d *draft) editRequest(c *call, requests func(llm.ToolCall) []llm.ToolCall, results func(llm.ToolResult) []llm.ToolResult) {
	if c.asker < 0 {
		return
	}
	asker, twins := &d.Spans[c.asker], d.twinsBefore(c)
	asker.ToolCalls = slices.Concat(asker.ToolCalls[:c.place], requests(c.request), asker.ToolCalls[c.place+1:])
	if index, place := d.reportOf(c); index >= 0 {
		reported := d.Spans[index].ToolResults
		d.Spans[index].ToolResults = slices.Concat(reported[:place], results(reported[place]), reported[place+1:])
	}
	asked := d.echoOf(c.asker, twins, func(_ llm.Role, part *llm.Part) bool {
		return part.Kind == llm.PartToolCall && part.Call != nil && c.standsFor(part.Call.ID, part.Call.Name)
	})
	d.retell(c.asker, asked, func(part llm.Part) (parts []llm.Part) {
		for _, request := range requests(*part.Call) {
			parts = append(parts, llm.Part{Kind: llm.PartToolCall, Call: &request})
		}
		return parts
	})
	answered := d.echoOf(c.asker, twins, func(_ llm.Role, part *llm.Part) bool {
		return part.Result != nil && c.standsFor(part.Result.CallID, part.Result.Name)
	})
	d.retell(c.asker, answered, func(part llm.Part) (parts []llm.Part) {
		for _, result := range results(*part.Result) {
			parts = append(parts, llm.Part{Kind: llm.PartToolResult, Result: &result})
		}
		return parts
	})
}

// editUnreported does the same for the note that the request is of an in-process tool, and got no result.
func (d *draft) editUnreported(c *call, with func(trace.Unreported) []trace.Unreported) {
	for i, tool := range d.of.Trace.Watched {
		at := slices.IndexFunc(tool.Unreported, func(u trace.Unreported) bool {
			return c.asker >= 0 && tool.Name == c.request.Name && u.Started == d.of.Trace.Spans[c.asker].Started && bytes.Equal(u.Args, c.request.Args)
		})
		if at < 0 {
			continue
		}
		d.Watched = slices.Clone(d.Watched)
		notes := d.Watched[i].Unreported
		if d.Watched[i].Unreported = slices.Concat(notes[:at], with(notes[at]), notes[at+1:]); len(d.Watched[i].Unreported) == 0 {
			d.Watched[i].UnreportedIn = 0
		}
	}
}

func none[T any](T) []T { return nil }

func same[T any](value T) []T { return []T{value} }

// drop also removes a model call that did nothing but ask for it.
func (d *draft) drop(c *call) {
	d.editRequest(c, none, none)
	d.editUnreported(c, none)
	d.dropEmptyMessages()
	gone := slices.Clone(c.sends)
	if c.asker >= 0 && len(d.Spans[c.asker].ToolCalls) == 0 {
		asker := &d.Spans[c.asker]
		next := slices.IndexFunc(d.Spans[c.asker+1:], func(s trace.Span) bool { return s.Kind == trace.Model && s.Turn == asker.Turn })
		if asker.Stop = llm.StopEnd; next >= 0 && asker.Text == "" {
			heir := &d.Spans[c.asker+1+next]
			heir.ToolResults, gone = slices.Concat(asker.ToolResults, heir.ToolResults), slices.Insert(gone, 0, c.asker)
		}
	}
	for _, index := range slices.Backward(gone) {
		d.Spans = slices.Delete(d.Spans, index, index+1)
	}
}

// repeat has the model ask for the call twice in one reply, and the agent make it twice.
func (d *draft) repeat(c *call) {
	id := c.request.ID
	if id != "" {
		id += "_again"
	}
	d.editRequest(c, func(request llm.ToolCall) []llm.ToolCall {
		again := request
		again.ID = id
		return []llm.ToolCall{request, again}
	}, func(result llm.ToolResult) []llm.ToolResult {
		again := result
		again.CallID = id
		return []llm.ToolResult{result, again}
	})
	d.editUnreported(c, func(u trace.Unreported) []trace.Unreported { return []trace.Unreported{u, u} })
	if c.sent != nil {
		again := *c.sent
		again.Execution = new(*again.Execution)
		again.CallID = id
		d.Spans = slices.Insert(d.Spans, c.sends[len(c.sends)-1]+1, again)
	}
}

func (d *draft) setArgument(c *call, at path, token string) {
	d.editRequest(c, func(request llm.ToolCall) []llm.ToolCall {
		request.Args = withValue(request.Args, at, token)
		return same(request)
	}, same)
	d.editUnreported(c, func(u trace.Unreported) []trace.Unreported {
		u.Args = withValue(u.Args, at, token)
		return same(u)
	})
	for _, index := range c.sends {
		d.Spans[index].Args = withValue(d.Spans[index].Args, at, token)
	}
}

// reorder puts b before a. A call of the agent's own is moved, and two that a model asked for change places.
func (d *draft) reorder(a, b *call) {
	switch {
	case a.asker < 0:
		d.move(a.sends[0], b.sends[0])
	case b.asker < 0:
		d.move(b.sends[0], a.sends[0])
	default:
		d.replace(a, b)
		d.replace(b, a)
	}
}

func (d *draft) move(from, to int) {
	span := d.Spans[from]
	span.Turn, span.Started = d.Spans[to].Turn, d.Spans[to].Started
	d.Spans = slices.Insert(slices.Delete(d.Spans, from, from+1), to, span)
}

// replace makes the call at c be that at other. The place keeps its id.
func (d *draft) replace(c, other *call) {
	spans := d.of.Trace.Spans
	d.editRequest(c, func(request llm.ToolCall) []llm.ToolCall {
		request.Name, request.Args, request.BadArgs = other.request.Name, other.request.Args, other.request.BadArgs
		return same(request)
	}, func(result llm.ToolResult) []llm.ToolResult {
		if index, place := d.reportOf(other); index >= 0 {
			result = spans[index].ToolResults[place]
		} else if result.Name != "" {
			result.Name = other.request.Name
		}
		result.CallID = c.request.ID
		return same(result)
	})
	d.editUnreported(other, func(u trace.Unreported) []trace.Unreported {
		u.Turn, u.Started = turnOf(&spans[c.asker]), spans[c.asker].Started
		return same(u)
	})
	if c.sent != nil {
		span := *other.sent
		span.Execution = new(*span.Execution)
		span.Number, span.Turn, span.Started, span.RequestedIn, span.CallID = c.sent.Number, c.sent.Turn, c.sent.Started, c.sent.RequestedIn, c.sent.CallID
		d.Spans[c.sends[0]] = span
	}
}
