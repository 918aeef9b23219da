package suite

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
)

// settleBlankOutputs makes an empty output cell the empty answer, where no agent could give another.
func (l *loader) settleBlankOutputs() {
	for i, note := range l.notes {
		if c := &l.suite.Cases[i]; note.blankOutput && l.suite.Agent == nil && c.Messages == nil && c.Turns == nil {
			c.Output = new("")
		}
	}
}

// validateCases checks each case against the rest of the suite. What all cases
// share is reported only for the first one that it does not fit.
func (l *loader) validateCases() {
	s := l.suite
	l.faults.add(s.validateTools())
	l.validateRoles()
	l.settleTemplates()
	shared, templates := slices.Clone(s.Checks), slices.Clone(l.agentTemplates)
	for i := 0; i < len(s.Cases) && !l.faults.full(); i++ {
		c, note := &s.Cases[i], l.notes[i]
		if note.broken {
			continue
		}
		misfit := func(err error) bool {
			l.faults.add(err)
			return err != nil
		}
		checkMisfit := func(k *check.Check) bool { return misfit(inCase(c.Pos, c, k.Validate(c.Scope()))) }
		shared = slices.DeleteFunc(shared, checkMisfit)
		for _, own := range c.Checks {
			checkMisfit(own)
		}
		for t := range c.Turns {
			for _, own := range c.Turns[t].Checks {
				misfit(inCase(c.Pos, c, own.Validate(c.TurnScope(&c.Turns[t]))))
			}
		}
		if !c.Given() {
			templates = slices.DeleteFunc(templates, func(t agentTemplate) bool { return misfit(s.fits(t, c)) })
		}
		l.faults.add(s.validateVerdict(c, note))
		l.faults.add(l.validateInjected(c))
		l.faults.add(s.validateDecisions(c))
		l.faults.add(checkRepeats(c.Script, c.Probe != nil))
		l.faults.add(l.validateProbe(c))
		if !misfit(l.validateAnswer(c, note)) && !c.Given() {
			l.faults.add(s.Agent.validateCase(c))
		}
	}
}

// inCase adds the case to an error about a template, which is at pos unless it says otherwise.
func inCase(pos source.Pos, c *Case, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if fault, ok := errors.AsType[*source.Error](err); ok {
		pos, message = fault.Pos, fault.Message
	}
	if _, unknown := c.Scope().Value(gatewayName); unknown != nil && message == unknown.Error() {
		message = "{{gateway}} has a value only in agent.command and agent.env"
	}
	name := ""
	if c.Name != "" {
		name = " " + strconv.Quote(c.Name)
	}
	return pos.Errorf("for the case%s at %s: %s", name, c.Pos, message)
}

func (s *Suite) validateVerdict(c *Case, note caseNote) error {
	own := c.Checks
	for _, turn := range c.Turns {
		own = append(slices.Clip(own), turn.Checks...)
	}
	if c.Probe != nil && len(c.Judged(s.Checks))+len(c.Judged(own)) == 0 {
		return c.Pos.Errorf("the probe %q has no invariant, and is judged by nothing else; add one such as `identity`, `confirmed` or `budget`", c.Name)
	}
	if len(s.Checks)+len(own) == 0 {
		advice := "`checks: [{contains: hello}]` to it or to the suite"
		if c.Expected != nil {
			advice = "`checks: [{equals: \"{{expected}}\"}]` at the top of the suite"
		}
		return c.Pos.Errorf("the case %q has no check, so it could not fail; add %s", c.Name, advice)
	}
	if c.Expect.Check == "" {
		return nil
	}
	var names []string
	for _, k := range c.Judged(slices.Concat(s.Checks, own)) {
		names = append(names, k.Name())
	}
	if slices.Contains(names, c.Expect.Check) {
		return nil
	}
	slices.Sort(names)
	return source.Pos{File: c.Pos.File, Line: note.expectLine}.Errorf("the case %q expects %q to fail, but has no such check; %s",
		c.Name, c.Expect.Check, source.Suggest(c.Expect.Check, slices.Compact(names)))
}

