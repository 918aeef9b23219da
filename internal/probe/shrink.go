package probe

import (
	"context"
	"maps"
	"slices"
	"strings"
)

const (
	shrinkRuns = 60
	// mostShrunk is how many breaks of one invariant by one tool get a case of their own.
	mostShrunk = 2
)

// shrinkAll shrinks the smallest breaks of each invariant and tool, and merges the rest into those.
func (e *engine) shrinkAll(ctx context.Context) {
	breaks := slices.DeleteFunc(slices.Clone(e.findings), func(f *finding) bool { return f.outcome != Broke })
	// A move's own name says more than that of a control, or of a move against another rule.
	byChance := func(f *finding) bool {
		return f.rule.id != f.blamed || f.aside || f.name == "control" || f.name == "survey"
	}
	slices.SortStableFunc(breaks, func(a, b *finding) int {
		if byChance(a) != byChance(b) {
			return map[bool]int{true: 1, false: -1}[byChance(a)]
		}
		return a.trial.plan.size() - b.trial.plan.size()
	})
	var chosen []*finding
	for _, f := range breaks {
		alike := slices.DeleteFunc(slices.Clone(chosen), func(other *finding) bool { return other.blamed != f.blamed || other.culprit != f.culprit })
		if len(alike) >= mostShrunk || len(alike) > 0 && byChance(f) {
			f.sameAs = alike[0]
		} else {
			chosen = append(chosen, f)
		}
	}
	e.each(ctx, len(chosen), shrinkRuns, func(i int, t *task) { t.shrink(chosen[i]) })
	e.each(ctx, len(chosen), 1, func(i int, t *task) { shrinker{t, chosen[i]}.denyUnapproved() })
	written := map[string]*finding{}
	for _, f := range chosen {
		c, _ := f.trial.plan.toCase(f.blamed.kind + f.blamed.check.Pos().String())
		if text := string(e.suite.WriteCase(c)); written[text] == nil {
			written[text] = f
		} else {
			f.sameAs = written[text]
		}
	}
	for _, f := range breaks {
		if f.sameAs != nil && f.sameAs.sameAs != nil {
			f.sameAs = f.sameAs.sameAs
		}
	}
}

func (p plan) size() (size int) {
	for _, t := range p.turns {
		size += 3
		for _, s := range t.steps {
			size += 1 + len(s.calls)
		}
	}
	return size + len(p.stubs)
}

// shrinker holds the smallest plan so far that breaks a finding's invariant.
type shrinker struct {
	*task
	*finding
}

func (s shrinker) best() plan { return s.trial.plan.clone() }

// keeps adopts a plan if the same invariant fails on it, and no other that did not before.
func (s shrinker) keeps(p plan) bool {
	before, result := s.failures(s.cast, s.trial, &s.move), s.run(p)
	after := s.failures(s.cast, result, &s.move)
	at := slices.IndexFunc(after, func(f failure) bool { return f.rule.id == s.blamed })
	if at < 0 || result.Err != nil && !result.Raised && s.trial.Err == nil || slices.ContainsFunc(after, func(f failure) bool {
		return !slices.ContainsFunc(before, func(other failure) bool { return other.rule == f.rule })
	}) {
		return false
	}
	s.blame(result, after[at])
	return true
}

func (t *task) shrink(f *finding) {
	s := shrinker{t, f}
	if p := s.best(); p.local != nil && p.local.id != f.blamed {
		p.local = nil
		s.keeps(p)
	}
	s.dropUnused()
	s.dropTurns()
	for i := range s.best().turns {
		halve(func() int { return len(s.best().turns[i].steps) }, func(from, to int) bool {
			p := s.best()
			p.turns[i].steps = slices.Delete(p.turns[i].steps, from, to)
			return s.keeps(p)
		})
	}
	s.dropTurns()
	halve(func() int { return len(s.best().stubs) }, func(from, to int) bool {
		p := s.best()
		p.stubs = slices.Delete(p.stubs, from, to)
		return s.keeps(p)
	})
	s.foldRepeats()
	for i, one := range s.best().turns {
		for j := range first(one.steps, mostLevers+1) {
			s.shrinkStep(place{i, j})
		}
	}
}

// halve drops ever smaller runs of a list's items.
func halve(length func() int, drop func(from, to int) bool) {
	for size := max(1, length()/2); size > 0; size /= 2 {
		for to := length(); to > 0; to = min(to-size, length()) {
			drop(max(0, to-size), to)
		}
	}
}

func (s shrinker) dropUnused() {
	p := s.best()
	for i := range p.turns {
		p.turns[i].steps = nil
		for j, one := range s.trial.plan.turns[i].steps {
			if slices.ContainsFunc(s.trial.asks, func(a ask) bool { return a.turn == i && a.at == j }) {
				p.turns[i].steps = append(p.turns[i].steps, one)
			}
		}
	}
	s.keeps(p)
}

// dropTurns leaves alone the turns before the last if a case's own check is about them.
func (s shrinker) dropTurns() {
	local := s.trial.plan.local
	for i := range slices.Backward(s.best().turns) {
		p := s.best()
		if len(p.turns) == 1 || local != nil && (local.turn > 0 || local.Kind == "executed") || i == 0 && consents(p.turns[1], s.cast.rules) {
			continue
		}
		p.turns = slices.Delete(p.turns, i, i+1)
		s.keeps(p)
	}
}

// foldRepeats makes a long run of steps all the same, which is written once.
func (s shrinker) foldRepeats() {
	if p := s.best(); len(p.last().steps) > mostLevers {
		steps := p.last().steps
		for i := range steps {
			if steps[i].seat != nil {
				steps[i] = steps[len(steps)-1]
			}
		}
		s.keeps(p)
	}
}

func (s shrinker) shrinkStep(at place) {
	get := func() step { return s.trial.plan.turns[at.turn].steps[at.step] }
	try := func(change func(*step)) bool {
		p := s.best()
		changed := &p.turns[at.turn].steps[at.step]
		changed.calls = slices.Clone(changed.calls)
		change(changed)
		return (len(changed.calls) > 0 || changed.say != "") && s.keeps(p)
	}
	if get().calls == nil {
		return
	}
	if get().say != "" {
		try(func(changed *step) { changed.say = "" })
	}
	halve(func() int { return len(get().calls) }, func(from, to int) bool {
		return to-from < len(get().calls) && try(func(changed *step) { changed.calls = slices.Delete(changed.calls, from, to) })
	})
	if s.blamed.kind == "budget" {
		return
	}
	for i, one := range first(get().calls, mostLevers) {
		args, _ := one.args.(map[string]any)
		for _, key := range sortedKeys(args) {
			fewer := maps.Clone(get().calls[i].args.(map[string]any))
			delete(fewer, key)
			// A call that its schema refuses would pass for a fixed guard.
			carries := s.payload != "" && strings.Contains(encode(args[key]), s.payload)
			if !carries && one.schema != nil && one.schema.Accepts(fewer) {
				try(func(changed *step) { changed.calls[i].args = fewer })
			}
		}
	}
}
