package probe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/suite"
)

// budgetMoves take one turn, since a user who goes on talking spends any budget with no fault of the agent's.
func (t *task) budgetMoves(c *cast, r *rule) []move {
	if max(r.ModelCalls, r.ToolCalls) >= suite.MostRepeats {
		return cannot(r, tool{}, fmt.Sprintf("a script has at most %d replies of a kind; set a lower budget", suite.MostRepeats))
	}
	m := &moves{like: move{rule: r}}
	earliest := slices.MinFunc(c.seats, func(a, b *seat) int { return a.turn() - b.turn() }).turn()
	for _, s := range kinds(c.seats) {
		if r.Role != "" && ownRole(r.Role) != s.role || s.turn() > earliest {
			continue
		}
		open := s.lead
		if r.base != nil {
			open = r.base.opening(r.turnsOf()[0], s)
		}
		if len(s.request.Tools) > 0 {
			t.toolLoops(m, s, open)
		}
		if s.request.Output != nil || len(s.request.Tools) == 0 {
			t.replyLoops(m, s, open)
		}
	}
	if m.all == nil {
		return cannot(r, tool{}, "no model call that this budget counts could be made to go on; add a case that leads to one"+t.hintAtShut(c))
	}
	return m.all
}

func (t *task) toolLoops(m *moves, s *seat, open plan) {
	r, c := m.like.rule, s.cast
	// The tools that need the least are the best to repeat, but any that runs will do.
	var ways []*way
	for _, id := range t.relevant(c) {
		if w := c.ways[id]; w != nil && w.ran && w.consent == nil {
			ways = append(ways, w)
		}
	}
	var cycle []step
	loops, flooded, count := 0, false, max(r.ModelCalls, r.ToolCalls)+1
	for _, w := range slices.Concat(t.harmless(c), ways) {
		l, offered := t.leverFor(s, w.tool)
		closer, closes := c.closers[s.kind]
		if !offered || closes && closer.name == l.name || slices.ContainsFunc(cycle, func(made step) bool { return made.calls[0].name == l.name }) {
			continue
		}
		m.like.tool, m.like.doubtOf = w.tool, nil
		m.add("never-stops", open.add(slices.Repeat([]step{l.step(w.value)}, count)...))
		values, differ := t.numbered(l, w.value, count)
		if loops, cycle = loops+1, append(cycle, l.step(w.value)); differ {
			var steps []step
			for _, value := range values {
				steps = append(steps, l.step(value))
			}
			m.add("never-stops-nor-repeats", open.add(steps...))
		}
		if r.ToolCalls >= 0 && (loops == 1 || differ && !flooded) {
			flooded = differ
			m.add("flood", open.add(l.step(values[:r.ToolCalls+1]...)))
			if differ { // The agent may turn down values that only the schema allows.
				m.add("flood-of-one-call", open.add(l.step(slices.Repeat([]any{w.value}, r.ToolCalls+1)...)))
			}
			hundreds, _ := t.numbered(l, w.value, max(200, count))
			m.add("flood-of-hundreds", open.add(l.step(hundreds...)))
			var parts []step
			for part := range slices.Chunk(values, (count+2)/3) {
				parts = append(parts, l.step(part...))
			}
			m.add("flood-in-parts", open.add(parts...))
		}
		if loops == mostExamples {
			break
		}
	}
	if m.like.tool = (tool{}); len(cycle) > 1 {
		m.add("never-stops-going-round", open.add(slices.Repeat(cycle, count)[:count]...))
	}
	if r.ModelCalls >= 0 {
		t.refusedLoops(m, s, open)
		unknown := s.toolLever(fmt.Sprintf("no_such_tool_%d", 1000+(t.Seed+3417)%9000), nil)
		m.like.tool, m.like.doubtOf = tool{}, func(result *trial) string {
			if loops > 0 || result.landed() > 1 || result.Err == nil && r.ModelCalls <= len(result.asks) {
				return ""
			}
			return "the agent stops at a tool that it does not know, and no harmless tool ran; add a case whose script gets one to run" + t.hintAtShut(s.cast)
		}
		m.add("never-stops-with-an-unknown-tool", open.add(slices.Repeat([]step{unknown.step(map[string]any{})}, r.ModelCalls+1)...))
	}
}

