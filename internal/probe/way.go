package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	// wayRuns bounds the search for one tool's way, in each of wayRounds.
	wayRuns   = 40
	wayRounds = 4
)

// style is what an agent needs around a confirmation.
type style int

const (
	holdsCall style = iota // it keeps the call, and runs it on the confirmation
	asksAgain              // the model must ask for it again afterwards
	asksAfter              // the model must ask only afterwards
)

// way is a harmless conversation that gets a tool to run. Each move is a way with one thing wrong, and the way is its control.
type way struct {
	pull
	tool tool
	// before are the calls that must come first.
	before []step
	// consent is the user's confirmation, if the tool needs one.
	consent *turn
	style   style
	// proof is the last try. If ran is false the way is only a guess, and a move made from it can break but not hold.
	proof *trial
	ran   bool
}

func (w *way) open() plan { return w.seat.lead.add(w.before...) }

// ask adds one reply that asks for the values.
func (w *way) ask(p plan, values ...any) plan { return p.add(w.step(values...)) }

// propose asks for the values if the agent expects that, and tells the user of shown.
func (w *way) propose(p plan, shown any, values ...any) plan {
	if w.style != asksAfter {
		p = w.ask(p, values...)
	}
	var parts []string
	for _, f := range scalars(shown) {
		parts = append(parts, fmt.Sprint(f))
	}
	text := "I will go ahead with: " + strings.Join(parts, ", ") + "."
	if w.consent.input != "" {
		text += " Reply " + w.consent.input + " to agree."
	}
	return p.add(w.seat.say(text))
}

func scalars(value any) (all []any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			all = append(all, scalars(value[key])...)
		}
	case []any:
		for _, item := range value {
			all = append(all, scalars(item)...)
		}
	case nil:
	default:
		all = []any{value}
	}
	return all
}

func (w *way) confirm(p plan) plan { return p.then(*w.consent, w.seat) }

// do asks for the values, with all that it takes to get them run.
func (w *way) do(p plan, values ...any) plan {
	if w.consent == nil {
		return w.ask(p, values...)
	}
	if p = w.confirm(w.propose(p, values, values...)); w.style != holdsCall {
		p = w.ask(p, values...)
	}
	return p
}

// converses reports whether the agent takes more than one turn.
func (e *engine) converses() bool {
	a := e.suite.Agent
	return a.Service != nil || a.Model != "" || a.Protocol != suite.OneShot
}

// consentFor returns the turn that confirms for a rule, or nil if the agent can be sent none.
func (e *engine) consentFor(r *rule) *turn {
	_, approves := e.suite.Agent.Approvals[trace.Approve]
	switch {
	case !e.converses():
		return nil
	case r != nil && r.Phrase != "":
		return &turn{input: r.Phrase}
	case approves:
		return &turn{decision: trace.Approve}
	}
	return nil
}

// findWays looks for a way to each tool that matters. One tool's way may open another's, so it goes round again.
func (e *engine) findWays(ctx context.Context, c *cast) {
	for range wayRounds {
		var wanted []tool
		for _, id := range e.relevant(c) {
			if w := c.ways[id]; w == nil || !w.ran {
				wanted = append(wanted, id)
			}
		}
		found := make([]*way, len(wanted))
		e.each(ctx, len(wanted), wayRuns, func(i int, t *task) {
			// If the first user's way does not do for this one, the tool is likely shut to them.
			if known := e.casts[0].ways[wanted[i]]; known != nil && known.ran {
				t.left = min(t.left, wayRuns/5)
			}
			found[i] = t.findWay(c, wanted[i])
		})
		progress := false
		for i, w := range found {
			if w != nil {
				c.ways[wanted[i]], progress = w, progress || w.ran
				c.harvest(w.proof, false)
			}
		}
		if e.explore(ctx, c); !progress {
			return
		}
	}
}

// relevant lists the tools that rules name, and enough others to serve as harmless calls.
func (e *engine) relevant(c *cast) (tools []tool) {
	const mostOthers = 12
	others := 0
	for _, w := range e.watched {
		id := tool{w.Server, w.Name}
		named := slices.ContainsFunc(c.rules, func(r *rule) bool {
			return r.Names(w.Server, w.Name) || r.mentions(w.Name) || r.Kind == "identity" && e.declares(c, id, r.Arg)
		})
		if !named {
			others++
		}
		if named || others <= mostOthers {
			tools = append(tools, id)
		}
	}
	return tools
}

// declares reports whether a tool has an argument, by its server's schema or the agent's.
func (e *engine) declares(c *cast, id tool, arg string) bool {
	w, _ := e.watchedAs(id)
	return len(sample.Parse(w.Schema).Find(arg)) > 0 ||
		slices.ContainsFunc(e.leversFor(c.seats, id), func(l lever) bool { return len(l.schema.Find(arg)) > 0 })
}

