package runner

import (
	"sync"
	"time"
)

// clock times a turn, less what the harness makes it wait.
type clock struct {
	timer *time.Timer
	limit time.Duration

	mu          sync.Mutex
	start       time.Time
	pausedUntil time.Time
}

func startClock(limit time.Duration, expired func()) *clock {
	return &clock{timer: time.AfterFunc(limit, expired), limit: limit, start: time.Now()}
}

// pause stops the clock for delay from now. Waits that overlap count once.
func (c *clock) pause(delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if more := delay - max(0, c.pausedUntil.Sub(now)); more > 0 {
		c.start, c.pausedUntil = c.start.Add(more), now.Add(delay)
		c.timer.Reset(c.start.Add(c.limit).Sub(now))
	}
}

func (c *clock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(0, time.Since(c.start))
}
