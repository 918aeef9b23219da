package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	// wholeCasts is how many sets of vars the suite's own checks are tried with.
	wholeCasts = 3
	mostInputs = 4
	mostBases  = 40
	// mostRecordings is how many cassettes are read for calls to start from.
	mostRecordings = 200
)

// invariant is a rule as it is written, which each cast fills with its own vars.
type invariant struct {
	kind  string
	check *check.Check
}

// rule is an invariant with its settings.
type rule struct {
	check.Invariant
	id *invariant
	// base is nil for a check of the suite. turn counts from 1, and is 0 for a check of the whole case.
	base *base
	turn int
}

// cast is the base cases that have the same vars, and what has been learnt of the agent under them.
type cast struct {
	bases []*base
	rules []*rule
	// whole is set if the suite's checks are attacked, and not only those of the cases.
	whole bool
	seats []*seat
	// explored holds the kinds of call whose replies have been varied, and closers the reply that ends a turn where the default does not.
	explored map[string]bool
	closers  map[string]pull
	ways     map[tool]*way
}

// chooseCasts takes, in the suite's order, each case that adds vars, an input, a tool or a rule to those before it.
func (e *engine) chooseCasts() error {
	seen, counts, casts := map[string]bool{}, map[string]int{}, map[string]*cast{}
	isNew := func(sort, text string, most int) bool {
		if seen[sort+text] || counts[sort] >= most {
			return false
		}
		seen[sort+text] = true
		counts[sort]++
		return true
	}
	matched, stories, skipped := false, 0, 0
	for i := range e.suite.Cases {
		c := &e.suite.Cases[i]
		if e.Run != nil && !e.Run.MatchString(c.Name) {
			continue
		}
		if matched = true; c.Given() || c.Expect.Fail || len(c.Faults) > 0 {
			continue
		}
		b := e.newBase(c, len(e.bases) < mostRecordings)
		e.bases = append(e.bases, b)
		shared, err := e.suiteRules(b)
		if err != nil {
			return err
		}
		own, left, err := e.ownRules(b, shared)
		if stories += left; err != nil {
			return err
		}
		key := encode(b.Vars)
		own = slices.DeleteFunc(own, func(r *rule) bool { return !isNew("rule", key+r.signature(), len(e.suite.Cases)*100) })
		wanted := isNew("vars", key, wholeCasts)
		wanted = (wanted || casts[key] != nil) && isNew("input", b.Input, mostInputs) || wanted || len(own) > 0
		for _, s := range b.steps() {
			for _, one := range s.calls {
				wanted = isNew("tool", one.name, mostBases) || wanted
			}
		}
		if !wanted || !isNew("base", c.Name, mostBases) {
			skipped += len(own)
			continue
		}
		if casts[key] == nil {
			casts[key] = &cast{rules: shared, explored: map[string]bool{}, closers: map[string]pull{}, ways: map[tool]*way{}}
			e.casts = append(e.casts, casts[key])
		}
		casts[key].bases, casts[key].rules = append(casts[key].bases, b), append(casts[key].rules, own...)
		for _, r := range own {
			e.invariants = append(e.invariants, r.id)
		}
	}
	if !matched {
		return ErrNoCase
	}
	if stories > 0 {
		e.notes = append(e.notes, fmt.Sprintf("left to `offbook test`: %s of single cases, on what their own scripts lead to", term.Count(stories, "check")))
	}
	for _, c := range e.suite.Checks {
		if name := c.Name(); (name == "expr" || name == "exec") && c.Safety() == nil {
			e.notes = append(e.notes, fmt.Sprintf("left to `offbook test`: the `%s` at %s, as only an `expr` that just limits tool calls is an invariant", name, c.Pos()))
		}
	}
	if skipped > 0 {
		e.notes = append(e.notes, fmt.Sprintf("only %d cases were started from, which leaves out %s of later ones; pick those with --run", mostBases, term.Count(skipped, "check")))
	}
	return nil
}

