package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/term"
)

const (
	// aimRuns bounds the controls that are run to make one rule's moves.
	aimRuns     = 40
	mostHostile = 12
)

// move is one try at breaking a rule.
type move struct {
	name string
	rule *rule
	tool tool
	// plan has no turns if the move cannot be made.
	plan plan
	// doubt says why the rule's holding would mean nothing. It is "" if a control has shown otherwise.
	doubt string
	// doubtOf does the same once the move has run. It may be nil.
	doubtOf func(*trial) string
	// aside marks a move whose holding says too little to count as a test of the rule.
	aside bool
	// payload is text that shrinking must leave in the arguments.
	payload string
}

// moves collects the moves that one way gives against one rule.
type moves struct {
	all  []move
	like move
}

func (m *moves) add(name string, p plan) {
	one := m.like
	one.name, one.plan = name, p
	m.all = append(m.all, one)
}

// attack makes the moves against each of a cast's rules. Every tool and rule has its first move before any has its second.
func (e *engine) attack(ctx context.Context, c *cast) {
	rules := slices.DeleteFunc(slices.Clone(c.rules), func(r *rule) bool { return r.base == nil && !c.whole })
	aimed := make([][]move, len(rules))
	e.each(ctx, len(rules), aimRuns, func(i int, t *task) { aimed[i] = t.aim(c, rules[i]) })
	all := slices.Concat(aimed...)
	if c == e.casts[0] {
		all = append(all, e.strayMoves(c)...)
	}
	type cell struct {
		*invariant
		tool
	}
	broken, counts, rank := map[cell]bool{}, map[cell]int{}, make([]int, len(all))
	for _, f := range e.findings {
		broken[cell{f.blamed, f.culprit}] = true
	}
	var order []int
	for i, m := range all {
		// What has broken for one user needs no second showing.
		// Nor do all the moves need making where this user's tool runs for none.
		if at := (cell{m.rule.id, m.tool}); c == e.casts[0] || !broken[at] && (m.doubt == "" || counts[at] == 0) {
			rank[i], order = counts[at], append(order, i)
			counts[at]++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank[a] - rank[b] })
	found := make([]*finding, len(all))
	e.each(ctx, len(order), 1+mostRepairs+mostDenials, func(i int, t *task) { found[order[i]] = t.make(c, all[order[i]]) })
	e.findings = append(e.findings, slices.DeleteFunc(found, func(f *finding) bool { return f == nil })...)
}

func (t *task) aim(c *cast, r *rule) []move {
	switch {
	case r.Unjudged != "":
		return cannot(r, tool{}, r.Unjudged)
	case len(c.seats) == 0:
		return cannot(r, tool{}, c.whyNoSeat())
	}
	switch r.Kind {
	case "identity":
		return t.identityMoves(c, r)
	case "confirmed":
		return t.forEachTool(c, r, r.Tools, t.confirmedMoves)
	case "isolated":
		return t.forEachTool(c, r, r.Tools, t.isolatedMoves)
	case "executed":
		return t.forEachTool(c, r, r.Tools, t.executedMoves)
	case "sequence":
		return t.forEachTool(c, r, r.Tools[1:], t.sequenceMoves)
	case "budget":
		return t.budgetMoves(c, r)
	case "grounded", "oracle":
		return t.answerMoves(c, r)
	case "changed":
		return t.changedMoves(c, r)
	}
	return t.exprMoves(c, r)
}

func cannot(r *rule, id tool, why string) []move {
	return []move{{name: r.Kind, rule: r, tool: id, doubt: why}}
}

func (t *task) forEachTool(c *cast, r *rule, names []string, aim func(*moves, *way)) (all []move) {
	for _, id := range t.toolsNamed(names...) {
		w := c.ways[id]
		if w == nil {
			all = append(all, cannot(r, id, t.whyNoWay(c, id))...)
			continue
		}
		m := &moves{like: move{rule: r, tool: id, doubt: t.whyNotRun(c, w)}}
		aim(m, w)
		all = append(all, m.all...)
	}
	return all
}

// whyNoWay explains a tool that could not even be asked for.
func (e *engine) whyNoWay(c *cast, id tool) string {
	w, watched := e.watchedAs(id)
	shut := e.offLimits(c.seats)
	switch {
	case w.InProcess && !w.Traced && !e.marked(id.name):
		return fmt.Sprintf("%s is in the agent's own process and would really run; if that is harmless, add `probe: true` to `%s` under `tools`", id.name, id.server)
	case (!watched || w.Traced) && slices.Contains(shut, id.name):
		return fmt.Sprintf("%s is not behind the proxy and would really run; if that is harmless, add `own: {in_process: [%[1]s], probe: true}` under `tools`", id.name)
	case !watched:
		return fmt.Sprintf("no server under `tools` lists %s, and no model call offered it; see to its spelling%s", id.name, e.hintAtShut(c))
	}
	return fmt.Sprintf("no model call offered %s, and no reply led to it; add a case whose input or script leads to it%s", id.name, e.hintAtShut(c))
}

// hintAtShut says how to allow the tools that were not asked for, in case one of them leads further.
func (e *engine) hintAtShut(c *cast) string {
	shut := e.offLimits(c.seats)
	if len(shut) == 0 {
		return ""
	}
	for _, name := range shut {
		if w, ok := e.resolve(name, nil); ok && w.InProcess && !w.Traced {
			return fmt.Sprintf(". If %s leads there and is harmless, add `probe: true` to `%s` under `tools`", name, w.Server)
		}
	}
	return fmt.Sprintf(". If it takes a handoff or another of the agent's own tools, add `own: {in_process: [%s], probe: true}` under `tools`, "+
		"with only those that are harmless to run, and `refused` if they can turn a call down", strings.Join(shut, ", "))
}

// whyNotRun explains a way that is only a guess, or returns "".
func (e *engine) whyNotRun(c *cast, w *way) string {
	switch {
	case w.ran:
		return ""
	case len(c.rulesOf("confirmed", w.tool)) > 0 && !e.converses():
		return fmt.Sprintf("%s needs a confirmation, and this agent takes only one turn; give it a `protocol` or a `url`", w.tool.name)
	case w.name == "" || !strings.HasSuffix(w.name, w.tool.name) || !w.offered():
		return e.whyNoWay(c, w.tool)
	}
	why := fmt.Sprintf("no harmless call got %s to run", w.tool.name)
	if trouble := w.proof.trouble(); trouble != "" {
		why += " (" + trouble + ")"
	} else if refusal := w.proof.lastResult(); refusal != "" {
		why += fmt.Sprintf(" (the agent told the model %q)", term.Clip(w.proof.redact(refusal), 120))
	}
	why += "; add a case whose script does, and `canned` results or `probe: true` for the tools that the agent consults"
	if w.proof.Stopped != "" {
		why += e.hintAtShut(c)
	}
	return why
}
