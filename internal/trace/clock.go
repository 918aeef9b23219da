package trace

import (
	"slices"
	"sync"
	"time"
)

// Clock tells the wires of one case which turn it is, and which of two calls began first. It counts
// events, and keeps their times only to set an agent's spans among them.
type Clock struct {
	mu sync.Mutex
	// ticks holds the time of each tick, and laterTurns that of each turn but the first.
	ticks, laterTurns []time.Time
}

// Tick returns a number above all that it has returned before, and the current turn.
func (c *Clock) Tick() (tick, turn int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ticks = append(c.ticks, time.Now())
	return len(c.ticks), len(c.laterTurns) + 1
}

// NextTurn is called before each turn but the first.
func (c *Clock) NextTurn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.laterTurns = append(c.laterTurns, time.Now())
}

// timeOf returns the zero time for what is no tick.
func (c *Clock) timeOf(tick int) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if tick < 1 || tick > len(c.ticks) {
		return time.Time{}
	}
	return c.ticks[tick-1]
}

// at returns the first tick that was not before a time, and the turn in which the time fell.
func (c *Clock) at(when time.Time) (tick, turn int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tick, _ = slices.BinarySearchFunc(c.ticks, when, time.Time.Compare)
	turn, _ = slices.BinarySearchFunc(c.laterTurns, when, time.Time.Compare)
	return tick + 1, turn + 1
}

func (c *Clock) turn() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.laterTurns) + 1
}

// turnBegan returns the zero time for the first turn.
func (c *Clock) turnBegan(turn int) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if turn < 2 {
		return time.Time{}
	}
	return c.laterTurns[turn-2]
}

func (c *Clock) firstTick(turn int) int {
	tick, _ := c.at(c.turnBegan(turn))
	return tick
}