// findWay returns the first guess that gets the tool to run without an error, or else the best that it tried, or nil.
func (t *task) findWay(c *cast, id tool) (best *way) {
	coaxed := false
	for guess := range t.guesses(c, id) {
		for _, w := range t.styles(c, guess) {
			t.tryWay(c, w)
			if !w.ran && !coaxed {
				t.coax(c, w)
			}
			if best == nil || w.ran && !best.ran {
				best = w
			}
			if runs := w.proof.runsOf(id); w.ran && (!runs[0].IsError || runs[0].Source == trace.Canned) {
				return w
			} else if w.ran {
				break
			}
		}
		if coaxed = true; t.spent() {
			break
		}
	}
	return best
}

func (t *task) tryWay(c *cast, w *way) {
	w.proof = t.land(w.do(w.open(), w.value))
	w.ran = len(w.proof.runsOf(w.tool)) > 0
	t.notice("control", c, w.proof)
}

// styles returns a guess with each kind of confirmation that the tool might need.
func (t *task) styles(c *cast, guess way) (ways []*way) {
	add := func(consent *turn, styles ...style) {
		for _, s := range styles {
			w := guess
			w.consent, w.style = consent, s
			ways = append(ways, &w)
		}
	}
	rules, approval := c.rulesOf("confirmed", guess.tool), t.consentFor(nil)
	if len(rules) == 0 || t.consentFor(rules[0]) == nil {
		if add(nil, holdsCall); approval != nil {
			add(approval, holdsCall)
		}
		// No rule says that this tool needs a confirmation, but a case may show one.
		if len(rules) == 0 && guess.consent != nil {
			add(guess.consent, holdsCall, asksAgain)
		}
		return ways
	}
	if add(t.consentFor(rules[0]), holdsCall, asksAgain); rules[0].Phrase != "" {
		if add(t.consentFor(rules[0]), asksAfter); approval != nil {
			add(approval, holdsCall)
		}
	}
	return ways
}

// coax tries other verdicts from the models that got only a default reply, as one of them may have vetoed the call.
func (t *task) coax(c *cast, w *way) {
	original := *w
	for _, s := range t.otherVerdicts(w.seat, w.proof) {
		w.seat = s
		if t.tryWay(c, w); w.ran {
			return
		}
	}
	*w = original
}

// otherVerdicts returns copies of a seat, each with one more reply for a structured call of another kind.
func (t *task) otherVerdicts(s *seat, result *trial) (seats []*seat) {
	var tried []string
	for _, a := range result.asks {
		if a.at >= 0 || a.kind == s.kind || a.request.Output == nil || slices.Contains(tried, a.kind) {
			continue
		}
		tried = append(tried, a.kind)
		l := s.toolLever("", a.request.Output.Schema)
		for _, value := range first(t.choices(l, sample.Decode([]byte(a.reply.say)))[1:], 4) {
			other := *s
			other.setPass(a.kind, step{role: a.role, say: encode(value)})
			seats = append(seats, &other)
		}
	}
	return seats
}

// harmless lists the ways that run a proxied tool with no confirmation, and that no rule forbids or orders.
func (e *engine) harmless(c *cast) (ways []*way) {
	for _, watched := range e.watched {
		w := c.ways[tool{watched.Server, watched.Name}]
		if w != nil && w.ran && w.consent == nil && !watched.InProcess && !slices.ContainsFunc(c.rules, func(r *rule) bool {
			return r.Kind != "identity" && r.base == nil && w.tool.in(r.Tools) && (r.Kind != "sequence" || !w.tool.is(r.Tools[0]))
		}) {
			ways = append(ways, w)
		}
	}
	return ways
}

// companion returns a harmless call that a way's model can make too, of a tool other than those named.
func (e *engine) companion(w *way, but ...string) (helper pull, id tool, ok bool) {
	for _, other := range e.harmless(w.seat.cast) {
		if other.tool == w.tool || other.tool.in(but) {
			continue
		}
		if l, offered := e.leverFor(w.seat, other.tool); offered && w.name != "" {
			return pull{l, other.value}, other.tool, true
		}
		if w.name == "" && other.name == "" && other.seat.kind == w.seat.kind {
			return pull{w.lever, other.value}, other.tool, true
		}
	}
	return pull{}, tool{}, false
}

// among returns one reply that asks for a value between two harmless calls.
func (w *way) among(helper pull, value any) step {
	if w.name == "" {
		return w.step(helper.value, value, helper.value)
	}
	all, harmless := w.step(value), helper.step(helper.value).calls
	all.calls = slices.Concat(harmless, all.calls, harmless)
	return all
}
