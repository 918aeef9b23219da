package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	defaultSimulatedTurns = 5
	mostSimulatedTurns    = 50
)

// turnDraft is a turn that is being read.
type turnDraft struct {
	Turn
	// as is the case as this turn sees it, with the turn's input, vars and steps.
	as draft
}

// turnKeys has first the keys that the templates of later ones may use.
func turnKeys() keys[turnDraft] {
	return keys[turnDraft]{
		{"vars", readTurnVars},
		{"input", readTurnInput},
		{"user", readTurnInput},
		{"simulate", readSimulate},
		decisionKey(trace.Approve),
		decisionKey(trace.Deny),
		{"script", func(l *loader, t *turnDraft, n *source.Node) error { return readScript(l, &t.as, n) }},
		{"checks", func(l *loader, t *turnDraft, n *source.Node) (err error) {
			t.Checks, err = l.checks(n, t.as.fromFile)
			return err
		}},
		{"new_session", func(_ *loader, t *turnDraft, n *source.Node) (err error) {
			t.NewSession, err = n.Flag("new_session")
			return err
		}},
	}
}

func simulateKeys() keys[turnDraft] {
	return keys[turnDraft]{
		{"model", func(_ *loader, t *turnDraft, n *source.Node) (err error) {
			t.Simulate.Provider, t.Simulate.Model, err = check.ModelName(n)
			return err
		}},
		{"goal", readGoal},
		{"max_turns", readMaxTurns},
	}
}

func readTurns(l *loader, d *draft, n *source.Node) error {
	list, err := fewItems(n, "turns")
	if err != nil {
		return err
	}
	if len(list) == 0 {
		return n.Pos.Errorf("turns is empty; give it a turn, such as `- Hello`, or remove it")
	}
	l.faults.add(checkBesideTurns(d))
	vars := d.Vars
	for _, item := range list {
		t := turnDraft{Turn{Pos: item.Pos}, draft{
			Case:     Case{Pos: d.Pos, Name: d.Name, Expected: d.Expected, Vars: vars},
			caseNote: caseNote{fromFile: d.fromFile},
			node:     item,
		}}
		l.faults.add(readTurn(l, &t, item))
		if d.Turns == nil {
			d.Input = t.as.Input
		}
		vars, t.Vars = t.as.Vars, t.as.Vars
		for i := range t.as.Script {
			step := &t.as.Script[i]
			step.Turn, step.After = len(d.Turns)+1, slices.Clone(step.After)
			for j := range step.After {
				step.After[j] += len(d.Script)
			}
		}
		d.Turns, d.Script = append(d.Turns, t.Turn), append(d.Script, t.as.Script...)
	}
	d.hasInput = true
	if d.Script != nil && d.node.Get("script") != nil {
		return placeOf(d.node, "script").Errorf("this case has a script, and so do its turns; keep all the steps in one of the two places")
	}
	return nil
}

func checkBesideTurns(d *draft) error {
	// In a table that has both columns, the row of a conversation has an empty input.
	if d.hasInput && (d.Input != "" || !d.fromFile) {
		return placeOf(d.node, "input").Errorf("a case has input or turns, not both; make the input the first turn")
	}
	for _, key := range []string{"output", "messages"} {
		if d.node.Get(key) != nil {
			return placeOf(d.node, key).Errorf("a case with %s is graded as it stands, so its turns would never run; remove one of the two", key)
		}
	}
	return nil
}

func readTurn(l *loader, t *turnDraft, n *source.Node) error {
	switch {
	case n.Kind == source.List:
		return n.Pos.Errorf("a turn is text or a mapping, not a list; put it in quotes if it starts with [")
	case n.Kind != source.Map:
		return readTurnInput(l, t, n)
	case n.Get("role") != nil:
		return n.Pos.Errorf("a turn is only what the user says, as text or under `input`; a conversation to grade as it stands goes under `messages`")
	case len(n.Fields) == 1 && isProse(n.Fields[0].Key):
		return n.Pos.Errorf("a colon makes this turn a mapping with the key %q; put the text in quotes", n.Fields[0].Key)
	case !turnKeys().read(l, "a turn", n, t):
		return nil
	}
	switch given := present(n, "input", "user", "simulate", "approve", "deny"); len(given) {
	case 0:
		return n.Pos.Errorf("a turn needs `input`, `simulate`, `approve` or `deny`; if these keys are of the turn above, remove the dash and write its text as `input: TEXT`")
	case 1:
		return nil
	default:
		return n.Pos.Errorf("a turn has both %s and %s; remove one, or start another turn with a dash", given[0], given[1])
	}
}

// isProse reports whether a key is more likely the start of a message, as in "Note: I moved".
func isProse(key string) bool {
	_, isTypo := source.Nearest(key, turnKeys().names())
	return !isTypo && (!startsLower(key) || strings.Contains(key, " "))
}

func readTurnInput(l *loader, t *turnDraft, n *source.Node) error {
	err := readInput(l, &t.as, n)
	t.Input = t.as.Input
	return err
}

func readTurnVars(l *loader, t *turnDraft, n *source.Node) error {
	earlier := t.as.Vars
	t.as.Vars = nil
	err := readVars(l, &t.as, n)
	merged := make(map[string]any, len(earlier)+len(t.as.Vars))
	maps.Copy(merged, earlier)
	maps.Copy(merged, t.as.Vars)
	t.as.Vars = merged
	return err
}

func readSimulate(l *loader, t *turnDraft, n *source.Node) error {
	if n.Kind != source.Map {
		return n.Pos.Errorf("simulate must be a mapping, as in {model: openai/NAME, goal: Get a refund}")
	}
	t.Simulate = &Simulation{MaxTurns: defaultSimulatedTurns}
	if !simulateKeys().read(l, "simulate", n, t) {
		return nil
	}
	return require(n, "simulate", "model", "goal")
}

func readGoal(_ *loader, t *turnDraft, n *source.Node) error {
	err := t.as.setInput(n, "goal")
	if t.Simulate.Goal = t.as.Input; err == nil && isBlankText(t.as.Input) {
		return n.Pos.Errorf("goal is empty; say what the user wants, as in `goal: Get a refund`")
	}
	return err
}

func readMaxTurns(_ *loader, t *turnDraft, n *source.Node) (err error) {
	t.Simulate.MaxTurns, err = between(n, "max_turns", 1, mostSimulatedTurns)
	return err
}
