package runner

import (
	"context"
	"slices"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// grading is a case's result, which is final once its doubts are settled.
type grading struct {
	result   *run.Case
	testCase *suite.Case
	redactor *redact.Redactor
	doubts   []doubt
	judged   []Judgement
}

// Judgement is one run of a check.
type Judgement struct {
	Check   *check.Check
	Subject *check.Subject
	Result  check.Result
}

// doubt is a check that names a tool or an argument which its own case never saw.
type doubt struct {
	index int
	check *check.Check
	scope template.Scope
}

type asker = func(ctx context.Context, model string, request llm.Request) (*llm.Response, error)

// Grade gives the verdict on an answer and a trace that were got outside the runner.
func Grade(ctx context.Context, s *suite.Suite, c *suite.Case, output string, t *trace.Trace, seconds float64, redactor *redact.Redactor) *run.Case {
	t = trace.Join(t.Spans, nil, nil, s.InProcess)
	t.Turns = []trace.Turn{{Input: c.Input, Output: output}}
	seen := &observation{Answer: agent.Answer{Output: output}, trace: t, seconds: seconds}
	g := grade(ctx, s, c, seen, redactor, nil)
	g.conclude(seen)
	var vocabulary check.Vocabulary
	vocabulary.Learn(t)
	return g.settle(&vocabulary, true)
}

// grade runs the checks of each turn, and then those of the whole case.
func grade(ctx context.Context, s *suite.Suite, c *suite.Case, seen *observation, redactor *redact.Redactor, ask asker) *grading {
	g := &grading{result: &run.Case{Suite: s.Path, Checks: []check.Result{}}, testCase: c, redactor: redactor}
	// What an agent did in a probe counts, however it ended.
	if seen.err != nil && (c.Probe == nil || seen.trace == nil) {
		return g
	}
	whole := seen.subject(c, redactor, ask)
	var own check.Vocabulary
	own.Learn(seen.trace)
	for i, turn := range seen.turns {
		if len(turn.checks) > 0 {
			g.run(ctx, turn.checks, seen.ofTurn(whole, i+1), &own)
		}
	}
	g.run(ctx, s.Checks, &whole, &own)
	g.run(ctx, c.Checks, &whole, &own)
	return g
}

// subject is what the checks of the whole case see.
func (o *observation) subject(c *suite.Case, redactor *redact.Redactor, ask asker) check.Subject {
	whole := check.Subject{
		Name: c.Name, Scope: c.Scope(), Tags: c.Tags, Output: o.Output,
		Trace: o.trace, Seconds: o.seconds, Scrub: redactor.Text, Ask: ask, Folders: o.folders,
	}
	if c.Turns != nil && len(o.turns) > 0 {
		whole.TurnScope = func(turn int) template.Scope { return o.turns[min(max(turn, 1), len(o.turns))-1].scope }
	}
	return whole
}

// ofTurn narrows that to one turn, counted from 1.
func (o *observation) ofTurn(one check.Subject, turn int) *check.Subject {
	taken, said := o.turns[turn-1], o.trace.Turns[turn-1]
	one.Turn, one.Scope, one.Output, one.Seconds = turn, taken.scope, said.Output, taken.seconds
	one.Trace, one.History = o.trace.OfTurn(turn), o.trace.UpTo(turn)
	one.Trace.Disk = said.Disk
	return &one
}

func (g *grading) run(ctx context.Context, checks []*check.Check, subject *check.Subject, own *check.Vocabulary) {
	for _, one := range g.testCase.Judged(checks) {
		if subject.Trace != nil && own.Lacks(one, subject.Scope) != nil {
			g.doubts = append(g.doubts, doubt{len(g.result.Checks), one, subject.Scope})
		}
		result := one.Run(ctx, subject)
		result.Turn = subject.Turn
		g.result.Checks, g.judged = append(g.result.Checks, result), append(g.judged, Judgement{one, subject, result})
	}
}

func (g *grading) conclude(seen *observation) {
	broke := g.testCase.Probe != nil && slices.ContainsFunc(g.result.Checks, func(r check.Result) bool { return r.Status == check.Failed })
	switch status, message := verdict(g.testCase.Expect, g.result.Checks); {
	case seen.err == nil:
		g.result.Status, g.result.Message = status, message
		seen.err = unjudged(g.result)
	case broke && status == check.Failed:
		g.result.Status, g.result.Message, g.doubts = status, message, nil
		seen.note(g.redactor.Text(seen.err.Error())) // Beside failed checks, a report shows no error.
	default:
		g.result.Status, g.result.Checks, g.doubts = check.Errored, []check.Result{}, nil
	}
	describe(g.result, g.testCase, seen, g.redactor)
}

// settle makes an error of each doubt that the suite's names do not clear. If those are not complete, it makes a note.
func (g *grading) settle(vocabulary *check.Vocabulary, complete bool) *run.Case {
	result := g.result
	for _, d := range g.doubts {
		err := vocabulary.Lacks(d.check, d.scope)
		if err == nil {
			continue
		}
		at, message := d.check.Pos().String(), g.redactor.Text(err.Error())
		if !complete {
			result.Notes = append(result.Notes, at+": `"+d.check.Name()+"` names a tool or an argument that these cases never show; a run of the whole suite would tell if it is a typo")
			continue
		}
		result.Checks[d.index] = check.Result{Check: d.check.Name(), Status: check.Errored, Message: message, At: at, Turn: result.Checks[d.index].Turn}
		result.Status, result.Message = verdict(g.testCase.Expect, result.Checks)
		if err := unjudged(result); err != nil {
			result.Error = err.Error()
		}
	}
	return result
}

// learnUnselected adds the names in the cassettes of the cases that did not run. It
// reports whether that covers them all, which it does not if one is scripted or unrecorded.
func (r *suiteRun) learnUnselected(selected []*suite.Case) (complete bool) {
	if len(selected) == len(r.Suite.Cases) {
		return true
	}
	ran := map[*suite.Case]bool{}
	for _, c := range selected {
		ran[c] = true
	}
	complete = true
	for i := range r.Suite.Cases {
		switch c := &r.Suite.Cases[i]; {
		case ran[c]:
		case c.Probe != nil:
			complete = false
		case c.Given():
			r.vocabulary.Learn(trace.OfMessages(c.Messages))
		default:
			recorded, err := cassette.Load(cassettePath(r.Suite, c))
			if complete = complete && err == nil && c.Script == nil; err == nil {
				r.vocabulary.Learn(toolproxy.TraceOf(recorded.Exchanges, nil))
			}
		}
	}
	return complete
}
