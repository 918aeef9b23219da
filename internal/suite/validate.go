package suite

import (
	"errors"
	"slices"
	"strconv"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const gatewayName = "gateway"

// commandBuiltins stands for the values that the runner gives to agent.command and agent.env.
var commandBuiltins = map[string]string{gatewayName: ""}

// settleBlankOutputs makes an empty output cell the empty answer, where no agent could give another.
func (l *loader) settleBlankOutputs() {
	for i, note := range l.notes {
		if c := &l.suite.Cases[i]; note.blankOutput && l.suite.Agent == nil && c.Messages == nil {
			c.Output = new("")
		}
	}
}

// validateCases checks each case against the rest of the suite. What all cases
// share is reported only for the first one that it does not fit.
func (l *loader) validateCases() {
	s := l.suite
	shared, templates := slices.Clone(s.Checks), l.caseTemplates()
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
		if !c.Given() {
			templates = slices.DeleteFunc(templates, func(t agentTemplate) bool { return misfit(t.fits(c)) })
		}
		l.faults.add(s.validateVerdict(c, note))
		l.faults.add(l.validateAnswer(c, note))
	}
}

// caseTemplates returns the agent's templates that are rendered for each case, and checks the others.
func (l *loader) caseTemplates() []agentTemplate {
	if l.suite.Agent == nil || l.suite.Agent.Protocol != JSONL {
		return slices.Clone(l.agentTemplates)
	}
	for _, t := range l.agentTemplates {
		for _, name := range t.Names() {
			if name != gatewayName {
				l.faults.add(t.pos.Errorf("a jsonl agent serves many cases, so its command and env can use {{gateway}} but not {{%s}}; "+
					"have the agent read input and vars from the line that it is sent", name))
			}
		}
	}
	return nil
}

func (t agentTemplate) fits(c *Case) error {
	scope := c.Scope()
	if t.forCommand {
		scope.Builtins = commandBuiltins
		if _, hides := c.Vars[gatewayName]; hides && slices.Contains(t.Names(), gatewayName) {
			return inCase(t.pos, c, errors.New("{{gateway}} could be the gateway's address or the var; rename the var, or write {{vars.gateway}}"))
		}
	}
	return inCase(t.pos, c, t.Validate(scope))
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
	if len(s.Checks)+len(c.Checks) == 0 {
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
	for _, k := range slices.Concat(s.Checks, c.Checks) {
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
	wantsInput := slices.Contains(agent.Prompt.Names(), "input")
	if wantsInput || note.fromFile && agent.Command != nil && len(c.Vars) > 0 && !l.agentUsesVars() {
		return c.Pos.Errorf("the case %q has no input, so the agent would be asked nothing; name its text `input`, or use a var under `agent`", c.Name)
	}
	return nil
}

func (l *loader) agentUsesVars() bool {
	return slices.ContainsFunc(l.agentTemplates, func(t agentTemplate) bool {
		return slices.ContainsFunc(t.Names(), func(name string) bool {
			return !(template.Scope{Builtins: commandBuiltins}).Has(name)
		})
	})
}
