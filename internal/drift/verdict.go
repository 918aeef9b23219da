package drift

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// rejudge runs the case's checks with the new words in the place of the old, and with live judges.
func (r *Recording) rejudge(ctx context.Context, reworded []Change) (change Change, calls int, note string) {
	x := r.Exhibit
	output, seen, placed := reword(x.Output, x.Trace, reworded)
	if !placed && reworded != nil {
		note = "the agent's answer does not hold the model's words as they stand, so the checks did not see the new ones"
	}
	live := r.Live.Models()
	counted := check.Models{
		Ask: func(ctx context.Context, model string, request llm.Request) (*llm.Response, error) {
			calls++
			return live.Ask(ctx, model, request)
		},
		Embed: func(ctx context.Context, model string, texts []string) ([][]float32, error) {
			calls++
			return live.Embed(ctx, model, texts)
		},
	}
	turns := 0
	if seen != nil {
		turns = len(seen.Turns)
	}
	change.Kind = Same
	for turn := range turns + 1 {
		for _, one := range x.Checks(turn) {
			before := one.Run(ctx, x.Subject(turn, x.Output, x.Trace))
			if before.Status == check.Errored {
				continue
			}
			subject := x.Subject(turn, output, seen)
			subject.Models = counted
			switch after := one.Run(ctx, subject); after.Status {
			case before.Status:
			case check.Errored:
				change = Change{Kind: Errored, Live: describe(one, after)}
			default:
				return Change{Kind: Verdict, Recorded: describe(one, before), Live: describe(one, after)}, calls, note
			}
		}
	}
	return change, calls, note
}

func describe(c *check.Check, result check.Result) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s %s: %s", c.Pos(), c.Name(), result.Status, result.Message), ": ")
}

// reword returns a copy of a case's ending with the new words, and whether any answer held the old ones.
func reword(output string, t *trace.Trace, changes []Change) (_ string, _ *trace.Trace, placed bool) {
	swap := func(text string) string {
		// The last reply is the likeliest to be the answer.
		for _, change := range slices.Backward(changes) {
			if old := strings.TrimSpace(change.Recorded); old != "" && strings.Contains(text, old) || old == strings.TrimSpace(text) {
				placed = true
				return strings.Replace(text, cmp.Or(old, text), strings.TrimSpace(change.Live), 1)
			}
		}
		return text
	}
	if output = swap(output); t == nil {
		return output, nil, placed
	}
	t = new(*t)
	t.Turns, t.Spans = slices.Clone(t.Turns), slices.Clone(t.Spans)
	for i := range t.Turns {
		t.Turns[i].Output = swap(t.Turns[i].Output)
	}
	for _, change := range changes {
		if i := slices.IndexFunc(t.Spans, func(s trace.Span) bool { return s.Kind == trace.Model && s.Text == change.Recorded }); i >= 0 {
			t.Spans[i].Text = change.Live
		}
	}
	return output, t, placed
}
