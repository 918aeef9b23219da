package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Exhibit is a case as its checks saw it, so that they can be run again with no agent and no model. None of it is redacted.
type Exhibit struct {
	Suite    *suite.Suite
	Case     *suite.Case
	Redactor *redact.Redactor
	Output   string
	// Trace is nil for a case that has only an output.
	Trace *trace.Trace

	seen observation
	// replies are those that the checks got from models, by question.
	replies map[string]*llm.Response
}

// exhibit hands the episode to Options.OnExhibit, if that is set, and returns the asker for its checks. A probe has neither.
func (e *episode) exhibit() asker {
	if e.testCase.Probe != nil {
		return nil
	}
	if e.suite.OnExhibit == nil || e.err != nil {
		return e.ask
	}
	x := &Exhibit{
		Suite: e.suite.Suite, Case: e.testCase, Redactor: e.redactor, Output: e.Output, Trace: e.trace,
		seen: observation{turns: e.turns, seconds: e.seconds, surroundings: surroundings{folders: e.folders}},
	}
	e.suite.OnExhibit(e.job.index, x)
	return func(ctx context.Context, model string, request llm.Request) (*llm.Response, error) {
		reply, err := e.ask(ctx, model, request)
		if err == nil {
			if x.replies == nil {
				x.replies = map[string]*llm.Response{}
			}
			x.replies[question(model, request)] = reply
		}
		return reply, err
	}
}

func question(model string, request llm.Request) string {
	text, _ := jsontext.Marshal(request) // It has been sent, so it is JSON.
	return model + " " + string(text)
}

func (x *Exhibit) recall(_ context.Context, model string, request llm.Request) (*llm.Response, error) {
	if reply, ok := x.replies[question(model, request)]; ok {
		return reply, nil
	}
	return nil, errors.New("there is no recording of that call")
}

// Checks returns those of a turn, counted from 1, or with 0 those of the whole case.
func (x *Exhibit) Checks(turn int) []*check.Check {
	switch {
	case turn == 0:
		return slices.Concat(x.Suite.Checks, x.Case.Checks)
	case turn > len(x.seen.turns):
		return nil
	}
	return x.seen.turns[turn-1].checks
}

// Subject returns what the checks of that turn would see, had the case ended with this output and trace.
func (x *Exhibit) Subject(turn int, output string, t *trace.Trace) *check.Subject {
	seen := x.seen
	seen.Output, seen.trace = output, t
	whole := seen.subject(x.Case, x.Redactor, x.recall)
	if turn == 0 {
		return &whole
	}
	return seen.ofTurn(whole, turn)
}
