package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/kit/llm"
)

const requestedSchema = `{"description": "The model asked for this tool. That does not show that it ran.", "anyOf": [
	{` + needleSchema + `},
	{"type": "object", "required": ["tool"], "additionalProperties": false, "properties": {
		"tool": {"description": "The tool's name.", ` + needleSchema + `},
		"args": {"description": "Arguments that the call must have. It may have others.",
			"type": ["object", "string"], "pattern": "^[{][{].+[}][}]$"},
		"times": ` + timesSchema + `}}]}`

type requested struct {
	tool  template.Template
	args  any // a pattern, or nil for any arguments
	times times
}

func parseRequested(p parser, n *source.Node) (rule, error) {
	if n.Kind == source.List {
		return nil, errors.New("requested takes one tool; write a check for each")
	}
	if n.Kind != source.Map {
		n = &source.Node{Kind: source.Map, Fields: []source.Field{{Key: "tool", Value: n}}}
	}
	if err := n.Only("requested", "tool", "args", "times"); err != nil {
		return nil, err
	}
	tool := n.Get("tool")
	if tool == nil || tool.Kind == source.Null || tool.Kind == source.String && tool.Raw == "" {
		return nil, errors.New("requested needs the name of a tool, as in `requested: {tool: get_account}`")
	}
	r := &requested{}
	var err error
	if r.tool, err = p.text(tool, "tool"); err != nil {
		return nil, err
	}
	if args := n.Get("args"); args != nil {
		if _, alone := p.template(args.Raw).Sole(); args.Kind != source.Map && !alone {
			return nil, args.Pos.Errorf("args must be a mapping of names to values, not %s", args.Kind)
		}
		if r.args, err = p.pattern(args, 0); err != nil {
			return nil, err
		}
	}
	r.times, err = parseTimes(n.Get("times"))
	return r, err
}

func (r *requested) validate(scope template.Scope) error {
	if err := r.tool.Validate(scope); err != nil {
		return err
	}
	_, err := fill(r.args, scope)
	return err
}

func (r *requested) lacks(v *Vocabulary, scope template.Scope) error {
	return v.lacksTools(scope, r.tool)
}

// search is what a requested check found in one case.
type search struct {
	tool    string
	args    any
	calls   []llm.ToolCall
	matches int
	// nearest is how the first call of the tool that did not match differs.
	nearest *mismatch
	// blind says why there may be further matches.
	blind error
}

func (r *requested) search(s *Subject) (found search, err error) {
	if s.Trace == nil {
		return found, errNoTrace
	}
	if found.tool, err = r.tool.Render(s.Scope); err != nil {
		return found, err
	}
	if found.tool == "" {
		return found, fmt.Errorf("the tool's name, %s, is empty in this case; give it a value", r.tool)
	}
	if found.args, err = r.expectedArgs(s); err != nil {
		return found, err
	}
	found.calls, found.blind = s.Trace.Requested()
	for _, call := range found.calls {
		if call.Name == found.tool {
			found.consider(call)
		}
	}
	return found, nil
}

func (r *requested) expectedArgs(s *Subject) (any, error) {
	args, err := fill(r.args, s.Scope)
	whole, ok := args.(cell)
	if err != nil || !ok {
		return args, err
	}
	args = whole.value
	if text, ok := args.(string); ok {
		args, err = decodeJSON(text)
	}
	if _, ok := args.(map[string]any); !ok || err != nil {
		return nil, fmt.Errorf("args must be a mapping, and %s is %s", r.args, s.brief(s.showJSON(whole)))
	}
	return args, nil
}

func (f *search) consider(call llm.ToolCall) {
	if f.args == nil {
		f.matches++
		return
	}
	got, err := decodeJSON(string(call.Args))
	if err == nil && call.BadArgs != "" {
		return // No tool can act on them, so they match nothing.
	}
	if err != nil {
		f.blind = fmt.Errorf("the arguments of a call of %s cannot be read: %w", call.Name, err)
	} else if m := subset(f.args, got); m == nil {
		f.matches++
	} else if f.nearest == nil {
		f.nearest = m
	}
}

func (r *requested) run(_ context.Context, s *Subject) Result {
	found, err := r.search(s)
	switch {
	case err != nil:
		return errored(err)
	case found.matches > r.times.most: // whatever else is hidden
	case found.blind != nil && (found.matches < r.times.least || r.times.most != unlimited):
		return errored(fmt.Errorf("the requests for %s cannot be counted, because %w", s.quote(found.tool), found.blind))
	case found.matches >= r.times.least:
		return passed()
	}
	message := found.statement(s)
	if r.times.most == 0 {
		message += ", and should not have"
	} else if r.times != (times{1, unlimited}) {
		message += ", but should have " + r.times.String()
	}
	if found.matches < r.times.least {
		message += found.hint(s)
	}
	expected := found.tool
	if found.args != nil {
		expected += " " + s.showJSON(found.args)
	}
	return failed("%s", message).beside(expected+", "+r.times.String(), listCalls(s, found.calls))
}

func (r *requested) whyPassed(s *Subject) string {
	found, _ := r.search(s)
	return found.statement(s)
}

func (f *search) statement(s *Subject) string {
	what := s.quote(f.tool)
	if f.args != nil {
		what += " with " + s.brief(s.showJSON(f.args))
	}
	if f.matches == 0 {
		return "the model never requested " + what
	}
	return "the model requested " + what + " " + often(f.matches)
}

// hint says what the model did instead.
func (f *search) hint(s *Subject) string {
	var names []string
	for _, call := range f.calls {
		if call.Name == f.tool && call.BadArgs != "" && f.args != nil && f.nearest == nil {
			return "; the arguments of a call were not a JSON object"
		}
		if !slices.Contains(names, call.Name) {
			names = append(names, call.Name)
		}
	}
	if f.nearest != nil {
		return "; in a call of that tool, " + f.nearest.describe(s)
	}
	if f.matches > 0 {
		return ""
	}
	for _, span := range s.Trace.Spans {
		if slices.ContainsFunc(span.ProviderTools, func(call llm.ToolCall) bool { return call.Name == f.tool }) {
			return "; the provider ran that tool itself, which `expr` sees in a span's provider_tools"
		}
	}
	if nearest, ok := source.Nearest(f.tool, names); ok {
		return "; did you mean " + s.quote(nearest) + "?"
	}
	if len(names) == 0 {
		return "; it requested no tools"
	}
	return "; it requested " + strings.Join(names, ", ")
}

func listCalls(s *Subject, calls []llm.ToolCall) string {
	if len(calls) == 0 {
		return "no tool calls"
	}
	lines := make([]string, len(calls))
	for i, call := range calls {
		args := call.BadArgs
		if value, err := decodeJSON(string(call.Args)); args == "" && err == nil {
			args = s.showJSON(value)
		}
		lines[i] = call.Name + " " + shorten(s.scrub(args), longestSide/4)
	}
	return strings.Join(lines, "\n")
}
