package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const truthSchema = `{"description": "A value, or where to get one.", "anyOf": [{` + needleSchema + `},
	{"type": "object", "minProperties": 1, "additionalProperties": false, "properties": {
		"tool": {"description": "The tool whose latest result holds the truth.", ` + needleSchema + `},
		"args": ` + argsSchema + `,
		"command": {"description": "A program that prints the truth.", ` + argvSchema + `},
		"path": {"description": "Where that JSON has the truth.", ` + needleSchema + `},
		"divide_by": {"description": "100 for a truth in cents or pence.", "type": "integer", "minimum": 1}}}]}`

var errNoResult = errors.New("the agent had got no result")

// truthSource has a value, a tool or a command.
type truthSource struct {
	value template.Template
	// number says that value was written as a number.
	number     bool
	tool, path template.Template
	args       any
	command    *program
	divisor    int
}

// truth is a statement, with the words and the spans that say where it came from.
type truth struct {
	statement
	origin string
	spans  []int
}

func (p parser) truthSource(n *source.Node) (t truthSource, err error) {
	if n.Kind != source.Map {
		if t.value, err = p.text(n, "truth"); err == nil && t.value.String() == "" {
			err = n.Pos.Errorf("truth is empty; give it a value")
		}
		t.number = n.Kind == source.Number
		return t, err
	}
	set := p.settings(n, "truth", "tool", "args", "command", "path", "divide_by")
	t.tool, t.path, t.divisor = set.textAt("tool"), set.textAt("path"), set.countAt("divide_by")
	if t.divisor == 0 {
		set.refuse("must be at least 1", "divide_by")
	}
	if command := n.Get("command"); command != nil {
		set.refuse("is for a truth from a tool, and this one has `command`", "tool", "args")
		t.command, err = p.program(command, "command")
		set.keep(located(command.Pos, err))
	} else {
		set.require("{tool: get_account, path: exit_fee}", "tool")
		t.args, err = p.args(n.Get("args"))
		set.keep(err)
	}
	return t, set.err
}

func (t *truthSource) validate(scope template.Scope) error {
	if _, err := fill(t.args, scope); err != nil {
		return err
	}
	texts := []template.Template{t.value, t.tool, t.path}
	if t.command != nil {
		texts = append(texts, t.command.argv...)
	}
	return validateAll(scope, texts...)
}

// get returns the truth as it stood at the end of a turn.
func (t *truthSource) get(ctx context.Context, s *Subject, turn int) (truth, error) {
	switch {
	case t.command != nil:
		output, err := t.command.start(ctx, s)
		if err == nil && output.Exit != 0 {
			err = fmt.Errorf("%s exited with status %d", t.command.name(s), output.Exit)
		}
		if err != nil {
			return truth{}, fmt.Errorf("%w%s", err, lastWords(stderrOf(s, output)))
		}
		return t.pick(s, truth{origin: "the output of " + t.command.name(s)}, output.Stdout)
	case t.tool.String() != "":
		return t.fromTool(s, turn)
	}
	text, err := filled(t.value, s.Scope)
	value, _ := t.value.Value(s.Scope)
	_, number := value.(json.Number)
	return truth{statement: whole(text, number || t.number), origin: "the truth"}, err
}

func (t *truthSource) fromTool(s *Subject, turn int) (truth, error) {
	if s.Trace == nil {
		return truth{}, errNoTrace
	}
	tool, err := filled(t.tool, s.Scope)
	if err != nil {
		return truth{}, err
	}
	args, err := s.expectedArgs(t.args)
	if err != nil {
		return truth{}, err
	}
	for _, result := range slices.Backward(s.results()) {
		if result.turn > turn || !result.is(tool) {
			continue
		}
		if got, _ := decodeJSON(string(result.Args)); args == nil || subset(args, got) == nil {
			found := truth{origin: fmt.Sprintf("the result of %s (span %d)", s.quote(tool), result.span), spans: []int{result.span}}
			return t.pick(s, found, result.text, result.structured)
		}
	}
	what := s.quote(tool)
	if args != nil {
		what += " with " + s.brief(s.showJSON(args))
	}
	return truth{}, fmt.Errorf("%w from %s; for a truth that does not depend on the agent, use a var or a command", errNoResult, what)
}

// pick takes the truth from the first text that has it.
func (t *truthSource) pick(s *Subject, found truth, texts ...string) (truth, error) {
	if t.path.String() == "" {
		text := strings.TrimSpace(texts[0])
		if found.statement = whole(text, gjson.Valid(text)); text == "" {
			return found, errors.New(found.origin + " is empty")
		}
		return found, nil
	}
	path, err := filled(t.path, s.Scope)
	if err != nil {
		return found, err
	}
	for _, text := range texts {
		if value, _ := atPath(text, path); value.Type != gjson.Null && value.Type != gjson.JSON {
			found.statement, found.origin = statementOf(value), path+" in "+found.origin
			return found, nil
		}
	}
	return found, fmt.Errorf("%s has no single value at %s; it is %s", found.origin, path, s.quote(texts[0]))
}
