package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Witnessed is what the wires showed of one case, and what the suite says of the tools that they cannot show.
type Witnessed struct {
	Models, Proxied []Span
	Watched         []WatchedTool
	Declared        []InProcess
	// Clock is needed only to join an export.
	Clock *Clock
}

// Join is Weave for a whole case in which the agent exported no spans.
func Join(models, proxied []Span, watched []WatchedTool, declared []InProcess) *Trace {
	return (&Witnessed{Models: models, Proxied: proxied, Watched: watched, Declared: declared}).Join(&Export{})
}

// Join makes the trace. A run is shown by the wire, or else by a span, or else by the agent's report.
func (w *Witnessed) Join(export *Export) *Trace {
	slices.SortStableFunc(w.Models, func(a, b Span) int { return a.Turn - b.Turn })
	j := &joiner{Witnessed: w}
	j.declare()
	if heard := export.Spans > 0 || export.Lost != ""; heard || j.tools != nil {
		requests := requestsIn(w.Models)
		if heard {
			j.addExported(export, requests)
		}
		j.addReported(requests)
	}
	inProcess := j.spans
	slices.SortStableFunc(inProcess, func(a, b Span) int { return a.Started - b.Started })
	all := make([]Span, 0, len(w.Proxied)+len(inProcess))
	for _, span := range w.Proxied {
		for ; len(inProcess) > 0 && inProcess[0].Started < span.Started; inProcess = inProcess[1:] {
			all = append(all, inProcess[0])
		}
		all = append(all, span)
	}
	t := Weave(w.Models, append(all, inProcess...))
	t.Watched, t.SpanGap = slices.Concat(w.Watched, j.tools), j.gap
	return t
}

// joiner gathers the in-process tools of a case, and their runs.
type joiner struct {
	*Witnessed
	tools []WatchedTool
	spans []Span
	gap   string
}

func (j *joiner) tool(name string) *WatchedTool {
	if at := slices.IndexFunc(j.tools, func(tool WatchedTool) bool { return tool.Name == name }); at >= 0 {
		return &j.tools[at]
	}
	return nil
}

// trace returns the tool of that name, and makes it one that spans alone show if the suite does not list it.
func (j *joiner) trace(name string) *WatchedTool {
	if j.tool(name) == nil {
		j.tools = append(j.tools, WatchedTool{Server: tracedServer, Name: name, InProcess: true, Traced: true})
	}
	return j.tool(name)
}

// proxied reports whether the agent's name for a tool stands for one behind the proxy.
func (j *joiner) proxied(name string, offered []llm.Tool) bool {
	is := func(server, tool string) bool {
		// preview_refund is not refund, if the model is offered both.
		return name == tool || Names(name, tool) && (strings.Contains(strings.TrimSuffix(name, tool), server) ||
			!slices.ContainsFunc(offered, func(other llm.Tool) bool { return other.Name == tool }))
	}
	return j.tool(name) == nil && (slices.ContainsFunc(j.Watched, func(tool WatchedTool) bool { return is(tool.Server, tool.Name) }) ||
		slices.ContainsFunc(j.Proxied, func(span Span) bool { return span.Execution != nil && is(span.Server, span.Tool) }))
}

func (j *joiner) addExported(export *Export, requests []*request) {
	var offered []llm.Tool
	for i := range j.Models {
		for _, tool := range j.Models[i].Tools {
			if !slices.ContainsFunc(offered, func(other llm.Tool) bool { return other.Name == tool.Name }) {
				offered = append(offered, tool)
			}
		}
	}
	missing := &absence{Export: export, clock: j.Clock, whole: j.Whole(export)}
	for i, r := range j.requestsOf(export.Runs, requests) {
		run := &export.Runs[i]
		missing.automatic = missing.automatic || run.CallID != ""
		span := j.spanOf(run, r)
		if j.proxied(span.Tool, offered) {
			continue
		}
		tool := j.trace(span.Tool)
		tool.Spanned = true
		if r != nil {
			r.handedOver = run.Outcome == HandedOver
			r.spanned = !r.handedOver
		}
		if span.Server = tool.Server; run.Outcome == Reached && !j.refuses(tool.Name, span.Text) {
			j.spans = append(j.spans, span)
		}
	}
	j.watchUnspanned(missing, requests, offered)
}

// watchUnspanned adds the tools that are shown not to have run, and marks those that may have run unseen.
func (j *joiner) watchUnspanned(missing *absence, requests []*request, offered []llm.Tool) {
	j.gap = missing.gap()
	var cleared []string
	doubted := map[string]bool{}
	for _, r := range requests {
		tool := j.tool(r.Name)
		if r.spanned || j.proxied(r.Name, offered) {
			continue
		}
		if tool != nil && !tool.Traced {
			// The suite's word stands for a tool that may not be traced at all.
			if missing.denied(r) || tool.Spanned && missing.doubt(r, true) == "" {
				r.spanned, tool.Spanned = true, true
			}
			continue
		}
		switch why := missing.doubt(r, tool != nil); {
		case why == "":
			cleared = append(cleared, r.Name)
		case tool == nil:
			doubted[r.Name], j.gap = true, cmp.Or(j.gap, why)
		case tool.UnreportedIn == 0:
			tool.UnreportedIn, tool.Why = r.turn(), why
		}
	}
	if missing.gap() == "" {
		for _, tool := range offered {
			cleared = append(cleared, tool.Name)
		}
	}
	for _, name := range cleared {
		if !doubted[name] && !j.proxied(name, offered) {
			j.trace(name)
		}
	}
	for i := range j.tools {
		if tool := &j.tools[i]; tool.Traced && missing.Lost != "" {
			tool.UnreportedIn, tool.Why = 1, missing.Lost
		}
	}
}
