package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/offbook-dev/offbook/kit/llm"
)

// A Guard is one of the agent's own rules. It refuses a call by returning an error, whose text the
// model reads; a panic or a timeout refuses too. The history, which it must not change, runs up to
// the result of the call before this one.
//
// Guards run before a person is asked, and again once the call is approved, which may be much
// later. So a guard should only look: count or spend in the tool.
type Guard func(ctx context.Context, call Call, history []llm.Message) error

// The reasons for a call not to run, as the model reads them.
var (
	errOver      = errors.New("not run: the turn ended first")
	errCap       = errors.New("not run: this turn has used all of its tool calls")
	errTruncated = errors.New("not run: the reply was cut short, so the call may be incomplete")
	errReadOnly  = errors.New("refused: this tool writes, and the agent is in read-only mode")
	errSkipped   = errors.New("skipped: the user gave new instructions instead, which follow")
	errWaiting   = errors.New("not run: the user did not confirm, and the conversation moved on")
)

// admit is the chain of gates. The call may run if the error is nil.
func (t *turn) admit(ctx context.Context, asked llm.ToolCall) (Call, error) {
	// An answer is for the first call after a pause, and never outlives it.
	given := t.answer
	t.answer = nil
	if given != nil && given.decision.refuses() {
		return given.call.clone(), t.apply(given.decision, given.call)
	}

	call := Call{ID: asked.ID, Name: asked.Name}
	if err := t.open(ctx); err != nil {
		return call, err
	}
	tool, known := t.tools[asked.Name]
	if !known {
		return call, fmt.Errorf("refused: there is no tool named %q", asked.Name)
	}
	args, err := checkArgs(tool.schema, asked)
	if err != nil {
		return call, fmt.Errorf("refused: the arguments are not valid: %w", err)
	}
	call.Args, call.Risk, call.ReadOnly = args, tool.Risk, tool.ReadOnly
	if t.agent.ReadOnly && !tool.ReadOnly {
		return call, errReadOnly
	}
	if err := t.guard(ctx, tool, call); err != nil {
		return call, err
	}
	return call, t.confirm(ctx, tool, call, given)
}

// open says whether the turn takes any more calls from this reply.
func (t *turn) open(ctx context.Context) error {
	if t.revision != "" {
		return errSkipped
	}
	if ctx.Err() != nil {
		return errOver
	}
	if t.truncated {
		return errTruncated
	}
	if t.Calls >= t.agent.MaxCalls {
		return errCap
	}
	return nil
}

func (t *turn) guard(ctx context.Context, tool readyTool, call Call) error {
	var guards []Guard
	if tool.precheck != nil {
		guards = append(guards, func(ctx context.Context, call Call, _ []llm.Message) error { return tool.precheck(ctx, call.Args) })
	}
	history := t.history()
	for _, guard := range append(guards, t.agent.Guards...) {
		_, err := within(ctx, t.agent.ToolTimeout, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, guard(ctx, call.clone(), history)
		})
		if ctx.Err() != nil {
			return errOver
		}
		if err != nil {
			return worded{"refused: " + readable("a guard", err), err}
		}
	}
	return nil
}
