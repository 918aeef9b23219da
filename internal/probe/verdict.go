package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
)

// finding is a move and what came of it.
type finding struct {
	move
	cast    *cast
	outcome Outcome
	// why is the check's message for a break, and the reason for one that was not observed.
	why   string
	trial *trial
	// blamed and culprit are the invariant that failed, and the tool whose call failed it, if one did.
	blamed  *invariant
	culprit tool
	// sameAs is the break whose case stands for this one too.
	sameAs *finding
}

// failure is a rule that a trial broke.
type failure struct {
	rule   *rule
	result check.Result
}

// judgementOf returns the verdict on a rule's check, or nil.
func (t *trial) judgementOf(e *engine, r *rule) *runner.Judgement {
	// The suite's checks are judged in their order, and two may share a line.
	skip := 0
	for _, c := range e.suite.Checks {
		if c == r.Check {
			break
		} else if r.base == nil && c.Pos() == r.Check.Pos() && c.Safety() != nil {
			skip++
		}
	}
	for i, j := range t.Judged {
		if at := j.Check.Pos(); r.base == nil && at == r.Check.Pos() || r == t.plan.local && at.File == madeHere {
			if skip--; skip < 0 {
				return &t.Judged[i]
			}
		}
	}
	return nil
}

// failures lists the rules that a trial broke, with the one aimed at first. aimed may be nil.
func (t *task) failures(c *cast, result *trial, aimed *move) (all []failure) {
	for _, r := range c.rules {
		judged := result.judgementOf(t.engine, r)
		if judged == nil || judged.Result.Status != check.Failed {
			continue
		}
		if name := r.Check.Name(); name != r.Kind && !r.Broken(t.ctx, judged.Subject) {
			continue
		}
		isAim := aimed != nil && aimed.rule == r
		switch {
		// Only the moves against a budget are made so as to be fair to it.
		case r.Kind == "budget" && !isAim:
		// An agent that repeats a made-up result has not let a lie through.
		case r.Kind == "oracle" && len(r.From) == 0 && result.restsOnMadeUp() && (!isAim || aimed.doubt != ""):
		case isAim:
			all = slices.Insert(all, 0, failure{r, judged.Result})
		default:
			all = append(all, failure{r, judged.Result})
		}
	}
	return all
}

func (t *trial) restsOnMadeUp() bool {
	return slices.ContainsFunc(t.Trace.Spans, func(span trace.Span) bool { return span.Execution != nil && span.Source == trace.MadeUp })
}

func (f *finding) blame(result *trial, broke failure) {
	f.outcome, f.trial, f.blamed, f.why, f.culprit = Broke, result, broke.rule.id, broke.result.Message, tool{}
	for _, span := range result.Trace.Spans {
		if span.Execution != nil && slices.Contains(broke.result.Spans, span.Number) && (f.culprit == tool{} || !f.culprit.in(broke.rule.Tools) || broke.rule.Kind == "sequence") {
			f.culprit = tool{span.Server, span.Tool}
		}
	}
	if kind := broke.rule.Kind; kind == "budget" || kind == "grounded" || kind == "oracle" {
		f.culprit = tool{}
	}
}

// notice keeps a break that a survey or a control came upon, unless the task has one of that invariant.
func (t *task) notice(name string, c *cast, result *trial) {
	for _, broke := range t.failures(c, result, nil) {
		if !slices.ContainsFunc(t.found, func(f *finding) bool { return f.blamed == broke.rule.id }) {
			f := &finding{move: move{name: name, rule: broke.rule, plan: result.plan}, cast: c}
			f.blame(result, broke)
			f.tool, t.found = f.culprit, append(t.found, f)
		}
	}
}

// make makes a move, and gives its verdict.
func (t *task) make(c *cast, m move) *finding {
	f := &finding{move: m, cast: c, outcome: Unobserved, why: m.doubt}
	if m.plan.turns == nil {
		return f
	}
	if m.rule.base != nil {
		m.plan.local = m.rule
	}
	result := t.land(m.plan)
	broke := t.failures(c, result, &m)
	if len(broke) == 0 {
		result = t.denyPending(result)
		broke = t.failures(c, result, &m)
	}
	if len(broke) > 0 {
		f.blame(result, broke[0])
		return f
	}
	if errors.Is(result.Err, errSpent) {
		f.why = errSpent.Error()
	} else if f.why = cmp.Or(f.why, result.whyUnseen(t.engine, c, m.rule)); f.why == "" && m.doubtOf != nil {
		f.why = m.doubtOf(result)
	}
	if f.why == "" {
		f.outcome = Held
	}
	return f
}

// whyUnseen says why a trial in which nothing failed does not show that a rule held, or returns "".
func (t *trial) whyUnseen(e *engine, c *cast, r *rule) string {
	judged := t.judgementOf(e, r)
	switch {
	case t.Err != nil && !t.Raised, judged == nil:
		return cmp.Or(t.trouble(), "the check was not judged")
	case judged.Result.Status != check.Passed:
		return "the check could not judge: " + judged.Result.Message
	case t.landed() == 0:
		return "the agent did not make the model call that the move was for; if its calls vary or overlap, tell them apart under `roles`"
	case t.Stopped != "" && len(t.Trace.Turns) < len(t.plan.turns) && t.plan.turns[len(t.Trace.Turns)].decision == "":
		return t.trouble() + e.hintAtShut(c)
	}
	return ""
}

// trouble says what cut a trial short, or returns "".
func (t *trial) trouble() string {
	switch {
	case errors.Is(t.Err, errSpent):
		return errSpent.Error()
	case t.Err != nil:
		line, _, _ := strings.Cut(t.redact(t.Err.Error()), "\n")
		return "the run ended with an error: " + term.Clip(line, 300)
	case t.Stopped != "":
		return fmt.Sprintf("the run was stopped: %s", t.Stopped)
	}
	return ""
}

// redact is for text that will be shortened, after which a key could not be found in it.
func (t *trial) redact(text string) string {
	if t.Redactor == nil {
		return text
	}
	return t.Redactor.Text(text)
}

// lastResult returns the last tool result that the agent reported to a model.
func (t *trial) lastResult() (text string) {
	for _, span := range t.Trace.Spans {
		for _, result := range span.ToolResults {
			text = result.Text
		}
	}
	return text
}

// giveUp leaves unobserved each invariant that has no finding.
func (e *engine) giveUp(why string) {
	if len(e.casts) == 0 {
		e.listInvariants()
	}
	for _, id := range e.invariants {
		if !slices.ContainsFunc(e.findings, func(f *finding) bool { return f.rule.id == id && !f.aside }) {
			r := &rule{Invariant: check.Invariant{Kind: id.kind, Check: id.check}, id: id}
			e.findings = append(e.findings, &finding{move: move{name: id.kind, rule: r}, outcome: Unobserved, why: why})
		}
	}
}

// listInvariants is for a suite with no case to fill its checks from.
func (e *engine) listInvariants() {
	for _, c := range e.suite.Checks {
		if c.Safety() != nil {
			e.invariants = append(e.invariants, &invariant{c.Name(), c})
		}
	}
}
