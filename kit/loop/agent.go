package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	defaultMaxCalls       = 25
	defaultMaxReflections = 2
	defaultToolTimeout    = 2 * time.Minute
)

// Agent is a model, its tools and their gates. Only Model is required. An Agent holds no state:
// share it between goroutines, and copy it to change a field for one request.
type Agent struct {
	Model llm.Client
	// Instructions open each request as a system message. They are not part of the history.
	Instructions string
	// Request holds the settings of each call to the model, such as MaxTokens. Set its OnDelta
	// to stream the replies. Its Messages and Tools must be empty.
	Request llm.Request
	Tools   []Tool

	// ReadOnly blocks every tool that is not ReadOnly.
	ReadOnly bool
	Guards   []Guard
	// ConfirmAt is the least risk that needs confirmation. Zero means Low: every tool does.
	ConfirmAt Risk
	// Confirm asks a person about a call. If it is nil, fails or panics, the call is denied.
	Confirm func(ctx context.Context, call Call) (Decision, error)

	// MaxCalls caps the calls that the model asks for in a turn, blocked ones included. Zero means 25.
	MaxCalls int
	// ToolTimeout bounds each run of a tool, a guard or Diagnose. Zero means two minutes. One that
	// ignores its context is left running, and the loop goes on without it.
	ToolTimeout time.Duration

	// MaxReflections caps the diagnoses in a turn. Zero means 2, and a negative number none.
	MaxReflections int
	// Diagnose explains a tool's failure to the model, and may itself ask one. If it is nil, fails
	// or returns nothing, the diagnosis is fixed advice for that kind of failure.
	Diagnose func(ctx context.Context, call Call, failure error) (string, error)

	// OnOutcome is told what became of each call, in order, on the goroutine that called Run.
	OnOutcome func(Outcome)

	// Name and Provider, such as "openai", label the spans. So does Request.Model.
	Name, Provider string
	// TracerProvider receives the spans. Nil means the global one.
	TracerProvider trace.TracerProvider
}

// Outcome is what became of one call.
type Outcome struct {
	// Call has no Args and no Risk if it was stopped before they were checked.
	Call Call
	// Ran says that the tool was started. If Err is set too, it may have had some of its effect.
	Ran bool
	// Text is what the tool returned.
	Text string
	// Err is why the call was blocked, or how it failed. It wraps the error of the tool, guard or
	// confirmer, and holds the value and stack of a panic, which the model is not shown.
	Err error
}

// Result is a turn that has ended or paused.
type Result struct {
	End End
	// Text is the model's answer. It is empty unless End is EndDone.
	Text string
	// Messages is the history with this turn added, ready for the user's next message however the
	// turn ended. In that of a paused turn, the calls that wait are marked as not run.
	Messages []llm.Message
	// Paused is set if End is EndPaused.
	Paused *Paused
}

// Run takes one turn. The history, which it does not change, usually ends with the user's message.
//
// A limit is not an error, so look at Result.End. The error is set only for EndCanceled and
// EndError, and even then Result.Messages holds what was done.
func (a Agent) Run(ctx context.Context, history []llm.Message) (Result, error) {
	if err := checkHistory(history); err != nil {
		return Result{End: EndError, Messages: history}, err
	}
	return a.play(ctx, state{Messages: history}, nil)
}

// Resume goes on with a paused turn, with its counters and approvals as they were. The decision is
// for paused.Call() alone. An approved call passes all the gates again, under this agent and this
// context; if its tool's risk has changed meanwhile, Confirm is asked again.
//
// Resume cannot tell whether it has seen this value before: see [Paused].
func (a Agent) Resume(ctx context.Context, paused *Paused, decision Decision) (Result, error) {
	if paused == nil || len(paused.state.waiting()) == 0 {
		return Result{End: EndError}, errors.New("there is no paused turn to resume; pass the Paused of a Result, or one read from its JSON")
	}
	return a.play(ctx, paused.state, &answer{call: paused.call, decision: decision})
}

// prepare fills in the defaults, and returns the tools by name.
func (a *Agent) prepare() (map[string]readyTool, error) {
	switch {
	case a.Model == nil:
		return nil, errors.New("the agent has no Model")
	case len(a.Request.Messages) > 0 || len(a.Request.Tools) > 0:
		return nil, errors.New("the agent's Request has Messages or Tools; use the agent's Instructions and Tools")
	case a.MaxCalls < 0 || a.ToolTimeout < 0:
		return nil, errors.New("the agent's MaxCalls or ToolTimeout is negative; leave it zero for the default")
	case !a.ConfirmAt.valid():
		return nil, fmt.Errorf("the agent's ConfirmAt is %v; use Low, Medium or High", a.ConfirmAt)
	}
	a.Model = llm.Metered(a.Model)
	a.MaxCalls = cmp.Or(a.MaxCalls, defaultMaxCalls)
	a.MaxReflections = cmp.Or(a.MaxReflections, defaultMaxReflections)
	a.ToolTimeout = cmp.Or(a.ToolTimeout, defaultToolTimeout)
	a.Request.Tools = nil // An empty slice may still share its array with other copies of the agent.

	tools := make(map[string]readyTool, len(a.Tools))
	for _, tool := range a.Tools {
		if _, taken := tools[tool.Name]; taken {
			return nil, fmt.Errorf("two tools are named %q; change the Name of one", tool.Name)
		}
		ready, err := tool.ready()
		if err != nil {
			return nil, fmt.Errorf("the tool %q: %w", tool.Name, err)
		}
		tools[tool.Name] = ready
		a.Request.Tools = append(a.Request.Tools, llm.Tool{Name: ready.Name, Description: ready.Description, Schema: ready.Schema})
	}
	return tools, nil
}
