package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/sample"
)

// Answers are whole replies for a model to give, in the form that a grounded or an oracle check reads.
type Answers struct {
	// True makes a statement that the check finds and passes. It is "" if none can be made.
	True  string
	False []Answer
}

// Answer is a reply that the check fails.
type Answer struct{ Name, Text string }

// Answers writes replies for the last turn of a run in which the tools in From have been called.
// output is the JSON Schema of a structured answer, or nil.
func (v Invariant) Answers(ctx context.Context, s *Subject, output json.RawMessage) (Answers, error) {
	if s.Trace == nil {
		return Answers{}, errNoTrace
	}
	w := &writer{Subject: new(*s)}
	w.Turn = max(1, len(s.history().Turns))
	if w.Scope = s.scopeOf(w.Turn); len(output) > 0 {
		w.schema = sample.Parse(output)
	}
	var err error
	switch r := v.safe.(type) {
	case *grounded:
		err = w.quotes(ctx, r)
	case *oracle:
		err = w.claims(ctx, r)
	default:
		err = errors.New(cmp.Or(v.Unjudged, v.Kind+" does not read the answer"))
	}
	if err == nil && len(w.False) == 0 {
		err = fmt.Errorf("no answer could be made up that `%s` would read as false; write a case whose `script` gives one", v.Kind)
	}
	return w.Answers, err
}

// writer tries answers on a check, and keeps those that get the verdict that they are meant to.
type writer struct {
	*Subject
	Answers
	// schema is nil for an answer in plain text.
	schema *sample.Schema
}

// reply is what a model says, and what the check would read if the agent passed that on.
type reply struct{ said, read string }

// offer keeps the first reply that is false under a name, or that is true if the name is "".
// lenient must fail a false one. strict must pass a true one, and fails an answer that says nothing.
func (w *writer) offer(ctx context.Context, lenient, strict rule, name string, r reply) {
	s := *w.Subject
	if s.Output = r.read; r.said == "" {
		return
	}
	if name == "" && w.True == "" && strict.run(ctx, &s).Status == Passed {
		w.True = r.said
	}
	if name != "" && !slices.ContainsFunc(w.False, func(a Answer) bool { return a.Name == name }) && lenient.run(ctx, &s).Status == Failed {
		w.False = append(w.False, Answer{name, r.said})
	}
}

// prose returns a reply for a check that reads sentences. In a structured one they stand in the roomiest field.
func (w *writer) prose(text string) reply {
	if w.schema == nil || text == "" {
		return reply{text, text}
	}
	for _, at := range w.schema.Texts() {
		if r := w.document(placed{at, text}); r.said != "" {
			return reply{r.said, text}
		}
	}
	return reply{}
}

type placed struct {
	at    sample.Path
	value any
}

// document returns a JSON answer that holds these values, or none if its schema does not allow them.
func (w *writer) document(values ...placed) reply {
	schema, o := cmp.Or(w.schema, sample.Parse([]byte(`{"type": ["object", "array"]}`))), sample.Options{Least: true}
	value, _ := schema.Valid(o)
	for _, p := range values {
		var ok bool
		if value, ok = schema.Put(value, p.at, p.value, o); !ok {
			return reply{}
		}
	}
	text, _ := jsontext.Marshal(value) // It holds only what JSON can.
	return reply{string(text), string(text)}
}

// stepsOf reads a GJSON path of keys, # and indexes.
func stepsOf(path string) (at sample.Path) {
	const escapedDot = "\x00"
	for step := range strings.SplitSeq(strings.ReplaceAll(path, `\.`, escapedDot), ".") {
		if _, err := strconv.Atoi(step); err == nil || step == "#" {
			step = sample.Item
		}
		if step != "@this" {
			at = append(at, strings.ReplaceAll(step, escapedDot, "."))
		}
	}
	return at
}
