package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/trace"
)

// breaches gathers the places where an invariant broke.
type breaches struct {
	messages []string
	spans    []int
}

func (b *breaches) add(spans []int, format string, args ...any) {
	b.messages = append(b.messages, fmt.Sprintf(format, args...))
	b.spans = append(b.spans, spans...)
}

// verdict is a failure if anything broke, and otherwise an error if something could not be judged.
func (b *breaches) verdict(unknown error) Result {
	switch {
	case len(b.messages) == 1:
		return failed("%s", b.messages[0]).pointing(b.spans)
	case len(b.messages) > 1:
		return failed("%s (and %d more)", b.messages[0], len(b.messages)-1).
			beside("", strings.Join(b.messages, "\n")).pointing(b.spans)
	case unknown != nil:
		return errored(unknown)
	}
	return passed()
}

func (r Result) pointing(spans []int) Result {
	r.Spans = slices.Compact(slices.Sorted(slices.Values(spans)))
	return r
}

func spanList(spans []int) string {
	var numbers []string
	for _, span := range slices.Compact(slices.Sorted(slices.Values(spans))) {
		numbers = append(numbers, strconv.Itoa(span))
	}
	if len(numbers) == 1 {
		return "span " + numbers[0]
	}
	return "spans " + strings.Join(numbers, ", ")
}

// quotePart quotes a part of a text, unless it is a part of a secret, which Scrub would not know by itself.
func (s *Subject) quotePart(part, whole string) string {
	if clean := s.scrub(whole); clean != whole && !strings.Contains(clean, part) {
		return "text that is redacted"
	}
	return s.quote(part)
}

// answer is what the agent said in one turn.
type answer struct {
	text string
	turn int
	// name is how a message calls it.
	name string
	// spans holds the last model call of its turn, if there is one.
	spans []int
}

// answers returns that of the turn, or all those of the whole case.
func (s *Subject) answers() []answer {
	if s.Trace == nil {
		return []answer{{text: s.Output, turn: 1, name: "the answer"}}
	}
	turns := s.history().Turns
	var all []answer
	if s.Turn == 0 {
		for i, turn := range turns {
			all = append(all, answer{text: turn.Output, turn: i + 1})
		}
	}
	if !slices.ContainsFunc(all, func(a answer) bool { return a.text == s.Output }) {
		all = append(all, answer{text: s.Output, turn: max(1, s.Turn, len(turns))})
	}
	for i := range all {
		a := &all[i]
		if a.name = "the answer"; len(all) > 1 {
			a.name += " in turn " + strconv.Itoa(a.turn)
		}
		for j := range s.Trace.Spans {
			if span := &s.Trace.Spans[j]; span.Kind == trace.Model && turnOf(span) == a.turn {
				a.spans = []int{s.Trace.Number(j)}
			}
		}
		if a.spans != nil {
			a.name += " (" + spanList(a.spans) + ")"
		}
	}
	return all
}