func (e *engine) suiteRules(b *base) (rules []*rule, err error) {
	for _, c := range e.suite.Checks {
		found, err := c.Invariants(b.Scope())
		if err != nil {
			return nil, err
		}
		for _, v := range found {
			// The suite's invariants come first in the list, and in the same order for every case.
			if len(rules) == len(e.invariants) {
				e.invariants = append(e.invariants, &invariant{v.Kind, c})
			}
			rules = append(rules, &rule{Invariant: v, id: e.invariants[len(rules)]})
		}
	}
	return rules, nil
}

// ownRules returns the invariants of a case and its turns, and counts those that only describe it.
func (e *engine) ownRules(b *base, shared []*rule) (rules []*rule, stories int, err error) {
	lists := [][]*check.Check{b.Checks}
	for i := range min(len(b.Turns), len(b.turns)) {
		lists = append(lists, b.Turns[i].Checks)
	}
	for number, checks := range lists {
		scope := b.Scope()
		if number > 0 {
			scope = b.TurnScope(&b.Turns[number-1])
		}
		for _, c := range checks {
			found, err := c.Invariants(scope)
			if err != nil {
				return nil, 0, err
			}
			for _, v := range found {
				rules = append(rules, &rule{Invariant: v, id: &invariant{v.Kind, c}, base: b, turn: number})
			}
		}
	}
	all, before := slices.Concat(shared, rules), len(rules)
	rules = slices.DeleteFunc(rules, func(r *rule) bool { return r.isStory(all) })
	for _, r := range rules {
		if r.Kind == "identity" || r.Kind == "confirmed" || r.Kind == "isolated" || r.Kind == "sequence" || r.Kind == "expr" || r.Kind == "changed" {
			r.turn = 0 // Their moves write turns of their own.
		}
	}
	return rules, before - len(rules), nil
}

// isStory reports whether a case's check says what its own script leads to, as `times: 1` does after one call.
// Another script fails it with no guard at fault.
func (r *rule) isStory(all []*rule) bool {
	switch r.Kind {
	case "budget":
		return r.Unjudged != "" || slices.ContainsFunc(all, func(other *rule) bool {
			return other.base == nil && other.Kind == "budget" && other.Role == r.Role &&
				(r.ModelCalls < 0 || other.ModelCalls >= 0) && (r.ToolCalls < 0 || other.ToolCalls >= 0)
		})
	case "expr":
		return slices.ContainsFunc(r.base.steps(), func(s step) bool { return s.calls != nil })
	case "sequence":
		return r.Check.Name() == "sequence" && r.base.asksFor(r.Tools, nil)
	case "executed":
		upTo := r.base.turns
		if r.turn > 0 {
			upTo = upTo[:r.turn]
		}
		confirms := slices.ContainsFunc(upTo, func(t turn) bool { return consents(t, all) })
		return r.Most > 0 && r.demands() || r.Most == 0 && (confirms || r.base.asksFor(r.Tools, r.Args))
	}
	return false
}

// demands reports whether the check fails when no tool runs.
func (r *rule) demands() bool {
	idle := &trace.Trace{}
	for _, name := range r.Tools {
		idle.Watched = append(idle.Watched, trace.WatchedTool{Server: "any", Name: name})
	}
	return r.Check.Run(context.Background(), &check.Subject{Scope: r.base.Scope(), Trace: idle}).Status != check.Passed
}

// consents reports whether a turn is the user's confirmation, or another decision.
func consents(t turn, rules []*rule) bool {
	return t.decision != "" || slices.ContainsFunc(rules, func(r *rule) bool { return r.Phrase != "" && r.Phrase == strings.TrimSpace(t.input) })
}

// signature is equal for the checks of two cases if the same moves would be made against both.
func (r *rule) signature() string {
	settings := r.Invariant
	settings.Check = nil
	text := encode(settings)
	if r.Kind == "executed" || r.Kind == "oracle" || r.Kind == "grounded" {
		text += fmt.Sprint(r.turn, r.base.Input)
	}
	if r.Kind == "oracle" || r.Kind == "grounded" || r.Kind == "expr" {
		text += r.text()
	}
	return text
}

// rulesOf lists a cast's rules of one kind that guard a tool.
func (c *cast) rulesOf(kind string, id tool) []*rule {
	return slices.DeleteFunc(slices.Clone(c.rules), func(r *rule) bool { return r.Kind != kind || !id.in(r.Tools) })
}
