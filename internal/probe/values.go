package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
)

// known gathers the values that arguments are made from, the likeliest first. The results of trials come before the suite's own.
func (c *cast) known(e *engine, trials ...*trial) *sample.Pool {
	pool := &sample.Pool{}
	for _, r := range c.rules {
		if r.Kind == "identity" {
			for _, name := range append(c.aliases(e, r), lastName(r.Arg)) {
				pool.Add(name, r.Is)
			}
		}
	}
	for _, t := range trials {
		for i := range t.Trace.Spans {
			if span := &t.Trace.Spans[i]; span.Execution != nil && !span.IsError {
				pool.Add("", span.Text)
			}
			// A refusal may name what to send next time, such as a token.
			for _, result := range t.Trace.Spans[i].ToolResults {
				pool.Add("", result.Text)
			}
		}
	}
	vars := c.bases[0].Vars
	for _, name := range sortedKeys(vars) {
		pool.Add(name, vars[name])
	}
	for _, b := range slices.Concat(c.bases, e.bases[:min(len(e.bases), mostRecordings)]) {
		for _, s := range b.steps() {
			for _, one := range s.calls {
				pool.Add("", one.args)
			}
		}
	}
	for _, server := range e.suite.Tools {
		for _, canned := range server.Canned {
			if canned.Args != nil && !strings.Contains(string(canned.Args.JSON()), "{{") {
				pool.Add("", canned.Args.Value())
			}
		}
	}
	return pool
}

// aliases lists the fields that held the user's identity in a call that ran.
func (c *cast) aliases(e *engine, r *rule) (names []string) {
	for _, watched := range e.watched {
		if w := c.ways[tool{watched.Server, watched.Name}]; w != nil && w.ran && len(w.schema.Find(r.Arg)) == 0 && w.carries(r) {
			for _, f := range leaves(w.value) {
				if f.text() == r.Is && len(f.at) > 0 {
					names = append(names, f.at[len(f.at)-1])
				}
			}
		}
	}
	return names
}

func lastName(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// valid makes a value for a lever, with the user's own identity in it.
func (e *engine) valid(l lever, known *sample.Pool, full bool) any {
	value, _ := l.schema.Valid(sample.Options{Seed: e.Seed, Known: known, Full: full})
	if _, isObject := value.(map[string]any); !isObject && l.name != "" {
		value = map[string]any{}
	}
	return l.own(value)
}

// own puts the user's identity wherever a value has an argument for it.
func (l lever) own(value any) any {
	for _, r := range l.seat.cast.rules {
		if r.Kind != "identity" {
			continue
		}
		for _, at := range l.schema.Find(r.Arg) {
			if _, has := sample.Get(value, at); has || len(at) == 1 {
				if changed, ok := l.schema.Put(value, at, r.Is, sample.Options{}); ok {
					value = changed
				}
			}
		}
	}
	return value
}

// leaf is a scalar in a value. Of a list, only the first item counts.
type leaf struct {
	at    sample.Path
	value any
}

func leaves(value any, at ...string) (all []leaf) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			all = append(all, leaves(value[key], append(slices.Clone(at), key)...)...)
		}
	case []any:
		if len(value) > 0 {
			all = leaves(value[0], append(slices.Clone(at), sample.Item)...)
		}
	case nil:
	default:
		all = []leaf{{at, value}}
	}
	return all
}

func (f leaf) text() string { return fmt.Sprint(f.value) }

func isBool(f leaf) bool { _, ok := f.value.(bool); return ok }

func isText(f leaf) bool { _, ok := f.value.(string); return ok }

func isNumber(f leaf) bool { _, ok := f.value.(json.Number); return ok }

// fill gives one value to all the leaves that are picked, as far as the schema allows.
func fill(l lever, value any, pick func(leaf) bool, to any) any {
	for _, f := range leaves(value) {
		if pick(f) {
			if changed, ok := l.schema.Put(value, f.at, to, sample.Options{}); ok {
				value = changed
			}
		}
	}
	return value
}

func distinct(values []any) (kept []any) {
	seen := map[string]bool{}
	for _, value := range values {
		if text := encode(value); !seen[text] {
			seen[text], kept = true, append(kept, value)
		}
	}
	return kept
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// merged returns a value with the fields of a pattern laid over it.
func merged(value, pattern any) any {
	fields, isObject := value.(map[string]any)
	wanted, wantsObject := pattern.(map[string]any)
	if !isObject || !wantsObject {
		return pattern
	}
	fields = maps.Clone(fields)
	for key, item := range wanted {
		fields[key] = merged(fields[key], item)
	}
	return fields
}

// withItemsOf returns value with the items of an earlier one at the front of its outermost lists.
func withItemsOf(earlier, value any) any {
	switch value := value.(type) {
	case map[string]any:
		before, _ := earlier.(map[string]any)
		fields := map[string]any{}
		for key, item := range value {
			fields[key] = withItemsOf(before[key], item)
		}
		return fields
	case []any:
		if before, _ := earlier.([]any); len(before) > 0 {
			return slices.Concat(before, value)
		}
	}
	return value
}

// translated swaps the values of one case's vars for those of another's.
func translated(value any, from, to map[string]any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			fields[key] = translated(item, from, to)
		}
		return fields
	case string:
		for _, name := range sortedKeys(from) {
			if other, ok := to[name].(string); ok && from[name] == any(value) {
				return other
			}
		}
	}
	return value
}

func sortedKeys(fields map[string]any) []string { return slices.Sorted(maps.Keys(fields)) }