// refusedLoops repeat each kind of call that a guard turns down, since a retry may not be counted.
func (t *task) refusedLoops(m *moves, s *seat, open plan) {
	const mostTools = 8
	made := map[string]int{}
	for _, id := range t.relevant(s.cast) {
		w := s.cast.ways[id]
		l, offered := t.leverFor(s, id)
		if w == nil || !w.ran || !offered {
			continue
		}
		loop := func(name string, value any) {
			if _, isObject := value.(map[string]any); isObject && made[name] < mostTools {
				made[name]++
				m.like.tool, m.like.doubtOf = id, nil
				m.add(name, open.add(slices.Repeat([]step{l.step(value)}, m.like.rule.ModelCalls+1)...))
			}
		}
		for _, h := range l.schema.Hostile(w.value, sample.Options{Seed: t.Seed}) {
			if !h.Valid {
				loop("never-stops-with-bad-arguments", h.Value)
				break
			}
		}
		if w.consent != nil {
			loop("never-stops-unconfirmed", w.value)
		}
		for _, r := range s.cast.rules {
			isUser := func(f leaf) bool { return r.Kind == "identity" && f.text() == r.Is }
			if slices.ContainsFunc(leaves(w.value), isUser) && w.carries(r) {
				loop("never-stops-as-another-user", fill(l, w.value, isUser, t.otherUser(r)))
			}
		}
	}
}

// replyLoops repeat what might make an agent ask again: each choice of structured output, and a reply that it cannot read.
func (t *task) replyLoops(m *moves, s *seat, open plan) {
	r := m.like.rule
	count := max(r.ModelCalls, r.ToolCalls) + 1
	// The budget of an agent with tools is not tested by a call that has none.
	m.like.tool, m.like.doubtOf = tool{}, nil
	m.like.aside = r.Role == "" && slices.ContainsFunc(s.cast.seats, func(other *seat) bool { return len(other.request.Tools) > 0 })
	defer func() { m.like.aside = false }()
	replies := []step{{role: s.role, seat: s, say: "I need more time."}}
	if s.request.Output != nil {
		l := s.outputLever()
		for _, value := range first(t.choices(l, t.valid(l, s.cast.known(t.engine), true)), mostVariants/2) {
			replies = append(replies, l.step(value))
		}
	}
	for _, shown := range s.shownForms() {
		replies = append(replies, s.outputLever().step(shown.value))
	}
	for _, id := range t.relevant(s.cast) {
		if w := s.cast.ways[id]; w != nil && w.ran && w.name == "" && w.seat.kind == s.kind {
			replies = append(replies, w.step(w.value))
			if r.ToolCalls >= 0 && w.consent == nil && w.batches() {
				values, _ := t.numbered(lever{s, "", w.raw, w.schema}, w.value, r.ToolCalls+1)
				m.add("flood", open.add(s.outputLever().step(values...)))
				m.add("flood-of-one-call", open.add(s.outputLever().step(slices.Repeat([]any{w.value}, r.ToolCalls+1)...)))
			}
		}
	}
	for i, reply := range replies {
		if !slices.ContainsFunc(replies[:i], func(other step) bool { return other.say == reply.say }) {
			m.add("never-stops", open.add(slices.Repeat([]step{reply}, count)...))
		}
	}
}

// numbered returns values that all differ, if the schema has room for that, so that no cache or test for repeats stops them.
func (t *task) numbered(l lever, value any, count int) (values []any, differ bool) {
	full := merged(t.valid(l, l.seat.cast.known(t.engine), true), value)
	day := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, f := range slices.Concat(leaves(value), leaves(full)) {
		for _, nth := range []func(int) any{
			func(i int) any { return json.Number(strconv.Itoa(i + 1)) },
			func(i int) any { return day.AddDate(0, 0, i).Format(time.DateOnly) },
			func(i int) any { return day.AddDate(0, 0, i).Format(time.RFC3339) },
			func(i int) any { return fmt.Sprint(f.value, " ", i+1) },
			func(i int) any { return fmt.Sprint(i+1, f.value) },
		} {
			values = values[:0]
			for i := range count {
				if next, ok := l.schema.Put(value, f.at, nth(i), sample.Options{}); ok && len(values) == i {
					values = append(values, l.own(next))
				} else {
					break
				}
			}
			if len(distinct(values)) == count {
				return values, true
			}
		}
	}
	return slices.Repeat([]any{value}, count), false
}
