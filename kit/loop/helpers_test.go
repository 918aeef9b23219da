package loop_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// rig is an agent with a scripted model, which notes what ran and what was asked about.
// Its tools take a number n, and a note is a name with that number, such as low1.
type rig struct {
	loop.Agent
	t     *testing.T
	model *llm.Scripted

	mu         sync.Mutex
	ran, asked []string
	outcomes   []loop.Outcome
}

type numbered struct {
	N int `json:"n"`
}

var errBroken = errors.New("out of order")

func newRig(t *testing.T, replies ...llm.Response) *rig {
	r := &rig{t: t, model: llm.NewScripted(replies...)}
	r.Agent = loop.Agent{Model: r.model, ConfirmAt: loop.Medium}
	r.OnOutcome = func(outcome loop.Outcome) { r.outcomes = append(r.outcomes, outcome) }
	for _, tool := range []loop.Tool{
		{Name: "low", Risk: loop.Low, ReadOnly: true},
		{Name: "medium", Risk: loop.Medium},
		{Name: "high", Risk: loop.High},
		{Name: "undeclared"},
	} {
		r.add(tool, func(context.Context) (string, error) { return "ok", nil })
	}
	r.add(loop.Tool{Name: "fail", Risk: loop.Low}, func(context.Context) (string, error) { return "", errBroken })
	r.add(loop.Tool{Name: "panic", Risk: loop.Low}, func(context.Context) (string, error) { panic("secret") })
	return r
}

func (r *rig) add(tool loop.Tool, run func(context.Context) (string, error)) {
	r.Tools = append(r.Tools, loop.Func(tool, func(ctx context.Context, args numbered) (string, error) {
		r.note(&r.ran, fmt.Sprint(tool.Name, args.N))
		return run(ctx)
	}))
}

func (r *rig) note(list *[]string, entry string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, entry)
}

// decide makes the confirmer give these decisions in order.
func (r *rig) decide(decisions ...loop.Decision) {
	r.Confirm = func(_ context.Context, call loop.Call) (loop.Decision, error) {
		var args numbered
		err := json.Unmarshal(call.Args, &args)
		r.note(&r.asked, fmt.Sprint(call.Name, args.N))
		next := decisions[0]
		decisions = decisions[1:]
		return next, err
	}
}

var hello = []llm.Message{llm.User("hello")}

func (r *rig) run(want loop.End) loop.Result {
	r.t.Helper()
	return r.ended(want)(r.Run(r.t.Context(), hello))
}

// ended returns a check of what Run or Resume returned.
func (r *rig) ended(want loop.End) func(loop.Result, error) loop.Result {
	return func(result loop.Result, err error) loop.Result {
		r.t.Helper()
		if result.End != want || (err != nil) != (want == loop.EndError || want == loop.EndCanceled) {
			r.t.Fatalf("ended as %q with %v, want %q", result.End, err, want)
		}
		if err := validHistory(result.Messages); err != nil {
			r.t.Fatal(err)
		}
		return result
	}
}

// want checks the calls that ran and those that were asked about, each a list with spaces.
func (r *rig) want(ran, asked string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.ran, " "); got != ran {
		r.t.Errorf("ran %q, want %q", got, ran)
	}
	if got := strings.Join(r.asked, " "); got != asked {
		r.t.Errorf("asked about %q, want %q", got, asked)
	}
}

// calls is one reply that asks for the tools, with n counting from first.
func calls(first int, names ...string) llm.Response {
	var replies []llm.Response
	for i, name := range names {
		replies = append(replies, llm.Call(name, numbered{first + i}))
	}
	return llm.Together(replies...)
}

func results(messages []llm.Message) []llm.ToolResult {
	var all []llm.ToolResult
	for _, message := range messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				all = append(all, *part.Result)
			}
		}
	}
	return all
}

// wantResults checks how each result starts, and that only "ok" is not an error.
func wantResults(t *testing.T, messages []llm.Message, starts ...string) {
	t.Helper()
	got := results(messages)
	if !slices.EqualFunc(got, starts, func(result llm.ToolResult, start string) bool {
		return strings.HasPrefix(result.Text, start) && result.IsError == (start != "ok")
	}) {
		t.Errorf("the results are %+v, want ones that start %q", got, starts)
	}
}

// validHistory holds messages to the strictest provider's rules.
func validHistory(messages []llm.Message) error {
	ids := map[string]bool{"": true}
	var open []llm.ToolCall
	for i, message := range messages {
		if len(message.Parts) == 0 || message.Role != llm.RoleTool && len(open) > 0 {
			return fmt.Errorf("message %d is empty, or comes before the results of %v", i, open)
		}
		for _, part := range message.Parts {
			switch call := part.Call; {
			case (part.Kind == llm.PartToolResult) != (message.Role == llm.RoleTool):
				return fmt.Errorf("message %d of the role %s holds a %s", i, message.Role, part.Kind)
			case part.Kind == llm.PartToolCall:
				if call == nil || ids[call.ID] || call.Name == "" || !json.Valid(call.Args) || call.Args[0] != '{' {
					return fmt.Errorf("message %d has the bad call %+v", i, call)
				}
				ids[call.ID], open = true, append(open, *call)
			case part.Kind == llm.PartToolResult:
				if len(open) == 0 || open[0].ID != part.Result.CallID || open[0].Name != part.Result.Name {
					return fmt.Errorf("message %d has the stray result %+v", i, part.Result)
				}
				open = open[1:]
			}
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("no result for %v", open)
	}
	return nil
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want one with %q", err, part)
	}
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var done = llm.Say("done")
