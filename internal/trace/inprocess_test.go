package trace

import (
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

func TestAReportedRunCountsOnce(t *testing.T) {
	asks := func(id string) Span {
		return Span{Kind: Model, Turn: 1, Started: 1, ToolCalls: Calls{{ID: id, Name: "pay", Args: []byte("{}")}}}
	}
	reports := func(started int, id string, after ...llm.Message) Span {
		span := Span{Kind: Model, Turn: 1, Started: started}
		result := llm.Part{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: id, Name: "pay"}}
		span.readHistory(append([]llm.Message{{Role: llm.RoleTool, Parts: []llm.Part{result}}}, after...))
		return span
	}
	declared := []InProcess{{Server: "local", Names: []string{"pay"}}}
	for name, models := range map[string][]Span{
		"the request is retried":   {asks("a"), reports(2, "a"), reports(3, "a")},
		"there are no ids":         {asks(""), reports(2, ""), reports(3, "")},
		"the agent made up the id": {asks(""), reports(2, "own")},
		"it stands further back":   {asks("a"), reports(2, "a", llm.Assistant("Paid."), llm.User("Thanks"))},
	} {
		got := Join(models, nil, nil, declared)
		if run := got.Spans[1]; len(got.Spans) != len(models)+1 || run.Source != ByReport || run.RequestedIn != 1 || got.Watched[0].UnreportedIn != 0 {
			t.Errorf("%s: got\n%s", name, got.Show(0))
		}
	}
	proxied := []WatchedTool{{Server: "bank", Name: "pay"}}
	if got := Join([]Span{asks("a"), reports(2, "a")}, nil, proxied, declared); len(got.Spans) != 2 || len(got.Watched) != 1 {
		t.Errorf("the agent's word overruled the wire:\n%s", got.Show(0))
	}
}
