package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// An outcome is a run's JSON without its timings.
type outcome struct {
	fields map[string]any
	cases  int
}

// readOutcome refuses a run in which a case did not pass. Only the timings of the run
// and of its cases are dropped: a tool's argument that is named `seconds` still counts.
func readOutcome(result []byte) (outcome, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return outcome{}, fmt.Errorf("cannot read its JSON: %w", err)
	}
	delete(fields, "started")
	delete(fields, "seconds")
	cases, _ := fields["cases"].([]any)
	if len(cases) == 0 {
		return outcome{}, errors.New("it has no cases")
	}
	for _, item := range cases {
		c, _ := item.(map[string]any)
		if c["status"] != "passed" {
			return outcome{}, fmt.Errorf("case %v has the status %v", c["name"], c["status"])
		}
		delete(c, "seconds")
	}
	return outcome{fields, len(cases)}, nil
}

// absent stands for a key or an item that only the other run has.
type absent struct{}

// differ returns an error that names the first path at which two JSON values differ.
func differ(path string, first, other any) error {
	switch a := first.(type) {
	case map[string]any:
		if b, ok := other.(map[string]any); ok {
			return differObjects(path, a, b)
		}
	case []any:
		if b, ok := other.([]any); ok {
			return differLists(path, a, b)
		}
	default:
		if first == other {
			return nil
		}
	}
	was, now := excerpts(show(first), show(other))
	return fmt.Errorf("%s differs\n  first run: %s\n  this run:  %s", path, was, now)
}

func differObjects(path string, a, b map[string]any) error {
	field := func(object map[string]any, key string) any {
		if value, ok := object[key]; ok {
			return value
		}
		return absent{}
	}
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if err := differ(path+"."+key, field(a, key), field(b, key)); err != nil {
			return err
		}
	}
	return nil
}

func differLists(path string, a, b []any) error {
	item := func(list []any, i int) any {
		if i < len(list) {
			return list[i]
		}
		return absent{}
	}
	for i := range max(len(a), len(b)) {
		if err := differ(fmt.Sprintf("%s[%d]", path, i), item(a, i), item(b, i)); err != nil {
			return err
		}
	}
	return nil
}

func show(value any) []rune {
	if value == (absent{}) {
		return []rune("(absent)")
	}
	text, _ := json.Marshal(value) // It came from JSON.
	return []rune(string(text))
}

// excerpts cuts two long texts down to the place where they part.
func excerpts(a, b []rune) (string, string) {
	const margin = 60
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	cut := func(text []rune) string {
		from, to := max(0, same-margin), min(len(text), same+margin)
		excerpt := string(text[from:to])
		if from > 0 {
			excerpt = "…" + excerpt
		}
		if to < len(text) {
			excerpt += "…"
		}
		return excerpt
	}
	return cut(a), cut(b)
}
