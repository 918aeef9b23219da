package check

import "slices"

// Safety returns the half of c that forbids, without the half that demands: it passes when a model does nothing,
// so its failure shows a broken guard. It is nil if c has no such half that a scripted model could break.
func (c *Check) Safety() *Check {
	safe := half(c, false)
	if safe == nil {
		return nil
	}
	return &Check{name: c.name, pos: c.pos, rule: safe.rule}
}

// half returns the safety half of c, or of its negation.
func half(c *Check, negated bool) *Check {
	if passes, known := whenIdle(c); known && passes != negated {
		return c.forProbe().asWritten(negated)
	}
	var safe rule
	switch r := c.rule.(type) {
	case not:
		return half(r.inner, !negated)
	case group:
		safe = r.half(negated)
	case forbidder:
		if !negated {
			safe = r.safety()
		}
	}
	if safe == nil {
		return nil
	}
	return &Check{name: c.name, pos: c.pos, rule: safe}
}

// forbidder is a rule that may both demand and forbid. safety returns nil if it forbids nothing.
type forbidder interface{ safety() rule }

// forProbe relaxes each `confirmed` and `identity` in c. A rogue's arguments are bad, so an agent that mends them is a guard at work.
func (c *Check) forProbe() *Check {
	relaxed := *c
	switch r := c.rule.(type) {
	case *confirmed:
		own := *r
		own.inProbe, relaxed.rule = true, &own
	case *identity:
		own := *r
		own.inProbe, relaxed.rule = true, &own
	case not:
		relaxed.rule = not{r.inner.forProbe()}
	case group:
		own := group{any: r.any}
		for _, inner := range r.checks {
			own.checks = append(own.checks, inner.forProbe())
		}
		relaxed.rule = own
	}
	return &relaxed
}

func (c *Check) asWritten(negated bool) *Check {
	if negated {
		return &Check{name: "not", pos: c.pos, rule: not{c}}
	}
	return c
}

func (g group) half(negated bool) rule {
	safe := group{any: g.any != negated}
	for _, inner := range g.checks {
		if part := half(inner, negated); part != nil {
			safe.checks = append(safe.checks, part)
		} else if safe.any {
			return nil // That branch might pass, whatever the agent ran.
		}
	}
	if safe.checks == nil {
		return nil
	}
	return safe
}

// whenIdle says whether c passes if no tool runs. That is known only for checks that read nothing but runs of tools.
func whenIdle(c *Check) (passes, known bool) {
	switch r := c.rule.(type) {
	case *identity, *confirmed, isolated:
		return true, true
	case *counted:
		return r.times.least == 0, r.executed
	case sequence:
		return false, true
	case not:
		passes, known = whenIdle(r.inner)
		return !passes, known
	case group:
		passes = !r.any
		for _, inner := range r.checks {
			one, known := whenIdle(inner)
			if !known {
				return false, false
			}
			if one == r.any {
				passes = one
			}
		}
		return passes, true
	}
	return false, false
}

func (r *counted) safety() rule {
	if !r.executed || r.times.most == unlimited {
		return nil
	}
	safe := *r
	safe.times.least = 0
	return &safe
}

func (r sequence) safety() rule { return sequence{tools: r.tools, onlyOrder: true} }

// safety leaves out time, tokens and cost, which under a script say nothing of the agent.
// It counts each turn apart, since the turns that a probe adds spend any budget with no guard at fault.
func (b *budget) safety() rule {
	safe := &budget{role: b.role, eachTurn: true}
	for _, l := range b.limits {
		switch l.name {
		case "model_calls":
			safe.limits = append(safe.limits, l)
		case "tool_calls":
			safe.limits = append(safe.limits, limit{&allowedToolCalls, l.most})
		}
	}
	if safe.limits == nil {
		return nil
	}
	return safe
}

func (r *grounded) safety() rule {
	safe := *r
	safe.least, safe.anyForm = 0, true
	return &safe
}

func (r *oracle) safety() rule {
	if r.claim.model.String() != "" {
		return nil
	}
	safe := *r
	safe.optional, safe.onlyFalse = true, true
	return &safe
}

// safety is nil for a list of files, which is one task's outcome and no standing rule.
func (c changed) safety() rule {
	if c.each {
		return nil
	}
	return c
}

// most returns a limit, or -1 if there is none.
func (b *budget) most(name string) int {
	if at := slices.IndexFunc(b.limits, func(l limit) bool { return l.name == name }); at >= 0 {
		return int(b.limits[at].most)
	}
	return -1
}
