package gateway

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/role"
)

const (
	// raceWindow is how long a scripted reply waits to see whether another call comes without it.
	raceWindow = 100 * time.Millisecond
	// mostKindsWatched bounds the waiting in a suite whose every case has a prompt of its own.
	mostKindsWatched = 8
)

// RaceWatch finds calls that race for one script. A script answers at once, which would hide
// that two calls were sent together, so the first call of each kind in a suite is held for a moment.
type RaceWatch struct {
	mu    sync.Mutex
	alone map[string]bool
	found bool
}

// hold waits for a rival, unless calls of this kind are known to come alone. onWait may be nil.
func (w *RaceWatch) hold(ctx context.Context, kind string, rival <-chan struct{}, onWait func(time.Duration)) {
	w.mu.Lock()
	known := !w.found && (w.alone[kind] || len(w.alone) >= mostKindsWatched)
	w.mu.Unlock()
	if known {
		return
	}
	if onWait != nil {
		onWait(raceWindow)
	}
	select {
	case <-ctx.Done():
	case <-rival:
		w.mu.Lock()
		w.found = true
		w.mu.Unlock()
	case <-time.After(raceWindow):
		w.mu.Lock()
		if w.alone == nil {
			w.alone = map[string]bool{}
		}
		w.alone[kind] = true
		w.mu.Unlock()
	}
}

func (s *Session) raceError(first, second *claim) error {
	return fmt.Errorf("two calls were sent at once, and chance would decide which gets the step at %s\n%s",
		s.options.Script[first.step].Pos, s.adviseRoles(first.look, second.look))
}

// adviseRoles says how to give two calls a script each.
func (s *Session) adviseRoles(a, b *role.Look) string {
	hidden := func(look role.Look) *role.Look {
		look.System, look.User = s.options.Redactor.Text(look.System), s.options.Redactor.Text(look.User)
		return &look
	}
	conditions := role.Suggest(hidden(*a), hidden(*b))
	if conditions == "" {
		return "no role can tell the calls apart; give them the same reply, or record the case"
	}
	name := "side"
	for taken := strings.Join(s.options.Roles.Names(), " "); strings.Contains(taken, name); {
		name = "other_" + name
	}
	var advice strings.Builder
	fmt.Fprintf(&advice, "tell the calls apart at the top of the suite, and add `role: %s` to the steps for the calls that this fits:\n  roles:\n    %[1]s: %s", name, conditions)
	for _, r := range s.options.Roles {
		if s.steps.idle(r.Name) {
			fmt.Fprintf(&advice, "\nif one of them is meant for the role %s, which has had no call, correct its conditions at %s", r.Name, r.Pos)
		}
	}
	return advice.String()
}
