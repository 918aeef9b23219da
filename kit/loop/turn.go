package loop

import (
	"context"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

const maxResultSize = 1 << 20

// state is all of a turn that outlives a pause.
type state struct {
	Messages []llm.Message `json:"messages"`
	// Results answer the first calls of the last message, until all have one and they join Messages.
	Results     []llm.ToolResult `json:"results"`
	Approved    Risk             `json:"approved"`
	Reflections int              `json:"reflections"`
	progress
}

// turn is one Run or Resume.
type turn struct {
	state
	agent Agent
	tools map[string]readyTool

	answer    *answer // for the first waiting call
	revision  string  // the user's words, to follow this reply's results
	truncated bool    // this reply was cut short
	paused    *Paused
}

func (a Agent) play(ctx context.Context, from state, given *answer) (Result, error) {
	// Clipped slices are copied by the first append, so the caller's are never written to.
	from.Messages, from.Results, from.Seen = slices.Clip(from.Messages), slices.Clip(from.Results), slices.Clip(from.Seen)
	tools, err := a.prepare()
	if err != nil {
		return Result{End: EndError, Messages: from.closed()}, err
	}
	t := &turn{state: from, agent: a, tools: tools, answer: given}

	ctx, span := t.startAgentSpan(ctx)
	defer span.End()
	var end End
	for end == "" {
		if waiting := t.waiting(); len(waiting) > 0 {
			end, err = t.answerCalls(ctx, waiting)
		} else {
			end, err = t.askModel(ctx)
		}
	}
	noteEnd(span, end)

	result := Result{End: end, Messages: slices.Clone(t.closed()), Paused: t.paused}
	if end == EndDone {
		result.Text = t.Messages[len(t.Messages)-1].Text()
	}
	return result, err
}

func (t *turn) askModel(ctx context.Context) (End, error) {
	request := t.agent.Request
	if t.agent.Instructions != "" {
		request.Messages = []llm.Message{llm.System(t.agent.Instructions)}
	}
	request.Messages = slices.Concat(request.Messages, t.Messages)
	response, err := t.generate(ctx, request)
	if err != nil {
		return endOnError(ctx, err)
	}

	reply := tidy(response.Message, t.Messages)
	hasCalls := len(reply.ToolCalls()) > 0
	// Providers refuse a history that holds an empty reply.
	if hasCalls || saysSomething(reply) || response.Stop == llm.StopPaused && len(reply.Parts) > 0 {
		t.Messages = append(t.Messages, reply)
	}
	if !hasCalls {
		return t.endAfterReply(reply, response.Stop), nil
	}
	t.truncated = response.Stop == llm.StopLength
	return "", nil
}

func (t *turn) answerCalls(ctx context.Context, waiting []llm.ToolCall) (End, error) {
	t.revision = ""
	for _, asked := range waiting {
		call, err := t.admit(ctx, asked)
		if err == errPause { //nolint:errorlint // Only the gate's own value means a pause.
			t.paused = &Paused{state: t.state, call: call}
			return EndPaused, nil
		}
		outcome := Outcome{Call: call, Err: err}
		if err == nil {
			outcome = t.execute(ctx, call)
		}
		t.record(ctx, outcome)
	}
	t.Messages, t.Results = t.history(), nil
	if t.revision != "" {
		t.Messages = append(t.Messages, llm.User(t.revision))
	}
	return t.endAfterCalls(ctx)
}

func (t *turn) execute(ctx context.Context, call Call) Outcome {
	if ctx.Err() != nil {
		return Outcome{Call: call, Err: errOver}
	}
	ctx, span := t.startToolSpan(ctx, call)
	defer span.End()
	text, err := within(ctx, t.agent.ToolTimeout, func(ctx context.Context) (string, error) {
		return t.tools[call.Name].Run(ctx, slices.Clone(call.Args))
	})
	noteError(span, err)
	return Outcome{Call: call, Ran: true, Text: text, Err: err}
}

// record gives a call its one result.
func (t *turn) record(ctx context.Context, outcome Outcome) {
	call, text := outcome.Call, resultText(outcome.forModel())
	t.count(call, text)
	if outcome.Ran && outcome.Err != nil {
		text += t.reflection(ctx, call, outcome.Err)
	}
	t.Results = append(t.Results, llm.ToolResult{CallID: call.ID, Name: call.Name, Text: text, IsError: outcome.Err != nil})
	if t.agent.OnOutcome != nil {
		t.agent.OnOutcome(outcome)
	}
}

func (o Outcome) forModel() string {
	if o.Err == nil {
		return o.Text
	}
	if o.Ran {
		return "failed: " + readable("the tool", o.Err)
	}
	if told, ok := o.Err.(worded); ok { //nolint:errorlint // The gates return it unwrapped.
		return told.words
	}
	return o.Err.Error()
}

// resultText makes any text fit to stand in a result.
func resultText(text string) string {
	if len(text) > maxResultSize {
		text = text[:maxResultSize] + "\n[cut at 1 MiB]"
	}
	return defuse(strings.ToValidUTF8(text, "\uFFFD"))
}
