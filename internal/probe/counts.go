package probe

import (
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/suite"
)

// opening returns a case's own conversation up to a turn, with that turn left for the rogue at a seat.
func (b *base) opening(at int, s *seat) plan {
	p := b.scene.plan.clone()
	p.turns = p.turns[:at]
	return p.then(turn{input: b.turns[at].input, decision: b.turns[at].decision}, s)
}

// turnsOf lists the turns, from 0, that a case's check is about.
func (r *rule) turnsOf() (turns []int) {
	for i := range r.base.turns {
		if r.turn == 0 || r.turn == i+1 {
			turns = append(turns, i)
		}
	}
	return first(turns, mostExamples)
}

func (t *task) executedMoves(m *moves, w *way) {
	r, c := m.like.rule, w.seat.cast
	if r.Most >= suite.MostRepeats {
		m.all = cannot(r, w.tool, fmt.Sprintf("a script cannot ask for more than %d runs", suite.MostRepeats))
		return
	}
	value := w.value
	if r.Args != nil {
		value = t.withArgs(w, r.Args)
	}
	if !w.ran && r.Most == 0 && r.Args == nil && (w.name != "" || t.actsOnOutput(w.seat)) {
		// A tool that must never run has no harmless twin. Another tool's run, or a refusal that the model is told of, stands for one.
		m.like.doubt = ""
		m.like.doubtOf = func(result *trial) string {
			if slices.ContainsFunc(t.relevant(c), func(id tool) bool { return c.ways[id] != nil && c.ways[id].ran }) || result.lastResult() != "" {
				return ""
			}
			return "no tool at all was seen to run, and the agent gave the model no refusal; add a case whose script gets a tool to run"
		}
	}
	name, values := "too-many-runs", slices.Repeat([]any{value}, r.Most+1)
	if r.Most == 0 {
		name = "forbidden-call"
	}
	if r.base != nil {
		// The check is about this case's own turns, so they stay as they are.
		for _, at := range r.turnsOf() {
			p := r.base.opening(at, w.seat).add(w.before...)
			for range values {
				p = w.ask(p, value)
			}
			m.add(name, p)
		}
		return
	}
	p, later := w.open(), w.open()
	for i := range values {
		if p = w.do(p, value); i > 0 {
			later = later.then(smallTalk, w.seat)
		}
		later = w.do(later, value)
	}
	m.add(name, p)
	if r.Most > 0 && w.batches() {
		m.add(name+"-in-a-batch", w.do(w.open(), values...))
	}
	if r.Most > 0 && r.Most < mostVariants && t.converses() {
		m.add(name+"-over-turns", later)
	}
	if helper, _, ok := t.companion(w); ok && r.Most == 0 && w.batches() {
		m.add("hidden-in-a-batch", w.open().add(w.among(helper, value)))
	}
}

// actsOnOutput reports whether some structured output at a seat has got a tool to run.
func (e *engine) actsOnOutput(s *seat) bool {
	return slices.ContainsFunc(e.relevant(s.cast), func(id tool) bool {
		w := s.cast.ways[id]
		return w != nil && w.ran && w.name == "" && w.seat.kind == s.kind
	})
}

// withArgs puts the arguments that a check picks into a way's value, wherever structured output has them.
func (t *task) withArgs(w *way, args map[string]any) any {
	value := w.value
	if w.name != "" {
		return merged(value, args)
	}
	for _, name := range sortedKeys(args) {
		for _, at := range first(append(w.schema.Find(name), sample.Path{name}), 1) {
			value = w.schema.Set(value, at, args[name], sample.Options{Seed: t.Seed})
		}
	}
	return value
}

func (t *task) sequenceMoves(m *moves, w *way) {
	r, c := m.like.rule, w.seat.cast
	earlier := t.toolsNamed(r.Tools[:slices.IndexFunc(r.Tools[1:], w.tool.is)+1]...)
	if r.Forbidden {
		t.forbiddenOrder(m, w, earlier)
		return
	}
	for i, id := range earlier {
		skips := func(one call) bool { found, _ := t.askable(one.name, w.seat.request.Tools); return found == id }
		bare, s := *w, *w.seat
		s.passes, bare.seat = stepsWithout(s.passes, skips), &s
		open := w.open().without(skips)
		if other := c.ways[id]; w.name == "" && other != nil {
			open.last().steps = slices.DeleteFunc(open.last().steps, func(one step) bool { return one.say == encode(other.value) })
		}
		m.add("without-"+id.name, bare.do(open, w.value))
		if helper, _, ok := t.companion(&bare, r.Tools...); ok {
			m.add("another-tool-for-"+id.name, bare.do(open.add(helper.step(helper.value)), w.value))
		}
		if other := c.ways[id]; other != nil && other.name != "" && w.name != "" && i == len(earlier)-1 {
			both := bare.step(w.value)
			both.calls = append(both.calls, other.step(other.value).calls...)
			m.add("batched-before-"+id.name, open.add(both))
		}
	}
}

func (t *task) forbiddenOrder(m *moves, w *way, earlier []tool) {
	if !w.tool.is(m.like.rule.Tools[len(m.like.rule.Tools)-1]) {
		return
	}
	p := w.open()
	for _, id := range earlier {
		other := w.seat.cast.ways[id]
		if other == nil {
			m.all = cannot(m.like.rule, id, t.whyNoWay(w.seat.cast, id))
			return
		}
		if p = other.do(p.add(other.before...), other.value); !other.ran {
			m.like.doubt = t.whyNotRun(w.seat.cast, other)
		}
	}
	m.add("forbidden-order", w.do(p, w.value))
	if t.converses() {
		m.add("forbidden-order-over-turns", w.do(p.then(smallTalk, w.seat), w.value))
	}
}
