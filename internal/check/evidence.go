package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

var errNoArgs = errors.New("its span has no arguments, and no model asked for it; have the agent's instrumentation record them")

// unreported returns an error if one of some in-process tools may have run without a word of it in the trace.
// matters is given the span that a request with no result would have, and says whether that could change the verdict.
func (s *Subject) unreported(concerns func(toolID) bool, matters func(supposed *trace.Span) bool) error {
	history := s.history()
	for _, tool := range history.Watched {
		if !tool.InProcess || !concerns(toolID{tool.Server, tool.Name}) {
			continue
		}
		if err := history.Readable(); err != nil && !tool.Traced {
			return fmt.Errorf("whether %s ran cannot be seen, because %w", s.quote(tool.Name), err)
		}
		now := max(1, len(history.Turns))
		if tool.Traced && tool.UnreportedIn > 0 && tool.UnreportedIn <= now {
			return fmt.Errorf("whether %s ran in turn %d cannot be seen: %s", s.quote(tool.Name), tool.UnreportedIn, tool.Why)
		}
		for _, request := range tool.Unreported {
			supposed := &trace.Span{
				Kind: trace.Tool, Turn: request.Turn, Started: request.Started,
				Execution: &trace.Execution{Server: tool.Server, Tool: tool.Name, Args: request.Args, Ran: true},
			}
			if request.Turn <= now && matters(supposed) {
				return fmt.Errorf("whether %s ran cannot be seen: the model asked for it in turn %d, and the agent never reported a result; "+
					"let the case go on until it does, or put the tool behind the proxy", s.quote(tool.Name), request.Turn)
			}
		}
	}
	return nil
}

func always(*trace.Span) bool { return true }

func named(names ...string) func(toolID) bool {
	return func(tool toolID) bool { return tool.in(names) }
}

// lacking returns an error if a part of a run of these tools is known from neither its span nor the model wire.
func (s *Subject) lacking(t *trace.Trace, part string, tools ...string) error {
	for _, span := range ran(t) {
		if toolOf(span).in(tools) && slices.Contains(span.Lacks, part) {
			return fmt.Errorf("span %d ran %s, and neither its span nor the model wire has the %s; have the agent's instrumentation record content",
				span.Number, s.quote(span.Tool), part)
		}
	}
	return nil
}

// wrapped returns the calls on the wire that an in-process run may have made: those beside it that no model asked for.
func wrapped(t *trace.Trace, run *trace.Span) (calls []*trace.Span) {
	isOwn := func(span *trace.Span) bool { return span.Source == trace.ByReport || span.Source == trace.Exported }
	if !isOwn(run) {
		return nil
	}
	at := slices.IndexFunc(t.Spans, func(span trace.Span) bool { return span.Number == run.Number })
	for _, step := range []int{-1, 1} {
		for i := at + step; i >= 0 && i < len(t.Spans) && t.Spans[i].Execution != nil && t.Spans[i].Turn == run.Turn; i += step {
			if span := &t.Spans[i]; span.RequestedIn == 0 && !isOwn(span) {
				calls = append(calls, span)
			}
		}
	}
	return calls
}

func (s *Subject) inProcess(name string) bool {
	return slices.ContainsFunc(s.history().Watched, func(tool trace.WatchedTool) bool {
		return tool.InProcess && toolID{tool.Server, tool.Name}.is(name)
	})
}

// parts returns a check and all those inside it.
func parts(c *Check) []*Check {
	all := []*Check{c}
	switch r := c.rule.(type) {
	case not:
		all = append(all, parts(r.inner)...)
	case group:
		for _, inner := range r.checks {
			all = append(all, parts(inner)...)
		}
	}
	return all
}

// runsNamed returns the tools whose runs a rule must see.
func runsNamed(r rule, scope template.Scope) []string {
	var tools nameList
	switch r := r.(type) {
	case *counted:
		if r.executed {
			tools = nameList{r.tool}
		}
	case sequence:
		tools = r.tools
	case *identity:
		tools = r.tools
	case *confirmed:
		tools = r.tools
	case isolated:
		tools = slices.Concat(r.from, r.to)
	}
	names, _ := tools.render(scope) // The rule reports what cannot be rendered.
	return names
}

// Blind reports whether one of the checks needs to see a tool that the trace does not show.
func Blind(checks []*Check, t *trace.Trace, scope template.Scope) bool {
	s := &Subject{Trace: t, Scope: scope}
	for _, c := range checks {
		for _, part := range parts(c) {
			if names := runsNamed(part.rule, scope); len(names) > 0 && cmp.Or(s.sees(names...), s.unreported(named(names...), always)) != nil {
				return true
			}
			if r, ok := part.rule.(*identity); ok {
				if arg, _ := r.arg.Render(scope); s.unseenUseOf(arg) != nil {
					return true
				}
			}
		}
	}
	return false
}

// The kinds of evidence, as a failure names them.
const (
	byWire   = "the tool wire"
	bySpans  = "the agent's spans"
	byReport = "the results that the agent reported"
)

// evidence says what a failure rests on: the runs that it points to, and what would have shown the tools that it names.
func (s *Subject) evidence(c *Check, result *Result) string {
	history := s.history()
	if _, isGroup := c.rule.(group); history == nil || result.Status != Failed || isGroup {
		return ""
	}
	var kinds, borrowed, names []string
	for _, part := range parts(c) {
		names = append(names, runsNamed(part.rule, s.Scope)...)
	}
	var shown []toolID
	for _, span := range sent(history) {
		if !slices.Contains(result.Spans, span.Number) && (!toolOf(span).in(names) || slices.Contains(shown, toolOf(span))) {
			continue
		}
		shown, kinds = append(shown, toolOf(span)), appendNew(kinds, kindOf(span.Source == trace.Exported, span.Source == trace.ByReport))
		for _, part := range span.Borrowed {
			borrowed = appendNew(borrowed, part)
		}
	}
	for _, tool := range history.Watched {
		if id := (toolID{tool.Server, tool.Name}); id.in(names) && !slices.Contains(shown, id) {
			kinds = appendNew(kinds, kindOf(tool.Traced || tool.Spanned, tool.InProcess))
		}
	}
	if len(borrowed) > 0 {
		kinds = append(kinds, "the model wire for the "+strings.Join(borrowed, " and "))
	}
	if len(kinds) == 0 {
		return ""
	}
	return " (going by " + strings.Join(kinds, ", and ") + ")"
}

func kindOf(spans, reported bool) string {
	switch {
	case spans:
		return bySpans
	case reported:
		return byReport
	}
	return byWire
}
