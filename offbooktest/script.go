package offbooktest

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Step is one reply of a scripted model.
type Step struct {
	step suite.Step
	err  error
}

// Say is a reply in text.
func Say(text string) Step { return Step{step: suite.Step{Pos: caller(), Say: text}} }

// Call is a reply that asks for a tool. args must encode as a JSON object, be the text of one, or be nil.
func Call(tool string, args any) Step {
	if text, ok := args.(string); ok && json.Valid([]byte(text)) {
		args = json.RawMessage(text)
	}
	encoded, err := json.Marshal(args)
	if string(encoded) == "null" {
		encoded = []byte("{}")
	}
	if err == nil && encoded[0] != '{' {
		err = fmt.Errorf("the arguments of %s must be a JSON object, not %s", tool, encoded)
	}
	return Step{suite.Step{Pos: caller(), Calls: []llm.ToolCall{{Name: tool, Args: encoded}}}, err}
}

// Together joins steps into one reply, such as several calls at once.
func Together(steps ...Step) Step {
	joined := Step{step: suite.Step{Pos: caller()}}
	for _, s := range steps {
		joined.step.Say += s.step.Say
		joined.step.Calls = append(joined.step.Calls, s.step.Calls...)
		if s.err != nil {
			joined.err = s.err
		}
	}
	return joined
}

// Script starts a gateway that gives step N to model call N, in whichever dialect the agent speaks.
// It never calls a model, also when recording.
func Script(t testing.TB, steps ...Step) *Gateway {
	t.Helper()
	script := make([]suite.Step, len(steps))
	for i, s := range steps {
		if script[i] = s.step; s.err != nil {
			t.Fatalf("%s: %v", s.step.Pos, s.err)
		}
	}
	g := newGateway(t, gateway.Replay, &Options{})
	g.start(gateway.Options{Script: script, Advice: func() string { return "a script answers only model calls; use Replay for others" }})
	return g
}

// caller returns the place that called the function that calls it.
func caller() source.Pos {
	_, file, line, _ := runtime.Caller(2)
	return source.Pos{File: file, Line: line}
}
