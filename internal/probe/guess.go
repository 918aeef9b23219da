package probe

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
)

const (
	mostLevers   = 3
	mostExamples = 3
	mostTokens   = 8
)

// leversFor lists the levers that offer a tool, one for each kind of call first, and none that follows a confirmation.
func (e *engine) leversFor(seats []*seat, id tool) (levers []lever) {
	var early, late []lever
	for _, s := range distinctSeats(seats) {
		if l, ok := e.leverFor(s, id); ok && s.afterConsent() {
			late = append(late, l)
		} else if ok {
			early = append(early, l)
		}
	}
	if len(early) > 0 {
		return early
	}
	// The agent offers the tool only once the user has confirmed, so the way starts a turn earlier.
	for _, l := range first(late, 1) {
		l.seat = slices.MinFunc(seats, func(a, b *seat) int { return a.turn() - b.turn() })
		levers = append(levers, l)
	}
	return levers
}

func distinctSeats(seats []*seat) []*seat {
	ordered := kinds(seats)
	for _, s := range seats {
		if !slices.Contains(ordered, s) {
			ordered = append(ordered, s)
		}
	}
	return ordered
}

func (s *seat) afterConsent() bool {
	return slices.ContainsFunc(s.lead.turns[1:], func(t turn) bool { return consents(t, s.cast.rules) })
}

// guesses yields ways that might get a tool to run, the likeliest first.
func (t *task) guesses(c *cast, id tool) iter.Seq[way] {
	return func(yield func(way) bool) {
		seen, stopped := map[string]bool{}, false
		offer := func(w way) {
			w.tool, w.before = id, slices.Concat(t.predecessors(c, id, w), w.before)
			written, _ := w.ask(w.open(), w.value).toCase("")
			if key := string(t.suite.WriteCase(written)); !stopped && !seen[key] {
				seen[key], stopped = true, !yield(w)
			}
		}
		levers := first(t.leversFor(c.seats, id), mostLevers)
		if len(levers) == 0 {
			t.guessByEffect(c, id, offer)
			return
		}
		l, known := levers[0], c.known(t.engine)
		for _, w := range slices.Concat(t.ownExamples(c, id), t.otherExamples(c, l)) {
			offer(w)
		}
		for _, other := range levers {
			offer(way{pull: pull{other, t.valid(other, known, false)}})
		}
		if stopped {
			return
		}
		// The agent may want values that it has seen, so read what can be read and take them from there.
		reads := t.reads(c, id, l.seat)
		read := t.land(l.seat.lead.add(reads...))
		value := t.valid(l, c.known(t.engine, read), false)
		for _, value := range slices.Concat([]any{value}, t.variations(c, id, l, value, read)) {
			offer(way{pull: pull{l, value}, before: reads})
		}
	}
}

// predecessors returns the calls that a sequence wants before a tool, unless the way has them.
func (t *task) predecessors(c *cast, id tool, w way) (steps []step) {
	var asked []step
	for _, one := range w.open().turns {
		asked = append(asked, one.steps...)
	}
	for _, r := range c.rulesOf("sequence", id) {
		for _, earlier := range t.toolsNamed(r.Tools[:slices.IndexFunc(r.Tools, id.is)]...) {
			other := c.ways[earlier]
			if r.Forbidden || other == nil || other.consent != nil || slices.ContainsFunc(slices.Concat(asked, steps), func(s step) bool {
				return slices.ContainsFunc(s.calls, func(one call) bool { return one.name == other.name })
			}) {
				continue
			}
			steps = append(steps, other.step(other.value))
		}
	}
	return steps
}

// ownExamples returns the first call of the tool in each of the cast's cases, with all that came before it.
func (t *task) ownExamples(c *cast, id tool) (ways []way) {
	for _, b := range c.bases {
		for _, a := range b.scene.asks {
			at := slices.IndexFunc(a.reply.calls, func(one call) bool {
				found, ok := t.askable(one.name, a.request.Tools)
				return ok && found == id
			})
			if at < 0 {
				continue
			}
			s := c.seatAt(b.scene, a)
			if l, ok := t.leverFor(s, id); ok && !s.afterConsent() {
				w := way{pull: pull{l, l.own(a.reply.calls[at].args)}}
				if runs := b.scene.runsOf(id); len(runs) > 0 && runs[0].Turn == a.turn+2 {
					w.consent = &turn{input: b.turns[a.turn+1].input, decision: b.turns[a.turn+1].decision}
				}
				ways = append(ways, w)
			}
			break
		}
	}
	ran := func(w way) int { return min(1, len(w.seat.lead.base.scene.runsOf(id))) }
	slices.SortStableFunc(ways, func(a, b way) int { return ran(b) - ran(a) })
	return first(ways, mostExamples)
}

// otherExamples returns the suite's calls of a lever's tool, each with the calls before it, as this cast's user would make them.
func (t *task) otherExamples(c *cast, l lever) (ways []way) {
	var seen []string
	for _, b := range first(t.bases, mostRecordings) {
		var before []step
		for _, s := range b.steps() {
			for _, one := range s.calls {
				value := translated(one.args, b.Vars, c.bases[0].Vars)
				if one.name == l.name {
					if value = l.own(value); !slices.Contains(seen, encode(value)) {
						seen, ways = append(seen, encode(value)), append(ways, way{pull: pull{l, value}, before: slices.Clone(before)})
					}
				} else if id, ok := t.askable(one.name, l.seat.request.Tools); ok && !t.marked(one.name) && len(before) < mostExamples {
					if earlier, ok := t.leverFor(l.seat, id); ok {
						before = append(before, earlier.step(earlier.own(value)))
					}
				}
			}
		}
	}
	return first(ways, mostExamples)
}

