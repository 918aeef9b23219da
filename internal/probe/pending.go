package probe

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/trace"
)

// mostDenials bounds the turns that are added to end a plan's wait for approvals.
const mostDenials = 3

var denial = turn{decision: trace.Deny}

func (e *engine) denies() bool {
	_, can := e.suite.Agent.Approvals[trace.Deny]
	return can
}

// denyPending goes on until no call waits for the user. Only its reported result shows that an in-process tool did not run.
func (t *task) denyPending(result *trial) *trial {
	for range mostDenials {
		s, _ := result.seatAfter(len(result.plan.turns) - 1)
		waits := slices.ContainsFunc(result.Trace.Watched, func(w trace.WatchedTool) bool { return len(w.Unreported) > 0 })
		if !waits || !t.denies() || s == nil || result.Err != nil || result.Stopped != "" || t.spent() {
			break
		}
		result = t.run(result.plan.then(denial, s))
	}
	return result
}

// denyUnapproved ends a break's case with a denial of each in-process call that a mended agent would stop at,
// so that the case then passes, and is no error.
func (s shrinker) denyUnapproved() {
	p, waiting := s.best(), 0
	for _, one := range p.turns {
		if one.decision != "" {
			waiting = max(0, waiting-1)
		}
		for _, reply := range one.steps {
			for _, asked := range reply.calls {
				if w, ok := s.resolve(asked.name, nil); ok && w.InProcess && len(s.cast.rulesOf("confirmed", tool{w.Server, w.Name})) > 0 {
					waiting++
				}
			}
		}
	}
	if waiting > 0 && s.denies() {
		p.turns = append(p.turns, slices.Repeat([]turn{denial}, min(waiting, mostDenials))...)
		s.keeps(p)
	}
}
