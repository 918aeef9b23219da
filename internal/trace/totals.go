package trace

import (
	"cmp"
	"fmt"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Number returns the place in the whole case of the span at index, which differs in a trace of one turn.
func (t *Trace) Number(index int) int { return cmp.Or(t.Spans[index].Number, index+1) }

// Readable returns an error if a call that could not be read may hold a model's reply.
func (t *Trace) Readable() error {
	for i := range t.Spans {
		if span := &t.Spans[i]; span.Kind == Opaque && !span.Inert {
			reason := "Offbook has no codec for it"
			if span.Error != "" {
				reason = span.Error
			}
			return fmt.Errorf("span %d (%s %s) is opaque: %s", t.Number(i), span.Method, span.Path, reason)
		}
	}
	return nil
}

// ModelCalls counts the calls to a model, failed ones included.
func (t *Trace) ModelCalls() (int, error) {
	count := 0
	for i := range t.Spans {
		if t.Spans[i].Kind == Model && !t.Spans[i].Poll {
			count++
		}
	}
	return count, t.Readable()
}

// Usage adds up the tokens. With an error, the sum is of the calls that reported theirs.
func (t *Trace) Usage() (total llm.Usage, err error) {
	for i := range t.Spans {
		if span := &t.Spans[i]; span.Usage != nil {
			total = total.Add(*span.Usage)
		} else if err == nil && span.Kind != Tool {
			err = fmt.Errorf("the tokens of span %d are unknown: %s", t.Number(i), span.WhyUnknown())
		}
	}
	return total, err
}

// Cost adds up the dollars. With an error, the sum is of the calls whose cost is known.
func (t *Trace) Cost() (total float64, err error) {
	for i := range t.Spans {
		if span := &t.Spans[i]; span.CostUSD != nil {
			total += *span.CostUSD
		} else if err == nil && span.Kind != Tool {
			err = fmt.Errorf("the cost of span %d is unknown: %s", t.Number(i), span.WhyUnknown())
		}
	}
	return total, err
}

// WhyUnknown says why the span has no usage or no cost, and what would give it one.
func (s *Span) WhyUnknown() string {
	switch {
	case s.Usage != nil:
		return fmt.Sprintf("there is no price for the model %q; add one under `prices` in the suite", s.Model)
	case s.Error != "" && s.Kind != Opaque:
		return s.Error
	case s.Kind == Opaque:
		return fmt.Sprintf("%s %s is opaque", s.Method, s.Path)
	case s.Source == Scripted:
		return "it was scripted; give the script's step a `usage`"
	case s.Source == Given:
		return "it was written in the case, not made"
	default:
		return "the provider reported no usage (a Chat Completions stream needs stream_options.include_usage)"
	}
}
