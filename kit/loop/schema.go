package loop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// maxFaults is how many of a schema's objections the model is told.
const maxFaults = 10

func compile(text json.RawMessage) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("its Schema is not JSON: %w", err)
	}
	const address = "tool:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default would let a server's $ref read our files.
	compiler.AssertFormat()
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(address)
	if err != nil {
		return nil, fmt.Errorf("its Schema is not valid: %w", err)
	}
	if schema.Types != nil && !slices.Contains(schema.Types.ToStrings(), "object") {
		return nil, errors.New("its arguments are not an object; use a struct")
	}
	return schema, nil
}

// validate sorts its objections, which the library finds in the order of a map, so that replay is exact.
func validate(schema *jsonschema.Schema, value any) error {
	err := schema.Validate(value)
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	faults := slices.Compact(slices.Sorted(slices.Values(leafFaults(invalid))))
	return errors.New(strings.Join(faults[:min(len(faults), maxFaults)], "; "))
}

func leafFaults(fault *jsonschema.ValidationError) []string {
	if extra, ok := fault.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	if len(fault.Causes) == 0 {
		return []string{fault.Error()}
	}
	var faults []string
	for _, cause := range fault.Causes {
		faults = append(faults, leafFaults(cause)...)
	}
	return faults
}

// shape is the set of schemas that may apply to one value. It may hold nil, which says nothing.
type shape []*jsonschema.Schema

// expand adds the schemas that these refer to or combine.
func (s shape) expand() shape {
	var all shape
	for queue := slices.Clone(s); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == nil || slices.Contains(all, next) {
			continue
		}
		all = append(all, next)
		queue = append(queue, next.Ref, next.RecursiveRef, next.Not, next.If, next.Then, next.Else)
		queue = slices.Concat(queue, next.AllOf, next.AnyOf, next.OneOf)
		queue = slices.AppendSeq(queue, maps.Values(next.DependentSchemas))
		if next.DynamicRef != nil {
			queue = append(queue, next.DynamicRef.Ref)
		}
	}
	return all
}

// names returns the declared properties, sorted.
func (s shape) names() []string {
	var names []string
	for _, schema := range s {
		names = slices.AppendSeq(names, maps.Keys(schema.Properties))
	}
	slices.Sort(names)
	return names
}

func (s shape) property(name string) shape {
	var inner shape
	for _, schema := range s {
		if declared, ok := schema.Properties[name]; ok {
			inner = append(inner, declared)
		} else {
			additional, _ := schema.AdditionalProperties.(*jsonschema.Schema)
			inner = append(inner, additional, schema.UnevaluatedProperties)
		}
		for pattern, matched := range schema.PatternProperties {
			if pattern.MatchString(name) {
				inner = append(inner, matched)
			}
		}
	}
	return inner.expand()
}

func (s shape) item() shape {
	var inner shape
	for _, schema := range s {
		each, _ := schema.Items.(*jsonschema.Schema)
		tuple, _ := schema.Items.([]*jsonschema.Schema)
		additional, _ := schema.AdditionalItems.(*jsonschema.Schema)
		inner = slices.Concat(inner, tuple, schema.PrefixItems, shape{each, additional, schema.Items2020, schema.Contains, schema.UnevaluatedItems})
	}
	return inner.expand()
}
