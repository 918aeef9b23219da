package gateway

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/role"
	"github.com/offbook-dev/offbook/internal/suite"
)

// steps hands out a script, to each role its own steps in their order.
type steps struct {
	script []suite.Step
	cues   []*order.Cue

	mu     sync.Mutex
	claims []*claim
}

// claim is one call's hold on a step.
type claim struct {
	role string
	// turn, if not 0, keeps it from the steps of other turns.
	turn int
	// number counts the claims from 1.
	number int
	// step is an index in the script, or -1 if the role had none left. again counts its earlier uses.
	step, again int
	look        *role.Look
	body        string
	// waiter is the call's context, until its reply is about to be sent.
	waiter context.Context
	// rivalled is closed when another call of the role comes before that.
	rivalled chan struct{}
}

func (s *steps) has(roleName string) bool {
	return slices.ContainsFunc(s.script, func(step suite.Step) bool { return step.Role == roleName })
}

// idle reports whether a role has steps, and no call has come for them.
func (s *steps) idle(roleName string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.has(roleName) && !slices.ContainsFunc(s.claims, func(c *claim) bool { return c.role == roleName })
}

// take gives c its role's next step. It returns the role's earlier claims, and the one that c races with, if any.
func (s *steps) take(c *claim) (earlier []*claim, rival *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := 0
	for _, other := range s.claims {
		if other.role == c.role && other.step >= 0 {
			earlier, from = append(earlier, other), s.after(other.step)
		}
	}
	c.step, c.rivalled = s.next(c, from), make(chan struct{})
	s.claims = append(s.claims, c)
	c.number = len(s.claims)
	for _, other := range earlier {
		if other.step == c.step {
			c.again = other.again + 1
		}
	}
	for _, other := range earlier {
		if other.waiter != nil && other.waiter.Err() == nil && other.body != c.body && c.step >= 0 && !s.alike(other.step, c.step) {
			other.waiter = nil
			close(other.rivalled)
			return earlier, other
		}
	}
	return earlier, nil
}

func (s *steps) release(c *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.waiter = nil
}

func (s *steps) after(step int) int {
	if s.script[step].Repeat {
		return step
	}
	return step + 1
}

func (s *steps) next(c *claim, from int) int {
	for i := from; i < len(s.script); i++ {
		if step := &s.script[i]; step.Role == c.role && (c.turn == 0 || step.Turn == 0 || step.Turn == c.turn) {
			return i
		}
	}
	return -1
}

// matters reports whether a call that came in c's place would change what either is told.
func (s *steps) matters(c *claim) bool {
	next := s.next(c, s.after(c.step))
	return next >= 0 && !s.alike(c.step, next)
}

func (s *steps) alike(a, b int) bool {
	return s.script[a].Say == s.script[b].Say && reflect.DeepEqual(s.script[a].Calls, s.script[b].Calls)
}

func (s *steps) unused() (left []suite.Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := make([]bool, len(s.script))
	for _, c := range s.claims {
		if c.step >= 0 {
			taken[c.step] = true
		}
	}
	for i, step := range s.script {
		if !taken[i] && !step.Cancelled {
			left = append(left, step)
		}
	}
	return left
}
