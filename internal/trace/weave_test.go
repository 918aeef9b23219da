package trace

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/kit/llm"
)

// weave takes events in the order that they began: "model NAME:ARGS ...", "tool NAME:ARGS", "failed NAME:ARGS" or "turn".
// It returns the trace as "model" or NAME:ARGS<ASKER for each span.
func weave(events ...string) string {
	var clock Clock
	var models, tools []Span
	for _, event := range events {
		words := strings.Fields(event)
		var calls []llm.ToolCall
		for _, word := range words[1:] {
			name, args, _ := strings.Cut(word, ":")
			calls = append(calls, llm.ToolCall{Name: name, Args: []byte("{" + args + "}")})
		}
		span := Span{Kind: Model}
		span.Started, span.Turn = clock.Tick()
		switch words[0] {
		case "turn":
			clock.NextTurn()
		case "model":
			span.ToolCalls = calls
			models = append(models, span)
		default:
			span.Kind, span.Execution = Tool, &Execution{Tool: calls[0].Name, Args: calls[0].Args, Ran: words[0] == "tool"}
			tools = append(tools, span)
		}
	}
	var shown []string
	for _, span := range Weave(models, tools).Spans {
		if span.Kind == Model {
			shown = append(shown, "model")
		} else {
			shown = append(shown, fmt.Sprintf("%s:%s<%d", span.Tool, strings.Trim(string(span.Args), "{}"), span.RequestedIn))
		}
	}
	return strings.Join(shown, " ")
}

func TestWeave(t *testing.T) {
	for want, events := range map[string][]string{
		`own:<0 model a:<2 model`:                   {"tool own:", "model a:", "tool a:", "model"},
		`model guard:<0 a:<1`:                       {"model billing__a:", "tool guard:", "tool a:"},
		`model a:<0`:                                {"model data:", "tool a:"},
		`model a:"n":2<0 a:"n":1<1`:                 {`model a:"n":1`, `tool a:"n":2`, `tool a:"n":1`},
		`model a:"n":"1","user":7<1`:                {`model a:"n":1`, `tool a:"n":"1","user":7`},
		`model a:"n":9<1`:                           {`model a:"n":1`, `tool a:"n":9`},
		`model a:<1 a:<1 a:<0`:                      {"model a:", "failed a:", "tool a:", "tool a:"},
		`model a:<1 model a:<3`:                     {"model a:", "tool a:", "model a:", "tool a:"},
		`model model pay:"n":1<1 pay:"n":2<0 model`: {`model pay:"n":1`, "model", "turn", `tool pay:"n":1`, `tool pay:"n":2`, "model"},
	} {
		if got := weave(events...); got != want {
			t.Errorf("%q\n got %s\nwant %s", events, got, want)
		}
	}
}

func TestCallsAskedForTogetherGiveOneTraceInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.Permutation([]string{`tool a:"n":1`, `tool a:"n":2`, "tool b:", "tool b:"}).Draw(t, "order")
		got := weave(append(append([]string{`model a:"n":2 b: a:"n":1 b:`}, calls...), "model")...)
		if want := `model a:"n":2<1 b:<1 a:"n":1<1 b:<1 model`; got != want {
			t.Fatalf("got %s", got)
		}
	})
}
