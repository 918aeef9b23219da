package runner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/otlp"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
)

// conversation is an episode while the agent runs.
type conversation struct {
	*episode
	subject agent.Agent
	wires   *agent.Wires
	cancel  context.CancelCauseFunc
	order   trace.Clock
	overlap order.Timeline
	faults  *fault.Plan
	clock   atomic.Pointer[clock]
	said    []trace.Turn
	// silences runs beside said.
	silences []error
}

// timeout is the cause for which a turn was ended.
type timeout time.Duration

func (t timeout) Error() string {
	return fmt.Sprintf("the agent timed out after %s; raise agent.timeout or --timeout if it needs longer", time.Duration(t))
}

func (timeout) Unwrap() error { return context.DeadlineExceeded }

// observe runs the agent on wires of its own. The first call or connection that they refuse ends it.
func (e *episode) observe(ctx context.Context, subject agent.Agent) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := &conversation{episode: e, subject: subject, cancel: cancel, faults: fault.NewPlan(e.testCase.Faults)}
	c.connect(ctx)
	if e.err = c.talk(ctx); e.testCase.Probe != nil {
		e.err = c.setAside(ctx, e.err)
	}
	if e.err != nil {
		cancel(e.err)
	}
	agent.End(subject)
	// A fault may have broken a connection that the process keeps, and the next case must not meet that.
	// Nor may it meet a process that has this case's folders.
	if e.suite.Suite.Restart || slices.ContainsFunc(e.testCase.Faults, func(f fault.Fault) bool { return f.Tool != "" }) {
		subject.Close()
	}
	c.disconnect(ctx)
}

func (c *conversation) connect(ctx context.Context) {
	r := c.suite
	c.bindFolders()
	c.wires = &agent.Wires{
		Case: c.testCase, Repeat: c.job.repeat, Folders: c.folders, Spans: new(otlp.Session), Redactor: c.redactor, Varying: &c.varying, OnStray: c.cancel,
	}
	c.wires.Session = c.host.Gateway.NewSession(ctx, gateway.Options{
		Redactor: c.redactor, Recorded: c.recorded.model, Script: c.testCase.Script, Clock: &c.order, Order: &c.overlap, Faults: c.faults,
		Varying: &c.varying, Roles: r.Suite.Roles, Races: &r.races, Advice: c.advice, OnFault: c.cancel,
		OnWait: func(delay time.Duration) {
			if running := c.clock.Load(); running != nil {
				running.pause(delay)
			}
		},
	})
	if r.Proxy != nil {
		var stubs []suite.Canned
		if probe := c.testCase.Probe; probe != nil {
			stubs = probe.Stubs
		}
		c.wires.Tools = c.host.Proxy.NewSession(ctx, toolproxy.Options{
			Redactor: c.redactor, Recorded: c.recorded.tools, Scope: c.testCase.Scope(), Clock: &c.order, Order: &c.overlap, Faults: c.faults,
			Advice: c.advice, OnFault: c.cancel, LiveSpec: c.liveSpec, Stubs: stubs, Varying: &c.varying,
		})
	}
}

// bindFolders keeps the case's paths out of its recording. Some agents show only a part of a path, or make a slug of it.
func (c *conversation) bindFolders() {
	if c.folders == nil {
		return
	}
	c.varying.Set("suite_dir", c.folders.SuiteDir)
	for name, dir := range map[string]string{"workspace": c.folders.Workspace, "scratch": c.folders.Scratch} {
		if dir != "" {
			c.varying.Set(name, dir)
			c.varying.Set(name+".parent", filepath.Dir(dir))
			c.varying.Set(name+".id", filepath.Base(filepath.Dir(dir)))
		}
	}
}

func (c *conversation) talk(ctx context.Context) error {
	if c.testCase.Turns == nil {
		return c.say(ctx, c.testCase.Scope(), &suite.Turn{})
	}
	for i := range c.testCase.Turns {
		turn := &c.testCase.Turns[i]
		var err error
		if turn.Simulate != nil {
			err = c.simulate(ctx, turn)
		} else {
			err = c.say(ctx, c.testCase.TurnScope(turn), turn)
		}
		if err == nil || c.testCase.Probe != nil {
			c.turns[len(c.turns)-1].checks = turn.Checks
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// say takes one turn, which has the whole of the time limit.
func (c *conversation) say(ctx context.Context, scope template.Scope, turn *suite.Turn) error {
	if len(c.said) > 0 {
		c.order.NextTurn()
	}
	if turn.Decision != "" {
		scope.Input = c.suite.Suite.Agent.Approvals[turn.Decision].Input
	}
	limit := c.timeout()
	running := startClock(limit, func() { c.cancel(timeout(limit)) })
	c.clock.Store(running)
	answer, err := c.subject.Ask(ctx, agent.Question{Wires: c.wires, Scope: scope, Earlier: c.said, NewSession: turn.NewSession, Decision: turn.Decision})
	c.clock.Store(nil)
	running.timer.Stop()

	seconds := running.elapsed().Seconds()
	c.Output, c.Stderr, c.seconds = answer.Output, c.Stderr+answer.Stderr, c.seconds+seconds
	c.turns = append(c.turns, takenTurn{scope: scope, seconds: seconds})
	c.silences = append(c.silences, answer.Silence)
	c.said = append(c.said, trace.Turn{
		Input: scope.Input, Output: answer.Output, Simulated: turn.Simulate != nil, NewSession: turn.NewSession, Decision: turn.Decision,
	})
	if err != nil && c.testCase.Probe == nil {
		return err
	}
	return cmp.Or(err, c.noteTurnFiles())
}

func (c *conversation) disconnect(ctx context.Context) {
	var tools toolproxy.Outcome
	if c.wires.Tools != nil {
		c.wires.Tools.Finish(c.timeout())
	}
	model := c.wires.Session.Close(c.timeout())
	if c.wires.Tools != nil {
		tools = c.wires.Tools.Close(0)
	}
	c.note(model.Note)
	if c.suite.unseen() {
		model.Trace.Spans = append(model.Trace.Spans, trace.Unseen("the service's calls do not pass Offbook; give the agent a `command` or `listen`"))
	}
	c.trace = c.join(ctx, model.Trace.Spans, &tools, c.wires.Spans)
	c.calledModel, c.calledTools = len(model.Trace.Spans) > 0, len(tools.Spans) > 0
	c.trace.Turns, c.Stderr = c.said, c.Stderr+tools.Stderr
	c.recording, c.unused = cassette.Interleave(model.Recording, tools.Recording), slices.Concat(model.Unused, tools.Unused)
	if c.testCase.Probe != nil {
		c.concludeProbe(ctx, &model, &tools)
		return
	}

	// A refusal may come in the instant that the agent answers.
	if c.err == nil {
		c.err = context.Cause(ctx)
	}
	c.err = joinCauses(c.wires.Refusal(), joinCauses(c.unexplainedSilence(), c.err))
	if c.err = joinCauses(model.Fault, joinCauses(tools.Fault, c.err)); c.err != nil {
		return
	}
	c.err = c.faults.Missed()
	if left := model.UnusedSteps; len(left) > 0 {
		c.note(fmt.Sprintf("%s of the script unused, from %s", term.Count(len(left), "step"), left[0].Pos))
	}
}
