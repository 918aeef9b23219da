package check

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// This file and evidence.go alone decide which tools can be seen, and which calls ran.

const (
	nameSchema  = `{"type": "string", "minLength": 1}`
	namesSchema = `"anyOf": [` + nameSchema + `, {"type": "array", "minItems": 1, "items": ` + nameSchema + `}]`
)

// toolID is a tool by its server's name for it. The server is "" if the tool is not behind the proxy.
type toolID struct{ server, name string }

// is reports whether a check means this tool by name, which is TOOL or SERVER.TOOL.
func (id toolID) is(name string) bool {
	return name == id.name || id.server != "" && name == id.server+"."+id.name
}

func (id toolID) in(names []string) bool { return slices.ContainsFunc(names, id.is) }

func toolOf(span *trace.Span) toolID { return toolID{span.Server, span.Tool} }

func turnOf(span *trace.Span) int { return max(1, span.Turn) }

func (s *Subject) history() *trace.Trace { return cmp.Or(s.History, s.Trace) }

func (s *Subject) scopeOf(turn int) template.Scope {
	if s.TurnScope == nil {
		return s.Scope
	}
	return s.TurnScope(turn)
}

// sent lists the calls that the agent sent to tools, even those that never arrived.
func sent(t *trace.Trace) (spans []*trace.Span) {
	for i := range t.Spans {
		if t.Spans[i].Execution != nil {
			spans = append(spans, &t.Spans[i])
		}
	}
	return spans
}

// ran lists the calls that reached their tools.
func ran(t *trace.Trace) []*trace.Span {
	return slices.DeleteFunc(sent(t), func(span *trace.Span) bool { return !span.Ran })
}

// visible lists the tools whose every call is in the trace.
func (s *Subject) visible() (tools []toolID) {
	for _, tool := range s.history().Watched {
		tools = append(tools, toolID{tool.Server, tool.Name})
	}
	for _, span := range ran(s.history()) {
		if !slices.Contains(tools, toolOf(span)) {
			tools = append(tools, toolOf(span))
		}
	}
	return tools
}

// resolve returns the tool that a model meant by a name, which may have a prefix.
func resolve(name string, offered []llm.Tool, visible []toolID) toolID {
	best, bestScore := toolID{name: name}, 0
	for _, tool := range visible {
		if !trace.Names(name, tool.name) {
			continue
		}
		score := 2 * len(tool.name)
		if prefix := strings.TrimSuffix(name, tool.name); strings.Contains(prefix, tool.server) {
			score++
		} else if prefix != "" && slices.ContainsFunc(offered, func(other llm.Tool) bool { return other.Name == tool.name }) {
			continue // preview_refund is not refund
		}
		if score > bestScore {
			best, bestScore = tool, score
		}
	}
	return best
}

// toolCall is a call that a model asked for, or that the agent sent, in the span with that number.
type toolCall struct {
	llm.ToolCall
	tool toolID
	span int
}

func (c toolCall) is(name string) bool { return c.Name == name || c.tool.is(name) }

func (s *Subject) requests() (calls []toolCall) {
	visible := s.visible()
	for i := range s.Trace.Spans {
		span := &s.Trace.Spans[i]
		for _, call := range span.ToolCalls {
			calls = append(calls, toolCall{call, resolve(call.Name, span.Tools, visible), s.Trace.Number(i)})
		}
	}
	return calls
}

func (s *Subject) executions() (calls []toolCall) {
	for _, span := range ran(s.Trace) {
		calls = append(calls, toolCall{llm.ToolCall{Name: span.Tool, Args: span.Args}, toolOf(span), span.Number})
	}
	return calls
}

// sees returns an error unless the trace would show calls of each of these tools. Single requests may still be unreported.
func (s *Subject) sees(names ...string) error {
	if s.Trace == nil {
		return errNoTrace
	}
	if err := s.misnamed(names); err != nil {
		return err
	}
	visible := s.visible()
	for _, name := range names {
		if slices.ContainsFunc(visible, func(tool toolID) bool { return tool.is(name) }) {
			continue
		}
		if tool := resolve(name, nil, visible); tool.server != "" {
			return fmt.Errorf("%w; if you mean the tool %q of the server %q, leave out the prefix", s.cannotSee(s.quote(name)), tool.name, tool.server)
		}
		return s.cannotSee(s.quote(name))
	}
	return nil
}

