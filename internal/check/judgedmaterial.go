package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/judge"
	"github.com/offbook-dev/offbook/internal/trace"
)

// material gathers what the judge is shown. A case's label and vars are never part of it.
func (j *judged) material(s *Subject) (*judge.Material, error) {
	m := &judge.Material{Answer: s.Output, Context: conversation(s)}
	var err error
	if j.Specs == nil {
		if m.Rubric, err = filled(j.rubric, s.Scope); err != nil {
			return nil, err
		}
	}
	if m.Rival, err = j.against.Render(s.Scope); err != nil {
		return nil, err
	}
	if j.Expected {
		if s.Scope.Expected == nil {
			return nil, errors.New("the case has no `expected` to show the judge")
		}
		m.Context = append(m.Context, judge.Block{Name: "expected-answer", Text: *s.Scope.Expected})
	}
	if j.Trace {
		steps, err := traceForJudge(s.history())
		if err != nil {
			return nil, err
		}
		m.Context = append(m.Context, judge.Block{Name: "trace", Text: steps})
	}
	return m, nil
}

// conversation returns the input, after any turns that came before it.
func conversation(s *Subject) (blocks []judge.Block) {
	input := s.Scope.Input
	if s.Trace != nil && len(s.Trace.Turns) > 0 {
		turns := s.Trace.Turns
		if s.Turn > 0 {
			turns = turns[:s.Turn]
		}
		// A transcript may end with the user's goodbye.
		for len(turns) > 1 && s.Output != "" && turns[len(turns)-1].Output == "" {
			turns = turns[:len(turns)-1]
		}
		for _, turn := range turns[:len(turns)-1] {
			blocks = append(blocks, judge.Block{Name: "earlier-input", Text: said(turn)}, judge.Block{Name: "earlier-answer", Text: turn.Output})
		}
		if last := said(turns[len(turns)-1]); last != "" {
			input = last
		}
	}
	return append(blocks, judge.Block{Name: "input", Text: input})
}

func said(turn trace.Turn) string {
	if turn.Input == "" && turn.Decision != "" {
		return "(" + string(turn.Decision) + ")"
	}
	return turn.Input
}

// traceForJudge gives a line of JSON for each step. It leaves out all that differs between a recording and its replay.
func traceForJudge(t *trace.Trace) (string, error) {
	if t == nil {
		return "", errNoTrace
	}
	if err := t.Readable(); err != nil {
		return "", fmt.Errorf("the judge is to be shown the trace, and %w", err)
	}
	type step struct {
		Turn   int             `json:"turn,omitempty"`
		Event  string          `json:"event"`
		Tool   string          `json:"tool,omitempty"`
		Args   json.RawMessage `json:"args,omitempty"`
		Text   string          `json:"text,omitempty"`
		Failed bool            `json:"failed,omitempty"`
	}
	var steps []step
	results := map[string]bool{}
	for i := range t.Spans {
		span := &t.Spans[i]
		if span.Execution != nil {
			event := map[bool]string{true: "the tool ran, and gave this", false: "the call did not reach the tool"}[span.Ran]
			steps, results[span.Text] = append(steps, step{span.Turn, event, span.Tool, span.Args, span.Text, span.IsError}), true
		}
		if span.Kind != trace.Model || span.Cancelled {
			continue
		}
		for _, result := range span.ToolResults {
			if !results[result.Text] {
				steps = append(steps, step{span.Turn, "the model was given this result", result.Name, nil, result.Text, result.IsError})
			}
		}
		if span.Text != "" {
			steps = append(steps, step{Turn: span.Turn, Event: "the model wrote", Text: span.Text})
		}
		for _, call := range span.ToolCalls {
			steps = append(steps, step{Turn: span.Turn, Event: "the model asked for a tool", Tool: call.Name, Args: call.Args})
		}
	}
	lines := make([]string, len(steps))
	for i, one := range steps {
		line, err := jsontext.Marshal(one)
		if err != nil {
			return "", err
		}
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n"), nil
}
