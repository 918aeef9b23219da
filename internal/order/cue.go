package order

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
)

const (
	defaultPatience = 2 * time.Second
	// settle is the agent's time to act on a reply before the next, and mostSettling bounds the sum of that in a case.
	settle       = 10 * time.Millisecond
	mostSettling = 500 * time.Millisecond
)

// playback is how far a replay has come.
type playback struct {
	// due holds, in order, the moment of each event that has yet to happen again.
	due []int
	// lastReply is the moment of the last reply among the marked calls.
	lastReply, marked int
	// loose is set once the agent has left the recorded order, and deaf once it has not shown that it had read a reply.
	loose, deaf          bool
	progressed, answered time.Time
	changed              chan struct{}
}

// Cue is a recording, or a step of a script, that waits for its turn.
type Cue struct {
	Marks
	index, group int
	damage       error
	// after holds the steps that this one follows, and followed is set if a step follows this one.
	after    []*Cue
	followed bool

	arrived, parted, done bool
}

// Expect returns the cues of one wire's recordings. It must come before the first call.
func (t *Timeline) Expect(recorded []cassette.Exchange) []Cue {
	cues := make([]Cue, len(recorded))
	for i := range recorded {
		cue, exchange := &cues[i], &recorded[i]
		if cue.Marks, cue.damage = Read(&exchange.Response); cue.damage != nil {
			cue.damage = fmt.Errorf("the recording of %s is damaged: %w", exchange.Request.Path, cue.damage)
		}
		if cue.index, cue.group = i, i; i > 0 && exchange.Response.Header[overlapsHeader] != "" {
			cue.group = cues[i-1].group
		}
		if !cue.Overlapped() {
			continue
		}
		t.due, t.marked, t.lastReply = append(t.due, cue.began, cue.ended), t.marked+1, max(t.lastReply, cue.part)
		if cue.part > 0 {
			t.due = append(t.due, cue.part)
		}
		if !cue.Cancelled {
			t.lastReply = max(t.lastReply, cue.ended)
		}
	}
	slices.Sort(t.due)
	return cues
}

// Step returns the cue of a script's step. Its reply waits until each of after has been answered or, if that is cancelled, has come.
func Step(cancelled bool, after ...*Cue) *Cue {
	cue := &Cue{Marks: Marks{Cancelled: cancelled}, after: after}
	if cancelled {
		cue.Lost, cue.waited = true, time.Second
	}
	for _, earlier := range after {
		earlier.followed = true
	}
	return cue
}

// Playing is a call that a cue answers.
type Playing struct {
	*Cue
	call *Call
	// ending is closed when the case ends.
	ending <-chan struct{}
}

// Replay notes that a recording answers the call. The caller must End it.
func (c *Call) Replay(cue *Cue, ending <-chan struct{}) (*Playing, error) {
	if cue.damage != nil {
		return nil, cue.damage
	}
	c.timeline.mu.Lock()
	c.cue = cue
	c.timeline.mu.Unlock()
	return c.Play(cue, ending), nil
}

// Play notes that a step of a script answers the call. The caller must End it.
func (c *Call) Play(cue *Cue, ending <-chan struct{}) *Playing {
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	c.timeline.happen(&cue.arrived, cue.began)
	return &Playing{cue, c, ending}
}

// End notes that the reply has been sent, or that the call is over without one.
func (p *Playing) End() {
	t := p.call.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if !p.done && (p.followed || p.Overlapped()) && !p.Cancelled {
		t.answered = time.Now()
	}
	t.happen(&p.parted, p.part)
	t.happen(&p.done, p.ended)
}

func (t *Timeline) happen(happened *bool, moment int) {
	if *happened {
		return
	}
	*happened = true
	if at, found := slices.BinarySearch(t.due, moment); found {
		t.due = slices.Delete(t.due, at, at+1)
	}
	t.progress()
}

func (t *Timeline) progress() {
	if t.progressed = time.Now(); t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

func (t *Timeline) patience() time.Duration { return cmp.Or(t.Patience, defaultPatience) }

// Await returns when it is the reply's turn, when the agent or the case has gone, or when the agent is found not to keep the order.
func (p *Playing) Await() { p.await(p.ended) }

func (p *Playing) await(moment int) {
	if moment == 0 && p.after == nil {
		return
	}
	t := p.call.timeline
	ready := func() bool {
		waiting := slices.ContainsFunc(p.after, func(c *Cue) bool { return !c.done && (!c.Cancelled || !c.arrived) })
		return t.loose || !waiting && (len(t.due) == 0 || t.due[0] >= moment)
	}
	if t.wait(p.call.agent, p.ending, nil, ready, t.patience()+p.waited) == ranOut {
		if p.after != nil {
			t.loosen(notAsScripted)
		} else {
			t.loosen(notAsRecorded)
		}
	}
	t.mu.Lock()
	rest := min(settle, mostSettling/time.Duration(max(1, t.marked))) - time.Since(t.answered)
	t.mu.Unlock()
	time.Sleep(rest)
}

const (
	notAsRecorded = "the agent no longer makes its calls together as it did, so their replies came in no set order; record again"
	notAsScripted = "a step's `after` or `cancels` waited in vain for the other role's call, so the replies came in no set order"
	notCancelled  = "the agent now waits for a call that it cancelled when it was recorded; record again"
)

// loosen holds for the rest of the case, or an agent that has become sequential would wait at every call.
func (t *Timeline) loosen(why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loose {
		t.note(why)
	}
	t.loose = true
	t.progress()
}

// AwaitCancel holds the call open, and reports whether the agent cancelled it, left or ended its case in good time. left may be nil.
func (p *Playing) AwaitCancel(left <-chan struct{}) bool {
	t := p.call.timeline
	limit := t.patience() + p.waited
	if p.waited == 0 { // An older cassette does not say how long the agent took.
		limit = math.MaxInt64
	}
	return t.wait(p.call.agent, p.ending, left, never, limit) != ranOut
}

func never() bool { return false }

// Stray holds a call that has no answer, and reports whether the agent cancelled it because of another.
// Such a call may have been cancelled so early during the recording that it was never sent.
func (c *Call) Stray(ending <-chan struct{}) bool {
	t := c.timeline
	accompanied := func() bool {
		return slices.ContainsFunc(t.calls, func(other *Call) bool { return other != c && other.turn == c.turn })
	}
	t.mu.Lock()
	t.progress()
	t.mu.Unlock()
	if t.wait(c.agent, ending, nil, accompanied, t.patience()/20) != came {
		return false
	}
	t.wait(c.agent, ending, nil, never, t.patience()/2)
	select {
	case <-ending:
		return false
	default:
		return c.agent.Err() != nil
	}
}

type waitResult int

const (
	came waitResult = iota
	gone
	ranOut
)

// wait calls ready under the lock. It runs out when the replay has stood still for the whole of limit.
func (t *Timeline) wait(agent context.Context, ending, left <-chan struct{}, ready func() bool, limit time.Duration) waitResult {
	for {
		t.mu.Lock()
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		isReady, changed, rest := ready(), t.changed, limit-time.Since(t.progressed)
		t.mu.Unlock()
		if isReady {
			return came
		} else if rest <= 0 {
			return ranOut
		}
		select {
		case <-changed:
		case <-time.After(rest):
		case <-agent.Done():
			return gone
		case <-ending:
			return gone
		case <-left:
			return gone
		}
	}
}