// misnamed returns an error for a call such as /refund/7, which is named "7" and would pass for no call of refund.
func (s *Subject) misnamed(names []string) error {
	listed := func(server, name string) bool {
		return slices.ContainsFunc(s.history().Watched, func(tool trace.WatchedTool) bool { return tool.Server == server && tool.Name == name })
	}
	for _, span := range sent(s.history()) {
		if listed(span.Server, span.Tool) || toolOf(span).in(names) {
			continue
		}
		for _, segment := range segmentsBeforeName(span) {
			if (toolID{span.Server, segment}).in(names) {
				return fmt.Errorf("span %d may be a call of %s, but the last segment of its path names it %s; "+
					"give the server %q `routes`, as in {\"/%s/{id}\": %s}, or add that name to its `names`",
					span.Number, s.quote(segment), s.quote(span.Tool), span.Server, segment, segment)
			}
		}
	}
	return nil
}

// segmentsBeforeName returns the rest of a plain HTTP call's path, if its last segment named it.
// A route's wildcards are among the arguments, and its other segments are fixed.
func segmentsBeforeName(span *trace.Span) []string {
	segments := strings.FieldsFunc(strings.TrimPrefix(span.Path, "/tools/"+span.Server+"/"), func(r rune) bool { return r == '/' })
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil {
			segments[i] = plain
		}
	}
	if len(segments) == 0 || segments[len(segments)-1] != span.Tool {
		return nil
	}
	return segments[:len(segments)-1]
}

func (s *Subject) cannotSee(what string) error {
	if slices.ContainsFunc(s.history().Spans, func(span trace.Span) bool { return span.Source == trace.Given }) {
		return fmt.Errorf("`messages` show what a model asked for, and not whether %s ran; "+
			"list it under `tools` as `in_process` to go by its results, use `requested`, or let an agent run the case with its tools under the suite's `tools`", what)
	}
	if gap := s.history().SpanGap; gap != "" {
		return fmt.Errorf("whether %s ran cannot be seen: it has no span, but %s", what, gap)
	}
	return fmt.Errorf("whether %s ran cannot be seen, since no server under the suite's `tools` has it and no span shows it; list its server there and "+
		"call it at OFFBOOK_TOOL_<NAME>, export its spans to OTEL_EXPORTER_OTLP_ENDPOINT and flush them, or list it as `in_process`; "+
		"or use `requested` for what the model asked for", what)
}

// toolResult is what a tool gave the agent.
type toolResult struct {
	toolCall
	text, structured string
	turn             int
}

// results lists the results that are not errors, from the start of the conversation.
// For a tool that cannot be seen, they are what the agent reported to the model.
func (s *Subject) results() (results []toolResult) {
	visible, history := s.visible(), s.history()
	var waiting []toolCall
	for i := range history.Spans {
		span := &history.Spans[i]
		if span.Execution != nil && span.Ran && !span.IsError {
			call := toolCall{llm.ToolCall{Name: span.Tool, Args: span.Args}, toolOf(span), span.Number}
			results = append(results, toolResult{call, span.Text, string(span.Structured), turnOf(span)})
		}
		for _, reported := range span.ToolResults {
			call := toolCall{ToolCall: llm.ToolCall{Name: reported.Name}, tool: resolve(reported.Name, span.Tools, visible)}
			if at := slices.IndexFunc(waiting, func(asked toolCall) bool {
				return asked.ID == reported.CallID && (reported.Name == "" || reported.Name == asked.Name)
			}); at >= 0 {
				call = waiting[at]
				waiting = slices.Delete(waiting, at, at+1)
			}
			if call.span = history.Number(i); call.tool.server == "" && !reported.IsError {
				results = append(results, toolResult{call, reported.Text, "", turnOf(span)})
			}
		}
		var asked []toolCall
		for _, call := range span.ToolCalls {
			asked = append(asked, toolCall{call, resolve(call.Name, span.Tools, visible), 0})
		}
		waiting = append(asked, waiting...) // An id may be used again, so the latest reply comes first.
	}
	return results
}

// nameList is a setting that names tools or arguments.
type nameList []template.Template

// names reads one name or a list of them. A nil node gives none.
func (p parser) names(n *source.Node, what string) (nameList, error) {
	if n == nil {
		return nil, nil
	}
	items := n.Items
	if n.Kind != source.List {
		items = []*source.Node{n}
	}
	if len(items) == 0 {
		return nil, n.Pos.Errorf("%s is empty; give it a name, or a list of names", what)
	}
	var list nameList
	for _, item := range items {
		if item.Kind != source.String || item.Raw == "" {
			return nil, item.Pos.Errorf("%s takes a name, or a list of names", what)
		}
		list = append(list, p.template(item.Raw))
	}
	return list, nil
}

func (l nameList) render(scope template.Scope) ([]string, error) {
	names := make([]string, len(l))
	for i, name := range l {
		var err error
		if names[i], err = filled(name, scope); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// watched renders the names of tools that must be visible.
func (l nameList) watched(s *Subject) ([]string, error) {
	names, err := l.render(s.Scope)
	if err != nil {
		return nil, err
	}
	return names, s.sees(names...)
}
