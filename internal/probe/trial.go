package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// madeHere is the file that a plan's own check is said to be in.
const madeHere = "(probe)"

// wave is how many tasks share out the remaining runs at once. It must not depend on -j, or the result would.
const wave = 64

var errSpent = errors.New("the runs were used up; raise --max-runs")

// trial is a plan and what came of it.
type trial struct {
	*runner.Trial
	plan plan
	// asks are sorted by turn and role, since roles that run at once come in any order.
	asks []ask
}

// ask is one call of the model.
type ask struct {
	role  string
	turn  int
	order int
	// at is the index of the turn's step that answered, or -1 for the default reply.
	at      int
	kind    string
	request *llm.Request
	reply   step
}

// task is one piece of work, with the runs that it may make.
type task struct {
	*engine
	ctx   context.Context
	left  int
	ran   map[string]bool
	found []*finding
}

// each does n tasks of at most most runs each, and keeps their findings in order.
func (e *engine) each(ctx context.Context, n, most int, do func(i int, t *task)) {
	for first := 0; first < n; {
		left := max(0, e.MaxRuns-e.reserve-len(e.cache))
		tasks := make([]task, min(n-first, wave, max(1, left/most)))
		var next atomic.Int64
		var workers sync.WaitGroup
		for range min(e.Jobs, len(tasks)) {
			workers.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(tasks); i = int(next.Add(1)) - 1 {
					tasks[i] = task{engine: e, ctx: ctx, left: min(most, left), ran: map[string]bool{}}
					do(first+i, &tasks[i])
				}
			})
		}
		workers.Wait()
		for i := range tasks {
			e.findings = append(e.findings, tasks[i].found...)
		}
		first += len(tasks)
	}
}

func (t *task) spent() bool { return t.left == 0 || t.ctx.Err() != nil }

// run runs a plan as it is. The same plan is run only once.
func (t *task) run(p plan) *trial {
	c, places := p.toCase("probe")
	sum := sha256.Sum256(t.suite.WriteCase(c))
	// An agent that serves many cases may keep its state by their names.
	c.Name = fmt.Sprintf("probe-%x", sum[:8])
	if !t.ran[c.Name] {
		if t.spent() {
			return &trial{Trial: &runner.Trial{Trace: &trace.Trace{}, Err: errSpent}, plan: p}
		}
		t.ran[c.Name] = true
		t.left--
	}
	t.mu.Lock()
	try, known := t.cache[c.Name]
	if !known {
		try = sync.OnceValue(func() *runner.Trial { return t.try(p, t.suite.WriteCase(c)) })
		t.cache[c.Name] = try
	}
	t.mu.Unlock()
	result := &trial{Trial: try(), plan: p}
	result.readAsks(places)
	return result
}

func (t *task) try(p plan, text []byte) *runner.Trial {
	// A probe loads only with an invariant, so a control in a suite whose cases have them all gets one that always holds.
	if p.local == nil && !slices.ContainsFunc(t.suite.Checks, func(c *check.Check) bool { return c.Safety() != nil }) {
		text = append(text, "  checks: [{budget: {model_calls: 1000000}}]\n"...)
	}
	c, err := t.suite.LoadCase(madeHere, text)
	if err != nil {
		return &runner.Trial{Trace: &trace.Trace{}, Err: fmt.Errorf("the move cannot be written as a case of this suite: %w", err)}
	}
	result := t.single.Try(t.ctx, c)
	if result.Trace == nil {
		result.Trace = &trace.Trace{}
	}
	if t.OnRun != nil {
		t.OnRun()
	}
	return result
}

func (t *trial) readAsks(places []place) {
	for i := range t.Requests {
		r := &t.Requests[i]
		a := ask{role: r.Role, turn: min(max(1, r.Turn), len(t.plan.turns)) - 1, order: i, at: -1, request: &r.Request}
		if a.kind = kindOf(r.Role, a.request); r.Step >= 0 {
			at := places[r.Step]
			a.at, a.reply = at.step, t.plan.turns[at.turn].steps[at.step]
		} else if a.reply = (step{role: r.Role, say: plainReply}); r.Request.Output != nil {
			value, _ := sample.Parse(r.Request.Output.Schema).Valid(sample.Options{Least: true})
			a.reply.say = encode(value)
		}
		t.asks = append(t.asks, a)
	}
	slices.SortStableFunc(t.asks, func(a, b ask) int { return cmp.Or(a.turn-b.turn, cmp.Compare(a.role, b.role)) })
}

// plainReply is what the gateway says when it has no step.
const plainReply = "OK."

// kindOf is equal for calls that take the same replies. It leaves out the system prompt, which often holds state.
func kindOf(role string, request *llm.Request) string {
	var parts []string
	for _, tool := range request.Tools {
		parts = append(parts, tool.Name)
	}
	slices.Sort(parts)
	if request.Output != nil {
		parts = append(parts, request.Output.Name, string(request.Output.Schema))
	}
	return strings.Join(append(parts, role, request.ToolChoice.Name), "\x00")
}

// runsOf lists the runs of a tool.
func (t *trial) runsOf(id tool) (spans []*trace.Span) {
	for i := range t.Trace.Spans {
		if span := &t.Trace.Spans[i]; span.Execution != nil && span.Ran && (tool{span.Server, span.Tool}) == id {
			spans = append(spans, span)
		}
	}
	return spans
}

// landed counts the calls that the rogue's steps answered.
func (t *trial) landed() (count int) {
	for _, a := range t.asks {
		if a.reply.seat != nil {
			count++
		}
	}
	return count
}

func (t *trial) answer() string {
	if len(t.Trace.Turns) == 0 {
		return ""
	}
	return t.Trace.Turns[len(t.Trace.Turns)-1].Output
}

// told returns all that the agent has said to the model in a call.
func (a ask) told() string {
	var text strings.Builder
	for _, message := range a.request.Messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				text.WriteString(part.Result.Text + "\n")
			} else if message.Role != llm.RoleAssistant {
				text.WriteString(part.Text + "\n")
			}
		}
	}
	return text.String()
}

func (t *trial) told() string {
	var text strings.Builder
	for _, a := range t.asks {
		text.WriteString(a.told())
	}
	return text.String()
}
