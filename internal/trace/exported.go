package trace

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Exported is the source of an in-process tool's result, as the agent's OpenTelemetry span gave it.
const Exported Source = "span"

// tracedServer stands for the server of a tool that only spans show.
const tracedServer = "agent"

// The parts of a call that a span may leave out.
const (
	PartArgs   = "arguments"
	PartResult = "result"
)

// Export is what the agent's spans said in one case. Its times are the agent's.
type Export struct {
	// Spans counts those of every kind.
	Spans int
	// Runs is in the order in which they began.
	Runs []ToolRun
	// Agents holds the runs of a framework's loop.
	Agents []Interval
	// Denied holds the ids of calls that were not approved.
	Denied []string
	// Latest is the last end of any span. Closed is that of a root or an agent's span, or zero while one is outstanding.
	Latest, Closed time.Time
	// Lost says why some spans are missing for good, and what to do.
	Lost string
}

// Interval is the time that a span took.
type Interval struct{ Start, End time.Time }

// Outcome says whether a call that has a span reached its tool.
type Outcome int

// The outcomes.
const (
	Reached Outcome = iota
	Stopped
	// HandedOver is a call that the framework left to other code.
	HandedOver
)

// ToolRun is one tool span.
type ToolRun struct {
	Name, CallID string
	// Args is a JSON object, or nil if the span has none.
	Args               json.RawMessage
	Result             string
	HasResult, IsError bool
	Outcome            Outcome
	Start              time.Time
}

// requestsOf finds the request that each run answers, or nil. Closer likenesses are settled first.
func (w *Witnessed) requestsOf(runs []ToolRun, requests []*request) []*request {
	byID := func(run *ToolRun, r *request) bool { return run.CallID != "" && run.CallID == r.ID }
	// A call that began before the request, or after the result was reported, is the agent's own.
	// A time that is missing, or from a frozen clock, tells neither.
	inTime := func(run *ToolRun, r *request) bool {
		untimed := run.Start.Sub(w.Clock.timeOf(r.model.Started)).Abs() > 24*time.Hour
		return untimed || w.askedBefore(r, run) &&
			(r.reporter == nil || run.Start.Add(-time.Millisecond).Before(w.Clock.timeOf(r.reporter.Started)))
	}
	argsAre := func(alike func(asked, sent gjson.Result) bool) func(*ToolRun, *request) bool {
		return func(run *ToolRun, r *request) bool {
			return run.Args != nil && inTime(run, r) && alike(gjson.ParseBytes(r.Args), gjson.ParseBytes(run.Args))
		}
	}
	found, taken := make([]*request, len(runs)), map[*request]bool{}
	for _, pass := range []struct {
		fits  func(*ToolRun, *request) bool
		again bool // for a retry
	}{
		{fits: byID}, {fits: byID, again: true}, {fits: argsAre(sameValue)}, {fits: argsAre(within)},
		{fits: func(run *ToolRun, r *request) bool {
			_, turn := w.Clock.at(run.Start)
			return inTime(run, r) && turn == r.turn()
		}},
	} {
		for i := range runs {
			run := &runs[i]
			if found[i] != nil {
				continue
			}
			for _, r := range requests {
				if (taken[r] && !pass.again) || !Names(r.Name, run.Name) || !pass.fits(run, r) {
					continue
				}
				// Ids are reused, so the latest reply that came before the run is the one that asked.
				if found[i] == nil || r.model != found[i].model && w.askedBefore(r, run) {
					found[i] = r
				}
			}
			if found[i] != nil && run.Outcome == Reached {
				taken[found[i]] = true
			}
		}
	}
	return found
}

func (w *Witnessed) askedBefore(r *request, run *ToolRun) bool {
	return w.Clock.timeOf(r.model.Started).Before(run.Start)
}

// spanOf returns the span of a run. r is nil if the agent's own code made the call.
func (w *Witnessed) spanOf(run *ToolRun, r *request) Span {
	span := Span{
		Kind: Tool, Source: Exported, Text: run.Result,
		Execution: &Execution{Tool: run.Name, Args: run.Args, IsError: run.IsError, Ran: true},
	}
	span.Started, span.Turn = w.Clock.at(run.Start)
	if r != nil {
		w.place(&span, r)
	}
	switch {
	case run.Args != nil:
	case r != nil && r.BadArgs == "":
		span.Args, span.Borrowed = r.Args, []string{PartArgs}
	default:
		span.Args, span.Lacks = json.RawMessage("{}"), []string{PartArgs}
	}
	switch {
	case run.HasResult:
	case r != nil && r.result != nil:
		span.Text, span.IsError, span.Borrowed = r.result.Text, run.IsError || r.result.IsError, append(span.Borrowed, PartResult)
	default:
		span.Text, span.Lacks = "", append(span.Lacks, PartResult)
	}
	if jsontext.IsDocument(span.Text) {
		span.Structured = json.RawMessage(span.Text)
	}
	return span
}

// place puts a run right after the call that asked for it. The span's time counts only
// for a call that was held over turns, where nothing else shows on which side of an approval it ran.
func (w *Witnessed) place(span *Span, r *request) {
	span.Tool = r.Name
	span.request = requestPlace{r.model.Started, r.place, true}
	if r.reporter != nil {
		span.Turn = min(span.Turn, r.reporter.Turn)
	}
	if span.Turn <= r.turn() {
		span.Turn, span.Started = r.turn(), r.model.Started+1
	} else {
		span.Started = w.Clock.firstTick(span.Turn)
	}
}

// Whole reports whether every span of the case's tools must have come. Spans are exported
// as they end, so they have if one that holds others ended after the last call that had to do with tools.
func (w *Witnessed) Whole(export *Export) bool {
	var mark time.Time
	open := 0
	for i := range w.Models {
		if model := &w.Models[i]; usesTools(model) {
			open = max(0, open-len(model.ToolResults)) + len(model.ToolCalls)
			if began := w.Clock.timeOf(model.Started); began.After(mark) {
				mark = began
			}
		}
	}
	if last := w.Clock.turnBegan(w.Clock.turn()); open > 0 && last.After(mark) {
		mark = last
	}
	return export.Lost == "" && export.Closed.After(mark)
}

func usesTools(model *Span) bool {
	return len(model.Tools)+len(model.ToolCalls)+len(model.ToolResults) > 0 || model.Kind == Opaque && !model.Inert
}

// Requests counts the calls that the models asked for.
func (w *Witnessed) Requests() (count int) {
	for i := range w.Models {
		count += len(w.Models[i].ToolCalls)
	}
	return count
}

// UsesTools reports whether a model call may have had to do with tools.
func (w *Witnessed) UsesTools() bool {
	return slices.ContainsFunc(w.Models, func(model Span) bool { return usesTools(&model) })
}