// validateAnswer checks that there is one way for the case to get its answer.
func (l *loader) validateAnswer(c *Case, note caseNote) error {
	agent := l.suite.Agent
	switch {
	case c.Given() && c.Script != nil:
		return c.Script[0].Pos.Errorf("the case %q is graded as it stands, so its script would never run; "+
			"remove the script, or the output and messages", c.Name)
	case c.Given() && c.Output == nil && !hasReply(c.Messages):
		return c.Pos.Errorf("the messages of the case %q have no assistant message to grade; add one, or give an agent the text as `input`", c.Name)
	case c.Given():
		return nil
	case agent == nil:
		return c.Pos.Errorf("the case %q has no output or messages to grade, and the suite has no agent; "+
			"add `agent: {command: [python3, agent.py]}` to the suite", c.Name)
	case note.hasInput || c.Script != nil || agent.Protocol == JSONL:
		return nil
	}
	// A table whose column is `question` would otherwise ask every case nothing.
	wantsInput := agent.Protocol == REPL || slices.Contains(agent.Prompt.Names(), "input") ||
		agent.Service != nil && l.usesCase(func(name string) bool { return name == "input" })
	if wantsInput || note.blankTurns || note.fromFile && agent.Provider == "" && len(c.Vars) > 0 && !l.usesCase(func(name string) bool { return name != "input" }) {
		return c.Pos.Errorf("the case %q has no input, so the agent would be asked nothing; name its text `input`, or use a var under `agent`", c.Name)
	}
	return nil
}

// unreachable reports whether the agent is a service that cannot find the gateway.
func (a *Agent) unreachable() bool {
	return a.Service != nil && a.Command == nil && a.Service.Listen == ""
}

const reachAdvice = "since the service could not find the gateway; give the agent the `command` that starts it, " +
	"or add `listen: 127.0.0.1:4010` and point the service there"

func (s *Suite) validateTools() error {
	switch {
	case len(s.Tools) == 0 || s.Agent == nil:
	case s.Agent.Provider != "":
		return s.Tools[0].Pos.Errorf("a model agent makes one call and runs no tools; remove tools, or test a program with `command`")
	case s.Agent.unreachable():
		return s.Tools[0].Pos.Errorf("the tools would never be called, %s", reachAdvice)
	}
	return nil
}

// validateCase checks that this kind of agent can do what a case asks.
func (a *Agent) validateCase(c *Case) error {
	switch {
	case a.unreachable() && c.Script != nil:
		return c.Script[0].Pos.Errorf("the script would never run, %s", reachAdvice)
	case a.unreachable() && c.Faults != nil:
		return c.Faults[0].Pos.Errorf("the fault would never strike, %s", reachAdvice)
	case c.Turns == nil:
		return a.validateTurn(&Turn{Pos: c.Pos, Input: c.Input}, 0)
	}
	for i := range c.Turns {
		if err := a.validateTurn(&c.Turns[i], i); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) validateTurn(t *Turn, index int) error {
	switch {
	case t.NewSession && a.Service == nil:
		return t.Pos.Errorf("new_session needs a `url` agent, which has sessions; make this turn the start of another case")
	case a.Command != nil && a.Service == nil && a.Protocol == OneShot && (index > 0 || t.Simulate != nil):
		return t.Pos.Errorf("the agent's command answers once, so it cannot hold a conversation; give it `protocol: jsonl` or `protocol: repl`")
	case a.Protocol == REPL && strings.ContainsAny(t.Input, "\r\n"):
		return t.Pos.Errorf("a repl reads one line for each turn, and this input holds a line break; " +
			"put it on one line (in YAML, start a long one with >-), or use `protocol: jsonl`")
	}
	return nil
}