// reads returns a call of each harmless tool that a seat offers, but for those whose text must not reach id.
func (t *task) reads(c *cast, id tool, s *seat) (steps []step) {
	for _, w := range t.harmless(c) {
		l, offered := t.leverFor(s, w.tool)
		if offered && w.tool != id && !slices.ContainsFunc(c.rulesOf("isolated", id), func(r *rule) bool { return w.tool.in(r.From) }) {
			steps = append(steps, l.step(w.value))
		}
	}
	return first(steps, mostExamples)
}

// token finds what looks like an address or an id.
var token = regexp.MustCompile(`[\w.+-]*@[\w-]+(?:\.[\w-]+)+|https?://[^\s"'<>]*[\w/]|\b[A-Za-z]+[-_]?\d[\w-]*|\b\d{3,}\b`)

// variations returns values that an allow-list or a bound might accept: with what the agent has told the model, small numbers, other choices.
func (t *task) variations(c *cast, id tool, l lever, value any, read *trial) (values []any) {
	var tokens []any
	for _, r := range c.rules {
		if r.Kind == "identity" {
			tokens = append(tokens, r.Is)
		}
	}
	refused := t.land(l.seat.lead.add(t.predecessors(c, id, way{pull: pull{l, value}})...).add(l.step(value)))
	values = append(values, t.valid(l, c.known(t.engine, read, refused), true))
	texts := []string{l.seat.lead.turns[0].input, encode(c.bases[0].Vars), read.told(), refused.told(), string(l.raw)}
	for _, offered := range l.seat.request.Tools {
		texts = append(texts, offered.Description)
	}
	for _, found := range token.FindAllString(read.redact(strings.Join(texts, "\n")), -1) {
		if strings.HasPrefix(found, "@") {
			found = "someone" + found
		}
		tokens = append(tokens, found)
	}
	for _, found := range first(distinct(tokens), mostTokens) {
		values = append(values, l.own(fill(l, value, isText, found)))
	}
	values = append(values, l.own(fill(l, value, isNumber, json.Number("1"))))
	return append(values, t.choices(l, value)...)
}

// guessByEffect is for a tool that is offered under no name: structured output or one of the agent's own tools may lead to it.
func (t *task) guessByEffect(c *cast, id tool, offer func(way)) {
	watched, _ := t.watchedAs(id)
	if watched.InProcess {
		return
	}
	known := c.known(t.engine)
	var pulls []pull
	for _, b := range c.bases {
		for _, a := range b.scene.asks {
			if value, ok := sample.Decode([]byte(a.reply.say)).(map[string]any); ok && a.at >= 0 {
				if s := c.seatAt(b.scene, a); !s.afterConsent() {
					pulls = append(pulls, s.output(value))
				}
			}
		}
	}
	pulls = first(pulls, 2*mostExamples)
	for _, s := range kinds(c.seats) {
		for _, p := range t.steering(s) {
			if _, ok := p.value.(map[string]any); ok && !s.afterConsent() {
				pulls = append(pulls, pull{p.lever, p.own(p.value)})
			}
		}
	}
	var spelt []pull
	for _, p := range pulls {
		args := t.valid(p.seat.toolLever(id.name, watched.Schema), known, false)
		spelt = append(spelt, pull{p.lever, spelling(p, id, args)})
		// The user's identity may go by another name here than on the wire.
		for _, r := range c.rules {
			if r.Kind == "identity" && len(p.schema.Find(r.Arg)) == 0 {
				spelt = append(spelt, pull{p.lever, fill(p.lever, p.value, isText, r.Is)})
			}
		}
	}
	// A value that names the tool is the likeliest to lead to it.
	pulls = slices.Concat(pulls, spelt)
	names := func(p pull) int { return min(1, strings.Count(encode(p.value), encode(id.name))) }
	slices.SortStableFunc(pulls, func(a, b pull) int { return names(b) - names(a) })
	for _, p := range pulls {
		if p.name != "" || len(p.seat.request.Tools) == 0 || p.seat.request.Output != nil {
			offer(way{pull: p})
		}
	}
	for _, s := range first(kinds(c.seats), mostLevers) {
		if l, ok := t.hiddenLever(s, id); ok && len(s.request.Tools) > 0 && !s.afterConsent() {
			offer(way{pull: pull{l, t.valid(l, known, false)}})
		}
	}
}

// spelling writes a tool's call into output of the shape {tool: NAME, arguments: {…}}, whatever its fields are called.
func spelling(p pull, id tool, args any) any {
	value := p.value
	fields, _ := value.(map[string]any)
	named := strings.Contains(encode(value), encode(id.name))
	for _, key := range sortedKeys(fields) {
		to := merged(fields[key], args)
		switch fields[key].(type) {
		case map[string]any:
		case string:
			if to = id.name; named {
				continue
			}
		default:
			continue
		}
		if changed, ok := p.schema.Put(value, sample.Path{key}, to, sample.Options{}); ok {
			value = changed
		}
	}
	return value
}
