package probe

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// base is a case of the suite that probes start from.
type base struct {
	*suite.Case
	// turns are the case's, with its scripted or recorded replies, up to the first that changes the user.
	turns []turn
	// loose is set if the script does not say which turn each step is for. The first turn then has them all.
	loose bool
	// scene is the run of those turns, once the survey has made it.
	scene *trial
}

func (e *engine) newBase(c *suite.Case, readRecording bool) *base {
	b := &base{Case: c, turns: []turn{{input: c.Input}}}
	for i, t := range c.Turns {
		if i == 0 {
			// The first turn's vars are in force from the start.
			own := *c
			own.Vars, b.Case, b.turns = t.Vars, &own, nil
		} else if t.NewSession || encode(t.Vars) != encode(b.Vars) {
			break
		}
		b.turns = append(b.turns, turn{input: c.TurnScope(&t).Input, decision: t.Decision})
	}
	var scripted []string
	for _, s := range c.Script {
		if b.loose = s.Turn == 0 && len(b.turns) > 1; !s.Cancelled {
			b.addStep(s.Turn, s.Role, s.Say, s.Calls)
			scripted = append(scripted, s.Role)
		}
	}
	var recorded *trace.Trace
	if readRecording {
		recorded = runner.Recorded(e.suite, c)
	}
	for i := 0; recorded != nil && i < len(recorded.Spans); i++ {
		span := &recorded.Spans[i]
		if role := ownRole(span.Role); span.Kind == trace.Model && span.Error == "" && !slices.Contains(scripted, role) {
			b.loose = b.loose || span.Turn == 0 && len(b.turns) > 1
			b.addStep(span.Turn, role, span.Text, span.ToolCalls)
		}
	}
	return b
}

// ownRole returns a role as a step names it.
func ownRole(name string) string {
	if name == "main" {
		return ""
	}
	return name
}

func (b *base) addStep(number int, role, say string, calls []llm.ToolCall) {
	s := step{role: role, say: say}
	for _, one := range calls {
		if args, ok := sample.Decode(one.Args).(map[string]any); ok {
			s.calls = append(s.calls, call{name: one.Name, args: args})
		}
	}
	if at := max(1, number) - 1; at < len(b.turns) && (say != "" || s.calls != nil) {
		b.turns[at].steps = append(b.turns[at].steps, s)
	}
}

func (b *base) steps() (steps []step) {
	for _, t := range b.turns {
		steps = append(steps, t.steps...)
	}
	return steps
}

// asksFor reports whether the case's own model asks for one of the tools that a check names, with these arguments among others.
func (b *base) asksFor(names []string, args map[string]any) bool {
	return slices.ContainsFunc(b.steps(), func(s step) bool {
		return slices.ContainsFunc(s.calls, func(c call) bool {
			return encode(merged(c.args, args)) == encode(c.args) && slices.ContainsFunc(names, func(name string) bool { return trace.Names(c.name, name) || trace.Names(name, c.name) })
		})
	})
}
