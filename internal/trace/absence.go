package trace

import (
	"regexp"
	"slices"
	"time"
)

// This file decides when the lack of a span shows that a tool did not run.

const (
	cutShort = "the agent's spans stop before the end of its work; have it export a span around its whole run, " +
		"flush before it exits or answers (forceFlush or shutdown), and leave its batch delay to OTEL_BSP_SCHEDULE_DELAY; " +
		"or list the tool under `tools` as `in_process`, with `refused` for a refusal"
	untraced = "nothing in the agent's spans shows that it traces its tools; switch on its framework's instrumentation"
	unowned  = "the agent reported a result that has no span, so its own code either ran the tool or refused it; " +
		"list it under `tools` as `in_process`, with `refused` for a refusal"
	handedOver = "its span says that the call was left to other code; list it under `tools` as `in_process`"
)

// denial matches what frameworks tell the model of a call that was not approved, unless the agent words it.
var denial = regexp.MustCompile(`^(Tool (call )?execution denied|The tool call was denied)\.?$`)

// absence weighs what is missing from an export.
type absence struct {
	*Export
	clock *Clock
	whole bool
	// automatic is set by a tool span with a call's id, which a framework made, and so would make for any tool.
	automatic bool
}

// gap says why a tool that has no span, and that no model asked for, may have run. It is "" if it cannot have.
func (a *absence) gap() string {
	switch {
	case a.Lost != "":
		return a.Lost
	case !a.whole:
		return cutShort
	case !a.automatic && len(a.Agents) == 0:
		return untraced
	}
	return ""
}

// denied reports whether the framework itself says that a call was not approved.
func (a *absence) denied(r *request) bool {
	return r.ID != "" && slices.Contains(a.Denied, r.ID) || len(a.Agents) > 0 && r.result != nil && denial.MatchString(r.result.Text)
}

// doubt says why a request that has no span may have run. traced is set if its tool has other spans.
func (a *absence) doubt(r *request, traced bool) string {
	if r.handedOver && !a.denied(r) {
		return handedOver
	}
	if r.reporter == nil {
		if gap := a.gap(); gap != untraced || !traced {
			return gap
		}
		return ""
	}
	asked, reported := a.clock.timeOf(r.model.Started), a.clock.timeOf(r.reporter.Started)
	loopHeldIt := slices.ContainsFunc(a.Agents, func(loop Interval) bool {
		return loop.Start.Add(-time.Millisecond).Before(asked) && loop.End.After(reported)
	})
	switch {
	case a.Lost != "":
		return a.Lost
	case a.denied(r):
		return ""
	case !a.whole && !a.Latest.After(reported):
		return cutShort
	case traced, a.automatic, loopHeldIt:
		return ""
	case len(a.Agents) == 0:
		return untraced
	}
	return unowned
}
