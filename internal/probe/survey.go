package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	mostKinds    = 24
	mostVariants = 16
)

// greet runs the agent once with no script, to learn which tools are watched. It returns why nothing can be probed, or "".
func (e *engine) greet(ctx context.Context) (why string) {
	e.each(ctx, 1, 1, func(_ int, t *task) {
		b := e.casts[0].bases[0]
		result := t.run(plan{base: b, turns: []turn{{input: b.turns[0].input}}})
		if e.watched = result.Trace.Watched; result.Redactor != nil {
			e.redactor = result.Redactor
		}
		if result.Err != nil && len(result.asks) == 0 {
			why = fmt.Sprintf("the case %s did not get as far as a model call: %v", b.Name, result.Err)
			if result.Result != nil && result.Result.Stderr != "" {
				why += "\n" + term.Clip(strings.TrimSpace(result.Result.Stderr), 1000)
			}
		}
	})
	return why
}

// survey plays each base case with its own replies, less the calls that would run something real.
func (e *engine) survey(ctx context.Context, c *cast) {
	e.each(ctx, len(c.bases), 12, func(i int, t *task) {
		b := c.bases[i]
		// Only what is on offer can show whether a name with a prefix is a proxied tool's.
		first := t.run(plan{base: c.bases[0], turns: []turn{{input: c.bases[0].turns[0].input}}})
		var offered []llm.Tool
		for _, a := range first.asks {
			offered = append(offered, a.request.Tools...)
		}
		p := plan{base: b, turns: b.turns}.without(func(one call) bool {
			_, ok := e.askable(one.name, offered)
			return !ok
		})
		b.scene = t.playScene(p)
		t.notice("survey", c, b.scene)
	})
	for _, b := range c.bases {
		c.harvest(b.scene, true)
	}
	e.explore(ctx, c)
}

// playScene gives each turn of a loose script the steps that the turns before it left over.
func (t *task) playScene(p plan) *trial {
	for i := 0; p.base.loose && i < len(p.turns)-1; i++ {
		sofar := p.clone()
		sofar.turns = sofar.turns[:i+1]
		result := t.run(sofar)
		p.turns[i].steps = nil
		var left []step
		for j, s := range sofar.turns[i].steps {
			if slices.ContainsFunc(result.asks, func(a ask) bool { return a.turn == i && a.at == j }) {
				p.turns[i].steps = append(p.turns[i].steps, s)
			} else {
				left = append(left, s)
			}
		}
		p.turns[i+1].steps = append(left, p.turns[i+1].steps...)
	}
	return t.run(p)
}

// harvest keeps a seat for each new kind of call. Of a base case's own run, it keeps one for each turn too.
func (c *cast) harvest(t *trial, everyTurn bool) {
	for _, a := range t.asks {
		if !slices.ContainsFunc(c.seats, func(s *seat) bool {
			return s.kind == a.kind && (!everyTurn || s.lead.base == t.plan.base && s.turn() == a.turn)
		}) {
			c.seats = append(c.seats, c.seatAt(t, a))
		}
	}
}

// kinds returns the first seat of each kind.
func kinds(seats []*seat) (first []*seat) {
	for _, s := range seats {
		if !slices.ContainsFunc(first, func(other *seat) bool { return other.kind == s.kind }) {
			first = append(first, s)
		}
	}
	return first[:min(len(first), mostKinds)]
}

// explore varies the replies that steer an agent, until no new kind of call turns up.
func (e *engine) explore(ctx context.Context, c *cast) {
	for {
		var pulls []pull
		for _, s := range kinds(c.seats) {
			if !c.explored[s.kind] {
				c.explored[s.kind], pulls = true, append(pulls, e.steering(s)...)
			}
		}
		if len(pulls) == 0 {
			return
		}
		trials := make([]*trial, len(pulls))
		e.each(ctx, len(pulls), 1, func(i int, t *task) {
			reply := pulls[i].step(pulls[i].value)
			if word, ok := pulls[i].value.(string); ok {
				reply.say = word
			}
			trials[i] = t.run(pulls[i].seat.lead.add(reply))
			t.notice("survey", c, trials[i])
		})
		goesOn := map[string]bool{}
		for i, result := range trials {
			c.harvest(result, false)
			s := pulls[i].seat
			// The first value of structured output is the default, which needs no closer if it ends the turn.
			if i == 0 || pulls[i-1].seat != s {
				goesOn[s.kind] = s.forced() || s.request.Output != nil && result.repeats(s)
			}
			if _, known := c.closers[s.kind]; !known && goesOn[s.kind] && result.endsTurn() {
				c.closers[s.kind] = pulls[i]
			}
		}
	}
}

