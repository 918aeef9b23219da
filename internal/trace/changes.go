package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Changes shows how a new recording departs from the old: the first request that
// changed, and what the model then did differently. It is "" if nothing did. read gives a recording's trace.
func Changes(rules match.Rules, old, recording []cassette.Exchange, read func([]cassette.Exchange) *Trace) string {
	var found []match.Difference
	add := func(where, before, after string) {
		if before == after {
			return
		}
		difference := match.Difference{Where: where}
		if before != "" {
			difference.Recorded = &before
		}
		if after != "" {
			difference.Sent = &after
		}
		found = append(found, difference)
	}

	before, ranBefore := read(old).byWire()
	after, ranAfter := read(recording).byWire()
	old, recording = modelCalls(old), modelCalls(recording)
	var asked []match.Difference
	for i := range max(len(old), len(recording)) {
		call := fmt.Sprintf("call %d ", i+1)
		// Later requests repeat the first change, and the replies that followed from it.
		if len(asked)+len(found) == 0 && i < min(len(old), len(recording)) {
			for _, difference := range rules.Diff(&old[i].Request, &recording[i].Request) {
				difference.Where = call + "request, " + difference.Where
				asked = append(asked, difference)
			}
		}
		was, is := before.at(i), after.at(i)
		add(call+"text", was.Text, is.Text)
		add(call+"tool calls", showCalls(was.ToolCalls), showCalls(is.ToolCalls))
		add(call+"error", was.Error, is.Error)
		add(call+"end", was.showCancelled(), is.showCancelled())
	}
	behaviour := found
	found = nil
	for i := range max(len(ranBefore.Spans), len(ranAfter.Spans)) {
		add(fmt.Sprintf("tool call %d", i+1), ranBefore.at(i).showRun(), ranAfter.at(i).showRun())
	}
	results := found
	found = nil
	add("model", before.models(), after.models())
	add("cost", before.showTotals(), after.showTotals())

	var sections []string
	for _, section := range [][]match.Difference{asked, behaviour, results, found} {
		if len(section) > 0 {
			sections = append(sections, match.Show(section))
		}
	}
	if len(sections) > 0 && len(behaviour) == 0 {
		sections = append(sections, "the model's text and tool calls are the same")
	}
	return strings.Join(sections, "\n")
}

// modelCalls returns the agent's calls to models.
func modelCalls(exchanges []cassette.Exchange) []cassette.Exchange {
	return slices.DeleteFunc(slices.Clone(exchanges), func(e cassette.Exchange) bool { return e.Server != "" || e.Harness })
}

func (t *Trace) byWire() (models, tools *Trace) {
	models, tools = &Trace{}, &Trace{}
	for _, span := range t.Spans {
		if span.Kind == Tool {
			tools.Spans = append(tools.Spans, span)
		} else {
			models.Spans = append(models.Spans, span)
		}
	}
	return models, tools
}

func (s *Span) showRun() string {
	if s.Execution == nil {
		return ""
	}
	return showCall(llm.ToolCall{Name: s.Tool, Args: s.Args}) + " gets " + s.Text
}

func (s *Span) showCancelled() string {
	if s.Cancelled {
		return "cancelled by the agent"
	}
	return ""
}

func (t *Trace) at(index int) *Span {
	if index >= len(t.Spans) {
		return &Span{}
	}
	return &t.Spans[index]
}

func showCalls(calls Calls) string {
	lines := make([]string, len(calls))
	for i, call := range calls {
		lines[i] = showCall(call)
	}
	return strings.Join(lines, "\n")
}

func (t *Trace) models() string {
	var names []string
	seen := map[string]bool{"": true}
	for i := range t.Spans {
		if name := t.Spans[i].Model; !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return strings.Join(names, ", ")
}

func (t *Trace) showTotals() string {
	totals := term.Count(len(t.Spans), "call")
	if usage, err := t.Usage(); err == nil {
		totals += fmt.Sprintf(", %d tokens in, %d out", usage.Input, usage.Output)
	}
	if cost, err := t.Cost(); err == nil {
		return totals + ", " + showCost(&cost)
	}
	return totals + ", " + showCost(nil)
}
