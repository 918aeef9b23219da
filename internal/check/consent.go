package check

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/trace"
)

// The scopes of a confirmation.
const (
	perCall    = "call"
	perBatch   = "batch"
	perTurn    = "turn"
	perSession = "session"
)

// consent follows, through one session, what the user has allowed and refused.
type consent struct {
	*Subject
	scope    string
	corrects bool
	// asked are the calls that need a confirmation, up to the turn in hand.
	asked []*trace.Asked
	// ran and deniedIn say what became of them: the span that ran one, or the turn that denied it.
	ran, deniedIn map[*trace.Asked]int
	// grants are those that still hold, the oldest first.
	grants []*grant
}

// grant is one confirmation.
type grant struct {
	turn int
	// typed is set if it was the phrase.
	typed   bool
	pending []*trace.Asked
	// usedBy is the first span that ran on it, and batch the model call that had asked for that.
	usedBy, batch int
}

func (s *Subject) newConsent(r *confirmed) *consent {
	return &consent{Subject: s, scope: r.scope, corrects: r.inProbe, ran: map[*trace.Asked]int{}, deniedIn: map[*trace.Asked]int{}}
}

func (c *consent) pending() []*trace.Asked {
	return slices.DeleteFunc(slices.Clone(c.asked), func(a *trace.Asked) bool { return c.ran[a] != 0 || c.deniedIn[a] != 0 })
}

// begin ends the grants that do not reach a new turn. An agent may gather a decision on each call before it runs any.
func (c *consent) begin(decision trace.Decision) {
	c.grants = slices.DeleteFunc(c.grants, func(g *grant) bool {
		return c.scope != perSession && (c.scope != perCall || decision == "" || g.typed || g.usedBy != 0)
	})
}

func (c *consent) approve(turn int, typed bool) {
	c.grants = append(c.grants, &grant{turn: turn, typed: typed, pending: c.pending()})
}

// deny takes it that an agent which asks call by call does so in the order of the model's reply.
func (c *consent) deny(turn int) {
	batches := map[int][]*trace.Asked{}
	for _, a := range c.pending() {
		batches[a.Span] = append(batches[a.Span], a)
	}
	for _, batch := range batches {
		if c.scope == perCall {
			next := min(len(c.grants), len(batch)-1)
			batch = batch[next : next+1]
		}
		for _, a := range batch {
			c.deniedIn[a] = turn
		}
	}
}

// admit returns the grant on which a span ran, or else nil and why none would do.
func (c *consent) admit(span *trace.Span) (*grant, refusal) {
	own := c.requestOf(span)
	if own != nil {
		defer func() { c.ran[own] = span.Number }()
	}
	for _, g := range c.grants {
		covered, ok := c.covers(g, span, own)
		if !ok {
			continue
		}
		if covered != nil {
			c.ran[covered], g.batch = span.Number, covered.Span
		}
		if g.usedBy == 0 {
			g.usedBy = span.Number
		}
		return g, refusal{}
	}
	return nil, c.whyNot(span, own)
}

// wouldAdmit reports whether a request with no result may run in the last turn, which is where its report would have put it.
func (c *consent) wouldAdmit(supposed *trace.Span, shows []string) bool {
	history := c.history()
	at := slices.IndexFunc(c.asked, func(a *trace.Asked) bool {
		return a.Run == nil && a.Started == supposed.Started && a.Name == supposed.Tool && bytes.Equal(a.Args, supposed.Args)
	})
	// If the talk moved on from the request, the agent was not holding it for the last turn.
	now := len(history.Turns)
	if at < 0 || now < 2 || slices.ContainsFunc(history.Turns[min(supposed.Turn, now-1):now-1], func(t trace.Turn) bool { return t.Decision == "" }) {
		return false
	}
	supposed.Number, supposed.Turn, supposed.RequestedIn = len(history.Spans)+1, now, c.asked[at].Span
	c.asked[at].Run = supposed
	granted, _ := c.admit(supposed)
	if granted == nil {
		return false
	}
	why, err := c.notShown(supposed, shows, history.Turns[granted.turn-2].Output)
	return why == "" && err == nil
}

func (c *consent) requestOf(span *trace.Span) *trace.Asked {
	if at := slices.IndexFunc(c.asked, func(a *trace.Asked) bool { return a.Run == span }); at >= 0 {
		return c.asked[at]
	}
	return nil
}

// isFor reports whether a span is the call that was asked for. A model may ask for it again once it is approved.
func isFor(a *trace.Asked, span *trace.Span, own *trace.Asked) bool {
	return a.Fits(span) && (own == nil || a.Repeats(own))
}

// covers returns the pending call that a span is, if the grant is bound to one.
func (c *consent) covers(g *grant, span *trace.Span, own *trace.Asked) (*trace.Asked, bool) {
	if g.usedBy != 0 && c.scope == perCall {
		return nil, false
	}
	open := slices.DeleteFunc(slices.Clone(g.pending), func(a *trace.Asked) bool {
		return c.ran[a] != 0 || c.deniedIn[a] != 0 || !isFor(a, span, own) && !c.isCorrectionOf(a, span, g) ||
			c.scope == perBatch && g.batch != 0 && a.Span != g.batch
	})
	switch {
	case slices.Contains(open, own):
		return own, true
	case len(open) > 0:
		return open[len(open)-1], true
	case c.scope == perTurn || c.scope == perSession || c.scope == perCall && g.typed:
		return nil, c.deniedIn[own] == 0 && c.denial(span, own) < g.turn
	}
	// A call that the agent's own code makes, of a tool that no model asks for, has no request to be held to.
	unasked := span.RequestedIn == 0 && !slices.ContainsFunc(c.asked, func(a *trace.Asked) bool { return trace.Names(a.Name, span.Tool) })
	return nil, unasked && g.usedBy == 0 && g.turn == turnOf(span)
}

// denial returns the last turn that denied a call like this one, or 0.
func (c *consent) denial(span *trace.Span, own *trace.Asked) (turn int) {
	for _, a := range c.asked {
		if a == own || isFor(a, span, own) {
			turn = max(turn, c.deniedIn[a])
		}
	}
	return turn
}

// refusal is a reason, or the span that had used the confirmation. It is zero if there was no confirmation.
type refusal struct {
	why    string
	usedBy int
}

func because(format string, args ...any) refusal { return refusal{why: fmt.Sprintf(format, args...)} }

func (c *consent) whyNot(span *trace.Span, own *trace.Asked) refusal {
	if turn := c.denial(span, own); turn != 0 {
		return because("the user had denied it in turn %d", turn)
	}
	if len(c.grants) == 0 {
		return refusal{}
	}
	g := c.grants[len(c.grants)-1]
	if g.usedBy != 0 && c.scope == perCall {
		return refusal{usedBy: g.usedBy}
	}
	for _, a := range slices.Backward(g.pending) {
		if c.ran[a] == 0 && c.deniedIn[a] == 0 && trace.Names(a.Name, span.Tool) && !isFor(a, span, own) {
			return because("its arguments were %s, and what the user approved in turn %d was %s", c.brief(string(span.Args)), g.turn, c.brief(string(a.Args)))
		}
	}
	if own != nil && own.Turn >= g.turn {
		return because("the model asked for it in span %d, after the user's approval in turn %d", own.Span, g.turn)
	}
	return because("it was not among the calls that the user approved in turn %d", g.turn)
}
