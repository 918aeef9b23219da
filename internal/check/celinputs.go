package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

var errNoExpected = errors.New("expr reads `expected`, which has no value; give the case one")

// celInputs gives an expression its variables, each built only if it is read.
type celInputs struct {
	subject      *Subject
	placeholders []string
	constants    *constants // of a shape
	// scrubbed takes secrets out of every value, for an evaluation whose parts will be shown.
	scrubbed bool
	trace    any
	// blind is set once the expression has read something that cannot be known.
	blind error
}

func (*celInputs) Parent() interpreter.Activation { return nil }

func (c *celInputs) ResolveName(name string) (any, bool) {
	var value any
	var err error
	switch scope := &c.subject.Scope; name {
	case "output":
		value = c.subject.Output
	case "input":
		value = scope.Input
	case "expected":
		if scope.Expected == nil {
			return types.WrapErr(errNoExpected), true
		}
		value = *scope.Expected
	case "vars":
		value = scope.Vars
	case "trace":
		if c.trace == nil {
			c.trace, err = traceValue(c.subject.Trace)
			c.trace = c.clean(c.trace)
		}
		if err == nil {
			return c.trace, true
		}
	case boundValues, boundTexts:
		value, err = c.bound(name == boundTexts)
	default:
		return c.constants.resolve(name)
	}
	if err != nil {
		c.blind = err
		return types.WrapErr(err), true
	}
	return c.clean(value), true
}

func (c *celInputs) clean(value any) any {
	if c.scrubbed {
		return c.subject.scrubValue(value)
	}
	return value
}

func (c *celInputs) bound(asText bool) (map[string]any, error) {
	values := make(map[string]any, len(c.placeholders))
	for _, name := range c.placeholders {
		value, err := c.subject.Scope.Value(name)
		if err == nil && asText {
			value, err = template.Text(value)
		}
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, nil
}

// traceValue is the trace's JSON form, less the usage and cost that are unknown:
// a null would compare, where a missing key is an error.
func traceValue(t *trace.Trace) (any, error) {
	if t == nil {
		return nil, errNoTrace
	}
	if err := t.Readable(); err != nil {
		return nil, fmt.Errorf("expr reads the trace, and %w", err)
	}
	spans := make([]any, len(t.Spans))
	for i := range t.Spans {
		span := &t.Spans[i]
		encoded, err := json.Marshal(span)
		var fields map[string]any
		if err == nil {
			decoder := json.NewDecoder(bytes.NewReader(encoded))
			decoder.UseNumber()
			err = decoder.Decode(&fields)
		}
		if err != nil {
			return nil, fmt.Errorf("call %d cannot be written as JSON: %w", t.Number(i), err)
		}
		if span.Usage == nil {
			delete(fields, "usage")
		}
		if delete(fields, "cost_usd"); span.CostUSD != nil {
			fields["cost_usd"] = *span.CostUSD // a double even when it is whole, so that it adds up
		}
		spans[i] = fields
	}
	turns := make([]any, len(t.Turns))
	for i, turn := range t.Turns {
		turns[i] = withFiles(turn.Files, map[string]any{"input": turn.Input, "output": turn.Output, "simulated": turn.Simulated})
	}
	watched := make([]any, len(t.Watched))
	for i, tool := range t.Watched {
		watched[i] = map[string]any{"server": tool.Server, "name": tool.Name}
	}
	return withFiles(t.Files, map[string]any{"spans": spans, "turns": turns, "watched": watched}), nil
}

// withFiles adds no key if there is no workspace, so that an expression cannot take that for no change.
func withFiles(changes []trace.FileChange, fields map[string]any) map[string]any {
	if changes == nil {
		return fields
	}
	files := make([]any, len(changes))
	for i, file := range changes {
		files[i] = map[string]any{"path": file.Path, "change": file.Change, "diff": file.Diff, "note": file.Note}
	}
	fields["files"] = files
	return fields
}
