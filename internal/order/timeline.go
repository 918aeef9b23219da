// Package order takes chance out of calls that are under way together, on the model wire and the tool wire.
//
// While calls are forwarded, a Timeline notes when each begins, is answered or is cancelled, and
// Arrange turns that into Marks for the cassette. In a replay each recording is a Cue, which holds
// its reply back until all that went before it has happened again.
package order

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// Timeline is shared by the wires of one case. Its zero value is ready for use.
type Timeline struct {
	// Patience is how long a held reply waits for an agent that does nothing. Zero means two seconds.
	Patience time.Duration

	mu     sync.Mutex
	calls  []*Call
	events []event
	notes  []string
	playback
}

type eventKind int

const (
	begins eventKind = iota
	replies
	hangsUp
)

type event struct {
	call *Call
	kind eventKind
	// lines is how much of the reply has been sent with this event.
	lines int
	at    time.Time
}

// Wire says whom a call is to. Of calls that began together those to tools come first, since none of the others asked for them.
type Wire int

// The wires.
const (
	Tools Wire = iota
	Model
)

// Call is one request of the agent's.
type Call struct {
	timeline *Timeline
	// agent ends when the agent hangs up.
	agent      context.Context
	wire       Wire
	tick, turn int

	// place is the tick that it has once the calls are arranged.
	place  int
	hungUp bool
	// sent is how much of the reply went out before any hang-up, if answered.
	sent     int
	answered bool
	marks    Marks
	// A forwarded call has an origin, and a replayed one a cue.
	origin *Origin
	cue    *Cue
}

// Origin describes a call that a real server got.
type Origin struct {
	// Key stands for the request's content.
	Key func() string
	// Kept is set if the call goes into the cassette.
	Kept      bool
	Cancelled bool
}

// Begin notes a request that came at a tick of the case's clock.
func (t *Timeline) Begin(agent context.Context, wire Wire, tick, turn int) *Call {
	c := &Call{timeline: t, agent: agent, wire: wire, tick: tick, place: tick, turn: turn}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = append(t.calls, c)
	c.log(begins)
	return c
}

func (c *Call) log(kind eventKind) {
	t := c.timeline
	e := event{c, kind, c.sent, time.Now()}
	// Of a run of chunks, the first and the last are enough.
	if n := len(t.events); kind == replies && n > 1 && t.events[n-1].is(c, replies) && t.events[n-2].is(c, replies) {
		t.events[n-1] = e
		return
	}
	t.events = append(t.events, e)
}

func (e event) is(c *Call, kind eventKind) bool { return e.call == c && e.kind == kind }

// Resume notes that a fault has held the call back until now, as it will in a replay.
func (c *Call) Resume() {
	t := c.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if !c.hungUp {
		t.events = slices.DeleteFunc(t.events, func(e event) bool { return e.call == c })
		c.log(begins)
	}
}

// Reply notes that so many more lines of the reply are going out, and reports whether the agent is still there.
// It must come before the agent can see them, or its next request would seem to overlap this one.
func (c *Call) Reply(lines int) bool {
	if c.agent.Err() != nil {
		c.HangUp()
	}
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	if !c.hungUp {
		c.answered, c.sent = true, c.sent+lines
		c.log(replies)
	}
	return !c.hungUp
}

// HangUp notes that the agent waits no longer.
func (c *Call) HangUp() {
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	if !c.hungUp {
		c.hungUp = true
		c.log(hangsUp)
	}
}

// Watch notes a hang-up as it happens, until stop is called.
func (c *Call) Watch() (stop func() bool) { return context.AfterFunc(c.agent, c.HangUp) }

// Received returns what the agent has had of the reply, as the marks of a call that it cancelled there.
func (c *Call) Received() Marks {
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	return Marks{Cancelled: true, Split: c.answered, Lines: c.sent}
}

// Raced reports whether the agent was still waiting for this call when the other was answered.
func (c *Call) Raced(other *Call) bool {
	t := c.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	first := slices.IndexFunc(t.events, func(e event) bool { return e.is(c, hangsUp) || e.is(other, replies) })
	return first >= 0 && t.events[first].call == other
}

// Forwarded counts the call among those that Arrange sorts and marks. With nil it is left out again.
func (c *Call) Forwarded(origin *Origin) {
	if origin != nil && origin.Cancelled {
		c.HangUp()
	}
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	c.origin = origin
}

// Arranged returns the tick that takes the place of the call's own, and its marks, as of the latest Arrange.
func (c *Call) Arranged() (tick int, marks Marks) {
	c.timeline.mu.Lock()
	defer c.timeline.mu.Unlock()
	return c.place, c.marks
}

// Note tells the user where the agent did not do as was expected of it, or is "".
func (t *Timeline) Note() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.notes, "\n")
}

func (t *Timeline) note(text string) {
	if !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}
