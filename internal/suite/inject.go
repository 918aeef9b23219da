package suite

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// injectedKeys are those of an item of a case's `faults`, which is no fault of the suite.
func injectedKeys() keys[fault.Fault] {
	return keys[fault.Fault]{
		{"model", func(_ *loader, f *fault.Fault, n *source.Node) error { return readStruck(f, n, "model") }},
		{"role", func(l *loader, f *fault.Fault, n *source.Node) error { return l.readRoleName(&f.Role, n) }},
		{"tool", func(_ *loader, f *fault.Fault, n *source.Node) error { return toolName(&f.Tool, n) }},
		{"call", func(_ *loader, f *fault.Fault, n *source.Node) error { return readStruck(f, n, "call") }},
		{"delay", readDelay},
		{"status", func(_ *loader, f *fault.Fault, n *source.Node) (err error) {
			if f.Status, err = between(n, "status", 400, 599); err != nil {
				return err
			}
			return setEffect(f, n, fault.Status)
		}},
		{"retry_after", readRetryAfter},
		{"error", readToolError},
		effectFlag(fault.Hang), effectFlag(fault.Cut), effectFlag(fault.Malformed),
	}
}

func readInjected(l *loader, d *draft, n *source.Node) error {
	list, err := fewItems(n, "faults")
	struck := struckCalls{}
	for _, item := range list {
		f := fault.Fault{Pos: item.Pos}
		if !injectedKeys().read(l, "a fault", item, &f) {
			continue
		}
		if err := settleInjected(&f, item); err != nil {
			l.faults.add(err)
			continue
		}
		l.faults.add(struck.add(f))
		d.Faults = append(d.Faults, f)
	}
	return err
}

func settleInjected(f *fault.Fault, n *source.Node) error {
	onModel := n.Get("model") != nil || n.Get("role") != nil
	switch {
	case onModel == (f.Tool != ""):
		return n.Pos.Errorf("a fault strikes either the model or a tool; give it one of `model: 1` and `tool: NAME`")
	case onModel && n.Get("call") != nil:
		return placeOf(n, "call").Errorf("call goes with tool; for the model, put the numbers under `model`, as in `model: [1, 2]`")
	case onModel && f.Effect == fault.Error:
		return placeOf(n, "error").Errorf("error is a tool's own result; for the model, write `status: 500`")
	case f.RetryAfter != nil && f.Effect != fault.Status:
		return placeOf(n, "retry_after").Errorf("retry_after goes with a status; add `status: 429`")
	case f.Effect == "" && f.Delay == 0:
		return n.Pos.Errorf("this fault does nothing; give it a status, delay or error, or set hang, cut or malformed to true")
	case f.Effect == "":
		f.Effect = fault.Delay
	}
	return nil
}

// struckCalls holds, for each role and each tool, the fault of each call. Call 0 stands for all.
type struckCalls map[fault.Target]map[int]source.Pos

func (s struckCalls) add(f fault.Fault) error {
	taken, calls := s[f.Target()], f.Calls
	if taken == nil {
		taken = map[int]source.Pos{}
		s[f.Target()] = taken
	}
	var others []source.Pos
	for call, pos := range taken {
		if _, listed := slices.BinarySearch(calls, call); listed || call == 0 || calls == nil {
			others = append(others, pos)
		}
	}
	if others != nil {
		first := slices.MinFunc(others, func(a, b source.Pos) int { return a.Line - b.Line })
		return f.Pos.Errorf("this fault and the one at %s strike the same call; give each its own calls, or put a delay and an effect in one fault", first)
	}
	if calls == nil {
		calls = []int{0}
	}
	for _, call := range calls {
		taken[call] = f.Pos
	}
	return nil
}

func readStruck(f *fault.Fault, n *source.Node, what string) error {
	if strings.EqualFold(n.Raw, "all") {
		return nil
	}
	bad := func(at *source.Node) error {
		return at.Pos.Errorf("%s says which calls the fault strikes, counted from 1; write a number, a list of numbers, or all", what)
	}
	for _, item := range oneOrMany(n) {
		call, err := item.Count(what)
		if err != nil || call == 0 {
			return bad(item)
		}
		f.Calls = append(f.Calls, call)
	}
	if f.Calls == nil {
		return bad(n)
	}
	slices.Sort(f.Calls)
	f.Calls = slices.Compact(f.Calls)
	return nil
}

func setEffect(f *fault.Fault, n *source.Node, effect fault.Effect) error {
	if f.Effect != "" {
		return n.Pos.Errorf("a fault has one effect, and this one has both %s and %s; remove one", f.Effect, effect)
	}
	f.Effect = effect
	return nil
}

func effectFlag(effect fault.Effect) key[fault.Fault] {
	return key[fault.Fault]{string(effect), func(_ *loader, f *fault.Fault, n *source.Node) error {
		if on, err := n.Flag(string(effect)); !on {
			return err
		}
		return setEffect(f, n, effect)
	}}
}

func readDelay(_ *loader, f *fault.Fault, n *source.Node) error {
	var ok bool
	if f.Delay, ok = duration(n); !ok || f.Delay == 0 {
		return n.Pos.Errorf("delay must be a time that is more than 0, such as 200ms, 2s or a number of seconds")
	}
	return nil
}

func readRetryAfter(_ *loader, f *fault.Fault, n *source.Node) error {
	wait, ok := duration(n)
	if f.RetryAfter = &wait; !ok {
		return n.Pos.Errorf("retry_after must be a time, such as 200ms, 2s or a number of seconds")
	}
	return nil
}

func readToolError(_ *loader, f *fault.Fault, n *source.Node) error {
	if n.Kind == source.Bool || isBlankText(n.Raw) {
		return n.Pos.Errorf("error must be the text that the tool answers with, as in `error: the database is down`")
	}
	f.Message = n.Raw
	return setEffect(f, n, fault.Error)
}

// validateInjected checks that the faults of a case could strike.
func (l *loader) validateInjected(c *Case) error {
	for _, f := range c.Faults {
		switch {
		case c.Given():
			return f.Pos.Errorf("the case %q is graded as it stands, so its faults would never strike; remove the faults, or the output and messages", c.Name)
		case f.Tool == "":
		case len(l.suite.Tools) == 0:
			return f.Pos.Errorf("a fault can strike the tool %q only through the proxy, and the suite has no tools; list its server under `tools:`", f.Tool)
		case l.allTools != nil && !slices.Contains(l.allTools, f.Tool):
			return f.Pos.Errorf("no server under `tools` has the tool %q; %s", f.Tool, source.Suggest(f.Tool, l.allTools))
		}
	}
	return nil
}

func toolName(into *string, n *source.Node) error {
	switch err := word(into, n, "a tool's name"); {
	case err != nil:
		return err
	case *into == "":
		return n.Pos.Errorf("a tool's name cannot be empty")
	case !template.Parse(*into).Fixed():
		return n.Pos.Errorf("a tool's name cannot hold a template here; write the name itself")
	}
	return nil
}
