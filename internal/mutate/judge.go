package mutate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/source"
)

type verdict struct {
	Survivor
	killed bool
}

// entry is a check as one case has it.
type entry struct {
	*check.Check
	turn  int
	score *score
	// blind says why it cannot judge this case's mutants.
	blind string
}

// score is what a check did in all the cases that share it.
type score struct {
	judged, caught atomic.Bool
	// crowded is set if its line has another check of its name.
	crowded bool
}

// written is where a check stands in a file. An alias makes several checks of one.
type written struct {
	pos  source.Pos
	name string
	nth  int
}

type scoreboard map[written]*score

// enter lists a case's checks.
func (s *scoreboard) enter(x *runner.Exhibit) (entries []entry) {
	if *s == nil {
		*s = scoreboard{}
	}
	turns := 0
	if x.Trace != nil {
		turns = len(x.Trace.Turns)
	}
	for turn := range turns + 1 {
		counts := map[written]int{}
		for _, c := range x.Checks(turn) {
			first := written{c.Pos(), c.Name(), 1}
			counts[first]++
			key := written{first.pos, first.name, counts[first]}
			(*s)[key] = cmp.Or((*s)[key], &score{})
			if key != first {
				(*s)[first].crowded, (*s)[key].crowded = true, true
			}
			entries = append(entries, entry{Check: c, turn: turn, score: (*s)[key]})
		}
	}
	return entries
}

func (s *scoreboard) idle() []Idle {
	var keys []written
	for key, score := range *s {
		if score.judged.Load() && !score.caught.Load() {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b written) int {
		return cmp.Or(cmp.Compare(a.pos.File, b.pos.File), a.pos.Line-b.pos.Line, cmp.Compare(a.name, b.name), a.nth-b.nth)
	})
	idle := make([]Idle, len(keys))
	for i, key := range keys {
		if idle[i] = (Idle{Check: key.name, At: key.pos.String()}); (*s)[key].crowded {
			idle[i].Nth = key.nth
		}
	}
	return idle
}

func (o *original) judgeAll(ctx context.Context) (verdicts []verdict) {
	if ctx.Err() != nil {
		return nil
	}
	intact := o.intact()
	o.control(ctx, intact)
	seen := map[uint64]bool{intact.fingerprint(): true}
	for _, m := range o.mutants(ctx, intact) {
		d := o.build(m)
		fingerprint := d.fingerprint()
		if seen[fingerprint] || ctx.Err() != nil {
			continue
		}
		seen[fingerprint] = true
		v := verdict{Survivor: Survivor{Kind: m.kind}}
		if v.killed, v.Reason = o.judge(ctx, d); !v.killed {
			v.Suite, v.Case, v.Mutation, v.Suggestion = o.Suite.Path, o.name, o.describe(m), o.suggest(ctx, m, intact, d)
		}
		verdicts = append(verdicts, v)
	}
	o.suggested = nil
	slices.SortStableFunc(verdicts, func(a, b verdict) int { return a.Turn - b.Turn })
	return verdicts
}

// control sets aside the checks that no longer pass on the original, since they would seem to catch every mutant.
func (o *original) control(ctx context.Context, intact *draft) {
	for i := range o.checks {
		e := &o.checks[i]
		subject := intact.subject(e.turn)
		switch result := e.Run(ctx, subject); {
		case result.Status == check.Passed:
		case subject.Folders != nil && subject.Folders.Workspace != "":
			e.blind = "it needs the case's workspace, which is gone"
		default:
			e.blind = "it does not pass on the original once the case has ended: " + result.Message
		}
	}
}

// judge gives a reason if no check failed and one could not judge.
func (o *original) judge(ctx context.Context, d *draft) (killed bool, reason string) {
	for _, e := range o.checks {
		if killed && e.score.caught.Load() {
			continue // It has nothing more to show.
		}
		result := check.Result{Status: check.Errored, Message: e.blind}
		if e.blind == "" {
			result = e.Run(ctx, d.subject(e.turn))
		}
		switch result.Status {
		case check.Failed:
			killed = true
			e.score.caught.Store(true)
		case check.Passed:
			e.score.judged.Store(true)
		default:
			reason = cmp.Or(reason, fmt.Sprintf("%s: `%s`: %s", e.Pos(), e.Name(), result.Message))
		}
	}
	return killed, reason
}

// breaksConfirmed reports whether one of the case's own `confirmed` checks fails on a mutant.
func (o *original) breaksConfirmed(ctx context.Context, m mutant) bool {
	return slices.ContainsFunc(o.checks, func(e entry) bool {
		return e.Name() == "confirmed" && e.Run(ctx, o.build(m).subject(e.turn)).Status == check.Failed
	})
}
