package suite

import (
	"encoding/json"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/kit/llm"
)

// stepDraft is a step that is being read, and the case whose values it may use.
type stepDraft struct {
	Step
	of *draft
	// copies follow it in the script.
	copies int
}

type callDraft struct {
	llm.ToolCall
	of *draft
}

func stepKeys() keys[stepDraft] {
	return keys[stepDraft]{
		{"say", func(_ *loader, s *stepDraft, n *source.Node) (err error) {
			s.Say, err = s.of.render(n, "say")
			return err
		}},
		{"call", readCalls},
		{"calls", readCalls},
		{"usage", readUsage},
		{"repeat", readRepeat},
		{"after", readAfter},
		{"cancels", readCancels},
		{"role", func(l *loader, s *stepDraft, n *source.Node) error { return l.readRoleName(&s.Role, n) }},
	}
}

func callKeys() keys[callDraft] {
	return keys[callDraft]{{"tool", readTool}, {"args", readArgs}}
}

func usageKeys() keys[llm.Usage] {
	return keys[llm.Usage]{
		{"input", func(_ *loader, usage *llm.Usage, n *source.Node) (err error) {
			usage.Input, err = n.Count("the input of usage")
			return err
		}},
		{"output", func(_ *loader, usage *llm.Usage, n *source.Node) (err error) {
			usage.Output, err = n.Count("the output of usage")
			return err
		}},
	}
}

func readScript(l *loader, d *draft, n *source.Node) error {
	steps, err := items(n, "script")
	if err == nil && len(steps) == 0 {
		return n.Pos.Errorf("script is empty; give it a step, such as `- say: Hello`, or remove it")
	}
	for _, item := range steps {
		step := stepDraft{Step: Step{Pos: item.Pos}, of: d}
		if item.Kind != source.Map || stepKeys().read(l, "a step of a script", item, &step) && item.Get("say") == nil && step.Calls == nil {
			l.faults.add(item.Pos.Errorf("a step of a script is `say: TEXT`, `call: {tool: NAME, args: {…}}` or both"))
		}
		l.faults.add(step.checkOrder())
		for range 1 + step.copies {
			d.Script = append(d.Script, step.Step)
		}
	}
	return err
}

func readCalls(l *loader, s *stepDraft, n *source.Node) error {
	if s.Calls != nil {
		return n.Pos.Errorf("a step has both call and calls; list all of its calls under one of them")
	}
	for _, item := range oneOrMany(n) {
		if item.Kind == source.String {
			return item.Pos.Errorf("a call is a mapping; write {tool: %s}", item.Raw)
		}
		call := callDraft{llm.ToolCall{Args: json.RawMessage("{}")}, s.of}
		if callKeys().read(l, "a call", item, &call) {
			l.faults.add(require(item, "a call", "tool"))
		}
		s.Calls = append(s.Calls, call.ToolCall)
	}
	if s.Calls == nil {
		return n.Pos.Errorf("the list of calls is empty; add {tool: NAME}, or remove it")
	}
	return nil
}

func readTool(_ *loader, c *callDraft, n *source.Node) (err error) {
	if n.Raw == "" {
		return n.Pos.Errorf("tool must be the name of a tool")
	}
	c.Name, err = c.of.render(n, "tool")
	return err
}

func readArgs(_ *loader, c *callDraft, n *source.Node) (err error) {
	if c.Args, err = c.of.renderJSON(n); err == nil && c.Args[0] != '{' {
		return n.Pos.Errorf("args must be a mapping, as in {id: 7}, not %s", n.Kind)
	}
	return err
}

func readUsage(l *loader, s *stepDraft, n *source.Node) error {
	s.Usage = &llm.Usage{}
	usageKeys().read(l, "usage", n, s.Usage)
	return nil
}

// MostRepeats is how many calls one step may answer.
const MostRepeats = 1000

func readRepeat(_ *loader, s *stepDraft, n *source.Node) (err error) {
	if s.Repeat, err = n.Flag("repeat"); err == nil && n.Kind != source.Number {
		return nil
	}
	times, err := between(n, "repeat", 1, MostRepeats)
	if err != nil {
		return n.Pos.Errorf("repeat is true, or how many calls the step answers, from 1 to %d", MostRepeats)
	}
	s.Repeat, s.copies = false, times-1
	return nil
}

// checkRepeats refuses a step that could never be reached. In a probe, a step repeats only within its turn.
func checkRepeats(script []Step, probe bool) error {
	var endless []Step
	for _, step := range script {
		for _, earlier := range endless {
			if earlier.Role == step.Role && (!probe || earlier.Turn == step.Turn) {
				return step.Pos.Errorf("this step would never be reached, as the one at %s repeats for ever; remove one of them, or the `repeat`", earlier.Pos)
			}
		}
		if step.Repeat {
			endless = append(endless, step)
		}
	}
	return nil
}
