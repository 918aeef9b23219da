package mutate

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// draft is a copy of a case to damage. Its Spans, Turns and Executions are its own, and what they point to is the original's.
type draft struct {
	// Trace is nil for a case that has only an output.
	*trace.Trace
	output string

	of       *original
	subjects map[int]*check.Subject
}

func (o *original) build(m mutant) *draft {
	d := &draft{output: o.Output, of: o, subjects: map[int]*check.Subject{}}
	if o.Trace != nil {
		d.Trace = new(*o.Trace)
		d.Spans, d.Turns = slices.Clone(d.Spans), slices.Clone(d.Turns)
		for i := range d.Spans {
			if span := &d.Spans[i]; span.Execution != nil {
				span.Execution = new(*span.Execution)
			}
		}
	}
	m.damage(d)
	if d.Trace != nil {
		d.renumber()
	}
	return d
}

func (o *original) intact() *draft { return o.build(mutant{damage: func(*draft) {}}) }

func (d *draft) subject(turn int) *check.Subject {
	if d.subjects[turn] == nil {
		d.subjects[turn] = d.of.Subject(turn, d.output, d.Trace)
	}
	return d.subjects[turn]
}

// renumber follows the adding, removing or moving of spans.
func (d *draft) renumber() {
	numbers := make([]int, len(d.of.Trace.Spans)+1)
	for i := range d.Spans {
		numbers[d.Spans[i].Number], d.Spans[i].Number = i+1, i+1
	}
	for i := range d.Spans {
		if span := &d.Spans[i]; span.Execution != nil && span.RequestedIn != 0 {
			span.RequestedIn = numbers[span.RequestedIn]
		}
	}
}

// echo finds a part of a model's reply, or its result, in the history that later requests carry.
type echo struct {
	is func(llm.Role, *llm.Part) bool
	// skip counts the parts like it that come before it, since texts and ids may be used again.
	skip int
}

// echoOf returns the echo of a part of the reply of the span at index, in which it follows earlier parts like it.
func (d *draft) echoOf(index, earlier int, is func(llm.Role, *llm.Part) bool) echo {
	e := echo{is, earlier}
	for _, message := range d.of.Trace.Spans[index].Messages {
		for i := range message.Parts {
			if is(message.Role, &message.Parts[i]) {
				e.skip++
			}
		}
	}
	return e
}

// retell puts parts in the place of an echo, in each request after the span at index.
func (d *draft) retell(index int, e echo, with func(llm.Part) []llm.Part) {
	for i := index + 1; i < len(d.Spans); i++ {
		span := &d.Spans[i]
		m, p := e.in(d.of.Trace.Spans[i].Messages)
		if m < 0 {
			continue
		}
		span.Messages = slices.Clone(span.Messages)
		parts := span.Messages[m].Parts
		span.Messages[m].Parts = slices.Concat(parts[:p], with(parts[p]), parts[p+1:])
	}
}

func (e echo) in(messages []llm.Message) (message, part int) {
	for m := range messages {
		for p := range messages[m].Parts {
			if !e.is(messages[m].Role, &messages[m].Parts[p]) {
				continue
			}
			if e.skip--; e.skip < 0 {
				return m, p
			}
		}
	}
	return -1, -1
}

// dropEmptyMessages follows a retell that removed parts. It must come last, as retell finds messages by their first places.
func (d *draft) dropEmptyMessages() {
	empty := func(m llm.Message) bool { return len(m.Parts) == 0 }
	for i := range d.Spans {
		if span := &d.Spans[i]; slices.ContainsFunc(span.Messages, empty) {
			span.Messages = slices.DeleteFunc(slices.Clone(span.Messages), empty)
		}
	}
}

func turnOf(span *trace.Span) int { return max(1, span.Turn) }
