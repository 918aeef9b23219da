package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const jsonSchema = `{"description": "The answer is JSON, of this schema if there is one.", "anyOf": [
	{"const": true},
	{"type": "object", "required": ["schema"], "additionalProperties": false, "properties": {
		"schema": {"description": "A JSON Schema, or the name of a JSON or YAML file that holds one.",
			"type": ["object", "string"], "minLength": 1}}}]}`

type isJSON struct{ schema *jsonschema.Schema } // nil for any JSON

func parseJSON(p parser, n *source.Node) (rule, error) {
	const usage = "write `json: true`, or `json: {schema: …}` with a schema or the name of its file"
	if n.Kind == source.Bool {
		if on, _ := n.Flag("json"); !on {
			return nil, errors.New("`json: false` is not a check; to require an answer that is not JSON, write `not: {json: true}`")
		}
		return isJSON{}, nil
	}
	if n.Kind != source.Map || n.Get("schema") == nil {
		if n.Kind == source.Map && len(n.Fields) > 0 {
			return nil, fmt.Errorf("unknown key %q in json; %s", n.Fields[0].Key, usage)
		}
		return nil, errors.New(usage)
	}
	if err := n.Only("json", "schema"); err != nil {
		return nil, err
	}
	schema, err := p.compileSchema(n.Get("schema"))
	return isJSON{schema}, err
}

func (isJSON) validate(template.Scope) error { return nil }

func (j isJSON) run(_ context.Context, s *Subject) Result {
	value, err := decodeJSON(s.Output)
	switch {
	case errors.Is(err, errBeyondLimits):
		return errored(fmt.Errorf("%s cannot be judged: %w", s.judged(), err))
	case err != nil:
		return failed("%s is not JSON: %v", s.judged(), err).beside("JSON", s.Output)
	case j.schema == nil || j.schema.Validate(value) == nil:
		return passed()
	}
	// The validator quotes values, so the faults that are shown are those of a scrubbed copy.
	faults := []string{"a part that is redacted is at fault"}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](j.schema.Validate(s.scrubValue(value))); ok {
		faults = nil
		for _, fault := range leaves(invalid) {
			faults = append(faults, describeFault(fault))
		}
		slices.Sort(faults) // They come in the order of a map.
		faults = slices.Compact(faults)
	}
	const mostNamed = 3
	summary := strings.Join(faults[:min(len(faults), mostNamed)], "; ")
	if len(faults) > mostNamed {
		summary += fmt.Sprintf("; and %d more", len(faults)-mostNamed)
	}
	return failed("%s does not fit the schema: %s", s.judged(), summary).beside(strings.Join(faults, "\n"), s.Output)
}

func (j isJSON) whyPassed(s *Subject) string {
	if j.schema != nil {
		return s.judged() + " is JSON that fits the schema"
	}
	return s.judged() + " is JSON"
}
