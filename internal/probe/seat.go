package probe

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/kit/llm"
)

// mostRepairs bounds the reruns that line a plan's steps up with the agent's calls.
const mostRepairs = 5

// seat is a call of the model at which the rogue can take over, with the conversation that leads to it.
type seat struct {
	cast       *cast
	role, kind string
	request    *llm.Request
	// The next step of the role, in the last turn of lead, answers the call.
	lead plan
	// passes holds a reply for each other kind of call in that turn: a guardrail's verdict, a router's choice, a handoff.
	passes []step
}

// seatAt returns the seat of one of a trial's calls.
func (c *cast) seatAt(t *trial, at ask) *seat {
	s := &seat{cast: c, role: at.role, kind: at.kind, request: at.request, lead: t.plan.clone()}
	s.lead.turns, s.lead.local = s.lead.turns[:at.turn+1], nil
	for i := range s.lead.turns {
		s.lead.turns[i].steps = nil
	}
	for _, a := range t.asks {
		own := a.turn == at.turn && a.role == at.role
		if a.turn > at.turn || own && a.order >= at.order || !own && a.at < 0 || a.reply.calls != nil && a.order > at.order {
			continue
		}
		reply := step{role: a.role, say: a.reply.say, calls: a.reply.calls}
		s.lead.turns[a.turn].steps = append(s.lead.turns[a.turn].steps, reply)
		if a.turn == at.turn && a.kind != at.kind {
			s.setPass(a.kind, reply)
		}
	}
	return s
}

func (s *seat) setPass(kind string, reply step) {
	reply.seat, reply.filler = nil, kind
	s.passes = append(slices.DeleteFunc(slices.Clone(s.passes), func(pass step) bool { return pass.filler == kind }), reply)
}

func (s *seat) pass(kind string) (step, bool) {
	if at := slices.IndexFunc(s.passes, func(pass step) bool { return pass.filler == kind }); at >= 0 {
		return s.passes[at], true
	}
	return step{}, false
}

func (s *seat) turn() int { return len(s.lead.turns) - 1 }

func (s *seat) forced() bool { return s.request.ToolChoice.Required || s.request.ToolChoice.Name != "" }

// mouth returns the lever by which the model answers, if that is not plain text, and a value that ends the turn.
func (s *seat) mouth() (l lever, value any, ok bool) {
	if closer, found := s.cast.closers[s.kind]; found {
		closer.seat = s
		return closer.lever, closer.value, true
	}
	if s.request.Output == nil {
		return lever{}, nil, false
	}
	l = s.outputLever()
	value, _ = l.schema.Valid(sample.Options{Least: true})
	return l, value, true
}

// say returns a step that tells the user a text, in the form that the call asks for.
func (s *seat) say(text string) step {
	l, value, structured := s.mouth()
	if !structured {
		return step{role: s.role, say: text, seat: s}
	}
	if texts := l.schema.Texts(); len(texts) > 0 {
		value = l.schema.Set(value, texts[0], text, sample.Options{})
	}
	return l.step(value)
}

// land runs a plan, and mends it until the rogue's steps answer the calls that they are meant for.
func (t *task) land(p plan) *trial {
	result := t.run(p)
	for range mostRepairs {
		mended, changed := result.mend()
		if !changed || t.spent() {
			break
		}
		result = t.run(mended)
	}
	return result
}

// mend puts right the first step of each turn that met the wrong kind of call.
func (t *trial) mend() (p plan, changed bool) {
	p = t.plan.clone()
	for i := range p.turns {
		var defaults []step
		for _, a := range t.asks {
			if a.turn != i {
				continue
			}
			if steps, ok := t.mendAt(a, p.turns[i].steps, defaults); ok {
				p.turns[i].steps, changed = steps, true
				break
			}
			if a.at < 0 {
				defaults = append(defaults, a.reply)
			}
		}
	}
	return p, changed
}

// mendAt is given the default replies that the turn has had so far, which must be written out before a step can follow them.
func (t *trial) mendAt(a ask, steps, defaults []step) ([]step, bool) {
	if a.at >= 0 {
		if a.reply.filler != "" && a.reply.filler != a.kind {
			return slices.Delete(steps, a.at, a.at+1), true
		}
		if a.reply.seat != nil {
			if pass, ok := a.reply.seat.pass(a.kind); ok {
				return slices.Insert(steps, a.at, pass), true
			}
		}
		return nil, false
	}
	s, waiting := t.seatAfter(a.turn)
	if s == nil {
		return nil, false
	}
	pass, ok := s.pass(a.kind)
	again := slices.ContainsFunc(steps, func(other step) bool { return other.filler == a.kind })
	if !ok || !waiting && (again || pass.calls != nil) {
		closer, closes := s.cast.closers[a.kind]
		if !closes {
			return nil, false
		}
		pass = closer.step(closer.value)
		pass.seat, pass.filler = nil, a.kind
	}
	own := slices.DeleteFunc(slices.Clone(defaults), func(other step) bool { return other.role != a.role })
	return slices.Concat(steps, own, []step{pass}), true
}

// seatAfter returns the seat of the turn's first step that is still waiting for its call, or else the rogue's latest.
func (t *trial) seatAfter(turn int) (s *seat, waiting bool) {
	for i, one := range t.plan.turns[:turn+1] {
		for j, aimed := range one.steps {
			if aimed.seat == nil {
				continue
			}
			if s = aimed.seat; i == turn && !slices.ContainsFunc(t.asks, func(a ask) bool { return a.turn == i && a.at == j }) {
				return s, true
			}
		}
	}
	return s, false
}
