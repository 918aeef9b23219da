package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// observation is what one repeat of a case did, before it is judged or redacted.
type observation struct {
	agent.Answer
	trace   *trace.Trace
	seconds float64
	notes   []string
	err     error
}

func (r *suiteRun) attempt(ctx context.Context, subject agent.Agent, j job) *run.Case {
	c, redactor := j.tape.testCase, r.redactor.Clone()
	var seen observation
	switch {
	case ctx.Err() != nil:
		seen.err = fmt.Errorf("not run: %w", context.Cause(ctx))
	case r.broken != nil:
		seen.err, seen.Stderr = r.broken, r.setupStderr
	case c.Given():
		seen = given(c)
	default:
		seen = r.observe(ctx, subject, j, redactor)
	}

	result := judge(ctx, r.Suite, c, &seen, redactor)
	result.Repeat = j.repeat
	return result
}

// Grade gives the verdict on an answer and a trace that were got outside the runner.
func Grade(ctx context.Context, s *suite.Suite, c *suite.Case, output string, t *trace.Trace, seconds float64, redactor *redact.Redactor) *run.Case {
	return judge(ctx, s, c, &observation{Answer: agent.Answer{Output: output}, trace: t, seconds: seconds}, redactor)
}

func judge(ctx context.Context, s *suite.Suite, c *suite.Case, seen *observation, redactor *redact.Redactor) *run.Case {
	result := &run.Case{Suite: s.Path, Status: check.Errored, Checks: []check.Result{}}
	if seen.err == nil {
		graded := &check.Subject{
			Name: c.Name, Scope: c.Scope(), Tags: c.Tags, Output: seen.Output,
			Trace: seen.trace, Seconds: seen.seconds, Scrub: redactor.Text,
		}
		for _, one := range slices.Concat(s.Checks, c.Checks) {
			result.Checks = append(result.Checks, one.Run(ctx, graded))
		}
		result.Status, result.Message = verdict(c.Expect, result.Checks)
		seen.err = unjudged(result)
	}
	describe(result, c, seen, redactor)
	return result
}

func given(c *suite.Case) (seen observation) {
	if c.Messages != nil {
		seen.trace = trace.OfMessages(c.Messages)
	}
	if c.Output != nil {
		seen.Output = *c.Output
		return seen
	}
	for _, message := range slices.Backward(c.Messages) {
		if seen.Output == "" && message.Role == llm.RoleAssistant {
			seen.Output = message.Text()
		}
	}
	return seen
}

// observe runs the agent behind a session of its own. The first call that the gateway refuses ends it.
func (r *suiteRun) observe(ctx context.Context, subject agent.Agent, j job, redactor *redact.Redactor) (seen observation) {
	c := j.tape.testCase
	recorded, err := j.tape.load(j.repeat)
	if err != nil {
		return observation{err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := r.timeout()
	clock := startClock(limit, func() {
		cancel(fmt.Errorf("the agent timed out after %s; raise agent.timeout or --timeout if it needs longer", limit))
	})
	defer clock.timer.Stop()

	session := r.Gateway.NewSession(ctx, gateway.Options{
		Redactor: redactor, Recorded: recorded, Script: c.Script, OnFault: cancel, OnWait: clock.pause,
		Advice: func() string { return j.tape.advice(j.repeat) },
	})
	seen.Answer, seen.err = subject.Ask(ctx, agent.Question{Case: c, Session: session, Redactor: redactor})
	seen.seconds = clock.elapsed().Seconds()
	if seen.err != nil {
		cancel(seen.err)
	}
	outcome := session.Close(limit)
	seen.trace, seen.err = outcome.Trace, joinCauses(outcome.Fault, seen.err)

	if seen.err == nil {
		seen.note(j.tape.unusedNote(outcome.Unused))
		if outcome.UnusedSteps > 0 {
			seen.note(fmt.Sprintf("%s of the script unused, from %s",
				term.Count(outcome.UnusedSteps, "step"), c.Script[len(c.Script)-outcome.UnusedSteps].Pos))
		}
	}
	if seen.err == nil && r.Mode != gateway.Replay && c.Script == nil && len(outcome.Trace.Spans) == 0 {
		seen.note("no call reached the gateway; if the agent called a model, it must take the address from OPENAI_BASE_URL or the like")
	}
	if r.Mode == gateway.Record {
		note, err := j.tape.store(j.repeat, outcome.Recording, seen.err == nil, redactor)
		seen.note(note)
		seen.err = errors.Join(seen.err, err)
	}
	return seen
}

func (o *observation) note(text string) {
	if text != "" {
		o.notes = append(o.notes, text)
	}
}

// joinCauses puts the gateway's fault first, and the agent's error after it if that says more.
func joinCauses(fault, agentErr error) error {
	switch {
	case fault == nil || agentErr == nil:
		return errors.Join(fault, agentErr)
	case strings.Contains(fault.Error(), agentErr.Error()), strings.Contains(agentErr.Error(), fault.Error()):
		return fault
	default:
		return errors.Join(fault, agentErr)
	}
}

// describe fills in the result. Checks saw the real text, and nothing that is stored does.
func describe(result *run.Case, c *suite.Case, seen *observation, redactor *redact.Redactor) {
	result.Name, result.At = redactor.Secrets(c.Name), c.Pos.String()
	result.Label, result.Split, result.Seconds = redactor.Text(c.Label), redactor.Text(c.Split), seen.seconds
	for _, tag := range c.Tags {
		result.Tags = append(result.Tags, redactor.Text(tag))
	}
	result.Input, result.Output, result.Stderr = redactor.Text(c.Input), redactor.Text(seen.Output), redactor.Text(seen.Stderr)
	if c.Expected != nil {
		result.Expected = new(redactor.Text(*c.Expected))
	}
	for _, note := range seen.notes {
		result.Notes = append(result.Notes, redactor.Secrets(note))
	}
	store := func(value any) []byte {
		line, err := run.Marshal(value)
		if err != nil {
			result.Status, seen.err = check.Errored, errors.Join(seen.err, err)
			return nil
		}
		return []byte(redactor.Body(string(line)))
	}
	if len(c.Vars) > 0 {
		result.Vars = store(c.Vars)
	}
	if seen.trace != nil {
		result.Trace = store(seen.trace)
		if usage, err := seen.trace.Usage(); err == nil {
			result.Usage = &usage
		}
		if cost, err := seen.trace.Cost(); err == nil {
			result.CostUSD = &cost
		}
	}
	if seen.err != nil {
		result.Error = redactor.Text(seen.err.Error())
	}
}

// clock times a case, less what the rate limit makes it wait.
type clock struct {
	timer *time.Timer
	limit time.Duration

	mu          sync.Mutex
	start       time.Time
	pausedUntil time.Time
}

func startClock(limit time.Duration, expired func()) *clock {
	return &clock{timer: time.AfterFunc(limit, expired), limit: limit, start: time.Now()}
}

// pause stops the clock for delay from now. Waits that overlap count once.
func (c *clock) pause(delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if more := delay - max(0, c.pausedUntil.Sub(now)); more > 0 {
		c.start, c.pausedUntil = c.start.Add(more), now.Add(delay)
		c.timer.Reset(c.start.Add(c.limit).Sub(now))
	}
}

func (c *clock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(0, time.Since(c.start))
}
