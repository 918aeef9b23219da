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
	// replies and vectors are what the checks got from models, by question.
	replies map[string]*llm.Response
	vectors map[string][][]float32
}

// exhibit hands the episode to Options.OnExhibit, if that is set, and returns the models for its checks. A probe has neither.
func (e *episode) exhibit() check.Models {
	if e.testCase.Probe != nil {
		return check.Models{}
	}
	if e.suite.OnExhibit == nil || e.err != nil {
		return check.Models{Ask: e.ask, Embed: e.embed}
	}
	x := &Exhibit{
		Suite: e.suite.Suite, Case: e.testCase, Redactor: e.redactor, Output: e.Output, Trace: e.trace,
		seen: observation{turns: e.turns, seconds: e.seconds, surroundings: surroundings{folders: e.folders}},
	}
	e.suite.OnExhibit(e.job.index, x)
	return check.Models{Ask: remembering(&x.replies, e.ask), Embed: remembering(&x.vectors, e.embed)}
}

type call[Q, A any] = func(ctx context.Context, model string, request Q) (A, error)

func remembering[Q, A any](memory *map[string]A, ask call[Q, A]) call[Q, A] {
	return func(ctx context.Context, model string, request Q) (A, error) {
		reply, err := ask(ctx, model, request)
		if err == nil {
			if *memory == nil {
				*memory = map[string]A{}
			}
			(*memory)[question(model, request)] = reply
		}
		return reply, err
	}
}

func question(model string, request any) string {
	text, _ := jsontext.Marshal(request) // It has been sent, so it is JSON.
	return model + " " + string(text)
}

func recalling[Q, A any](memory map[string]A) call[Q, A] {
	return func(_ context.Context, model string, request Q) (reply A, err error) {
		reply, ok := memory[question(model, request)]
		if !ok {
			err = errors.New("there is no recording of that call")
		}
		return reply, err
	}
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
	whole := seen.subject(x.Case, x.Redactor, check.Models{Ask: recalling[llm.Request](x.replies), Embed: recalling[[]string](x.vectors)})
	if turn == 0 {
		return &whole
	}
	return seen.ofTurn(whole, turn)
}
