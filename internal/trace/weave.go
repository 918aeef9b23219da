package trace

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/match"
)

// Weave joins a case's model and tool spans, each already in its own order, into one trace.
// A tool span follows the model call that asked for it, or else the last one that began before it.
func Weave(models, tools []Span) *Trace {
	slices.SortStableFunc(models, func(a, b Span) int { return a.Turn - b.Turn })
	if len(tools) == 0 {
		return Of(models)
	}
	placed := pair(models, tools)
	slices.SortStableFunc(placed, func(a, b placement) int { return cmp.Or(a.span.Turn-b.span.Turn, a.after-b.after) })
	orderSiblings(placed)

	spans := make([]Span, 0, len(models)+len(tools))
	numbers := make([]int, 0, len(models))
	for _, p := range placed {
		for next := len(numbers); next < len(models) && (next <= p.after || models[next].Turn < p.span.Turn); next++ {
			spans = append(spans, models[next])
			numbers = append(numbers, len(spans))
		}
		if p.asker >= 0 && p.asker < len(numbers) {
			p.span.RequestedIn, p.span.CallID = numbers[p.asker], models[p.asker].ToolCalls[p.place].ID
		}
		spans = append(spans, p.span)
	}
	return Of(append(spans, models[len(numbers):]...))
}

// placement is a tool span with the indexes of model spans, or -1: the one that it
// stands after, and the one that asked for it, at place in its reply.
type placement struct {
	span                Span
	after, asker, place int
}

// pair finds the request that each tool span answers. Closer likenesses are settled
// first, so that a call that the agent made by itself does not take another's request.
func pair(models, tools []Span) []placement {
	placed, taken := make([]placement, len(tools)), map[[2]int]bool{}
	for i, span := range tools {
		span.Execution = new(*span.Execution)
		placed[i] = placement{span: span, after: -1, asker: -1}
		for m := range models {
			if models[m].Turn == span.Turn && models[m].Started < span.Started {
				placed[i].after = m
			}
			if r := span.request; r.known && models[m].Started == r.started && r.place < len(models[m].ToolCalls) {
				placed[i].asker, placed[i].place = m, r.place
				taken[[2]int{m, r.place}] = true
			}
		}
	}
	for _, alike := range [...]func(asked, sent gjson.Result) bool{sameValue, within, nil} {
		for i := range placed {
			if p := &placed[i]; p.asker < 0 && p.span.Source != Exported && p.findRequest(models, taken, alike) {
				// A call that did not run leaves its request to the retry.
				taken[[2]int{p.asker, p.place}] = p.span.Ran
			}
		}
	}
	return placed
}

// findRequest looks back from the latest model call. With no alike it goes by the name, in the same turn.
func (p *placement) findRequest(models []Span, taken map[[2]int]bool, alike func(asked, sent gjson.Result) bool) bool {
	sent := gjson.ParseBytes(p.span.Args)
	for m := range slices.Backward(models) {
		model := &models[m]
		if model.Started >= p.span.Started || model.Turn > p.span.Turn || alike == nil && model.Turn != p.span.Turn {
			continue
		}
		for place, call := range model.ToolCalls {
			if !taken[[2]int{m, place}] && Names(call.Name, p.span.Tool) && (alike == nil || alike(gjson.ParseBytes(call.Args), sent)) {
				p.asker, p.place = m, place
				return true
			}
		}
	}
	return false
}

// Names reports whether a model's name for a tool stands for a server's, to which frameworks add a prefix.
func Names(modelName, serverName string) bool { return match.Names(modelName, serverName) }

func sameValue(a, b gjson.Result) bool { return within(a, b) && within(b, a) }

// within allows for arguments that the agent adds, and for numbers that a query turns into text.
func within(asked, sent gjson.Result) bool {
	switch {
	case asked.IsObject() && sent.IsObject():
		fields := sent.Map()
		for key, value := range asked.Map() {
			if other, ok := fields[key]; !ok || !within(value, other) {
				return false
			}
		}
		return true
	case asked.IsArray() && sent.IsArray():
		return slices.EqualFunc(asked.Array(), sent.Array(), within)
	default:
		return asked.String() == sent.String() || asked.Type == gjson.Number && sent.Type == gjson.Number && asked.Num == sent.Num
	}
}

// orderSiblings puts the calls that were asked for together into the order of the reply, in the places that they had.
func orderSiblings(placed []placement) {
	slots := map[[3]int][]int{}
	for i, p := range placed {
		if p.asker >= 0 {
			group := [3]int{p.span.Turn, p.after, p.asker}
			slots[group] = append(slots[group], i)
		}
	}
	for _, indexes := range slots {
		siblings := make([]placement, len(indexes))
		for i, index := range indexes {
			siblings[i] = placed[index]
		}
		slices.SortStableFunc(siblings, func(a, b placement) int { return a.place - b.place })
		for i, index := range indexes {
			placed[index] = siblings[i]
		}
	}
}