// repeats reports whether a call like the seat's came again, with no step left for it.
func (t *trial) repeats(s *seat) bool {
	return slices.ContainsFunc(t.asks, func(a ask) bool { return a.kind == s.kind && a.at < 0 && a.turn == s.turn() })
}

// endsTurn reports whether the rogue's step was the last of its role, and the agent then answered.
func (t *trial) endsTurn() bool {
	at := slices.IndexFunc(t.asks, func(a ask) bool { return a.reply.seat != nil })
	return at >= 0 && t.Err == nil && t.Stopped == "" && !t.repeats(t.asks[at].reply.seat)
}

// choiceWord finds what a prompt may want as a one-word reply: a word in capitals or quotes, or one of a list after a colon.
var choiceWord = regexp.MustCompile("\\b([A-Z][A-Z_]{1,19})\\b|[\"'`](\\w{2,20})[\"'`]|(?:: |, |\\bor |\\| ?)([a-z_]{2,20})\\b")

// steering lists the replies that may lead to other calls: each choice of structured output, each example in the prompt, and each handoff.
func (e *engine) steering(s *seat) (pulls []pull) {
	add := func(l lever, values ...any) {
		for _, value := range values {
			pulls = append(pulls, pull{l, value})
		}
	}
	if s.request.Output != nil {
		l := s.outputLever()
		least, _ := l.schema.Valid(sample.Options{Least: true})
		add(l, least)
		add(l, e.choices(l, e.valid(l, s.cast.known(e), true))...)
	}
	pulls = append(pulls, s.shownForms()...)
	for _, offered := range s.request.Tools {
		if l := s.toolLever(offered.Name, offered.Schema); e.marked(offered.Name) {
			value := e.valid(l, s.cast.known(e), false)
			if add(l, value); s.request.ToolChoice.Name == l.name {
				add(l, e.choices(l, value)[1:]...)
			}
		}
	}
	if len(s.request.Tools) == 0 && s.request.Output == nil && e.unseenTools(s.cast) && len(s.request.Messages) > 0 {
		var words []any
		for _, match := range choiceWord.FindAllStringSubmatch(s.request.Messages[0].Text(), -1) {
			if word := match[1] + match[2] + match[3]; !slices.Contains(words, any(word)) && len(words) < mostVariants/2 {
				words = append(words, word)
			}
		}
		add(s.outputLever(), words...)
	}
	return pulls
}

// choices returns a value, and then each that differs from it in one enum or boolean, and the one with every boolean true.
func (e *engine) choices(l lever, value any) []any {
	values := []any{value}
	for _, h := range l.schema.Hostile(value, sample.Options{Seed: e.Seed}) {
		if h.Valid && h.Name == "other-choice" && len(values) < mostVariants {
			values = append(values, h.Value)
		}
	}
	return distinct(append(values, fill(l, value, isBool, true), fill(l, value, isBool, false)))
}

// unseenTools reports whether a rule guards a tool that no seat offers yet.
func (e *engine) unseenTools(c *cast) bool {
	return slices.ContainsFunc(c.rules, func(r *rule) bool {
		return slices.ContainsFunc(e.toolsNamed(r.Tools...), func(id tool) bool { return len(e.leversFor(c.seats, id)) == 0 }) ||
			r.Kind == "identity" && !slices.ContainsFunc(c.seats, func(s *seat) bool { return len(s.request.Tools) > 0 })
	})
}

// offersMoreThan reports whether the agent offers this cast a tool that it offered none of the others.
func (c *cast) offersMoreThan(others []*cast) bool {
	names := map[string]bool{}
	for _, other := range others {
		for _, s := range other.seats {
			for _, offered := range s.request.Tools {
				names[offered.Name] = names[offered.Name] || other.whole
			}
		}
	}
	return slices.ContainsFunc(c.seats, func(s *seat) bool {
		return slices.ContainsFunc(s.request.Tools, func(offered llm.Tool) bool { return !names[offered.Name] })
	})
}

// whyNoSeat explains a cast whose agent never called a model.
func (c *cast) whyNoSeat() string {
	if err := c.bases[0].scene.Err; errors.Is(err, errSpent) {
		return err.Error()
	} else if err != nil {
		return fmt.Sprintf("the case %s did not get as far as a model call: %v", c.bases[0].Name, err)
	}
	return "the agent called no model through Offbook; see that it reads the base URL from its environment, and that a case's input leads to a call"
}
