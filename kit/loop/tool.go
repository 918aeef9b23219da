package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Risk is how much harm a tool can do.
type Risk int

// The tiers of risk.
const (
	Low Risk = iota + 1
	Medium
	High
)

func (r Risk) String() string {
	switch r {
	case Low:
		return "low"
	case Medium:
		return "medium"
	case High:
		return "high"
	}
	return fmt.Sprintf("Risk(%d)", int(r))
}

// valid accepts the tiers, and zero for unset.
func (r Risk) valid() bool { return 0 <= r && r <= High }

// Tool is something that the model may ask for. [Func] and [MCP] fill in Schema and Run. You may
// change the fields afterwards, to rename a tool or to wrap its Run.
type Tool struct {
	Name        string
	Description string
	// Risk is High unless it is set.
	Risk Risk
	// ReadOnly declares that the tool changes nothing.
	ReadOnly bool
	// Schema is the JSON Schema of the arguments, and may refer only to itself. Empty means that
	// the tool takes none. Arguments are at most 1 MiB, and 64 levels deep.
	Schema json.RawMessage
	// Run is given arguments that passed the gates. The model reads its text, or else its error,
	// up to 1 MiB.
	Run func(ctx context.Context, args json.RawMessage) (string, error)

	// precheck finds, before anyone is asked, a call that Run could not even start.
	precheck func(ctx context.Context, args json.RawMessage) error
	// err is a fault in the declaration, which Agent.Run reports.
	err error
}

// Func returns tool with run behind it. Unless tool has a Schema, it gets that of the struct In
// (see [llm.SchemaFor]). An Out that is a string goes to the model as it is, and any other as JSON.
func Func[In, Out any](tool Tool, run func(context.Context, In) (Out, error)) Tool {
	if len(tool.Schema) == 0 {
		tool.Schema, tool.err = llm.SchemaFor[In]()
	}
	tool.precheck = func(_ context.Context, args json.RawMessage) error {
		if err := json.Unmarshal(args, new(In)); err != nil {
			return fmt.Errorf("the arguments are not valid: %w", err)
		}
		return nil
	}
	tool.Run = func(ctx context.Context, args json.RawMessage) (string, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return "", err
		}
		out, err := run(ctx, in)
		if err != nil {
			return "", err
		}
		if text, ok := any(out).(string); ok {
			return text, nil
		}
		return encode(out)
	}
	return tool
}

// encode writes compact JSON for a model or a person, and so leaves <, > and & as they are.
func encode(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return string(bytes.TrimSpace(text.Bytes())), err
}

// Call is a request for a tool, as guards and people see it.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is exactly what the tool is given: compact JSON with sorted keys, valid for its schema.
	// The model wrote it, so escape it where you show it.
	Args json.RawMessage `json:"args,omitempty"`
	// Risk and ReadOnly are the tool's.
	Risk     Risk `json:"risk"`
	ReadOnly bool `json:"read_only"`
}

// clone keeps a callback from changing what runs.
func (c Call) clone() Call {
	c.Args = slices.Clone(c.Args)
	return c
}

// readyTool is a tool whose declaration has been checked and completed.
type readyTool struct {
	Tool
	schema *jsonschema.Schema
}

const noArguments = `{"type":"object","properties":{},"additionalProperties":false}`

func (t Tool) ready() (readyTool, error) {
	switch {
	case t.err != nil:
		return readyTool{}, t.err
	case t.Name == "":
		return readyTool{}, errors.New("it has no Name")
	case t.Run == nil:
		return readyTool{}, errors.New("it has no Run; make it with Func or MCP")
	case !t.Risk.valid():
		return readyTool{}, fmt.Errorf("its Risk is %v; use Low, Medium or High", t.Risk)
	}
	t.Risk = cmp.Or(t.Risk, High)
	if len(t.Schema) == 0 {
		t.Schema = json.RawMessage(noArguments)
	}
	schema, err := compile(t.Schema)
	return readyTool{t, schema}, err
}
