package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

const budgetSchema = `{"description": "The case stayed within these limits.",
	"type": "object", "minProperties": 1, "additionalProperties": false, "properties": {
		"model_calls": {"description": "Calls to a model, failed ones included.", "type": "integer", "minimum": 0},
		"tool_calls": {"description": "Tool calls that models asked for, and those that the agent sent by itself.", "type": "integer", "minimum": 0},
		"tokens": {"description": "Input plus output tokens.", "type": "integer", "minimum": 0},
		"cost_usd": {"description": "Dollars, by the price table.", "type": "number", "minimum": 0},
		"seconds": {"description": "Time that the case took.", "type": "number", "minimum": 0},
		"role": {"description": "Counts only this role's model calls, and the tools that they asked for.", "type": "string"}}}`

var errNoTrace = errors.New("this check needs a trace, and a case with only an `output` has none; " +
	"give it `messages`, or let an agent run it")

// meter is one thing that a budget can limit.
type meter struct {
	name  string
	whole bool
	// read returns the amount. With an error, the amount is the part that is known.
	read func(s *Subject) (float64, error)
}

var meters = []meter{
	{"model_calls", true, func(s *Subject) (float64, error) {
		calls, err := s.Trace.ModelCalls()
		return float64(calls), err
	}},
	{"tool_calls", true, func(s *Subject) (float64, error) {
		return float64(toolCalls(s)), cmp.Or(s.Trace.Readable(), s.unreported(s.isTraced, always))
	}},
	{"tokens", true, func(s *Subject) (float64, error) {
		usage, err := s.Trace.Usage()
		return float64(usage.Input + usage.Output), err
	}},
	{"cost_usd", false, func(s *Subject) (float64, error) { return dollars(s.Trace) }},
	{"seconds", false, func(s *Subject) (float64, error) { return math.Ceil(s.Seconds*1e6) / 1e6, nil }},
}

// toolCalls counts what the agent sent through the proxy. Of a tool that cannot be seen, it counts every request.
func toolCalls(s *Subject) int {
	count := len(sent(s.Trace))
	for _, call := range s.requests() {
		if call.tool.server == "" {
			count++
		}
	}
	return count
}

// allowedToolCalls is tool_calls less the requests that the agent refused, or that cannot be seen to have run.
var allowedToolCalls = meter{"tool_calls", true, func(s *Subject) (float64, error) {
	return float64(len(sent(s.Trace))), cmp.Or(s.Trace.Readable(), s.unreported(s.isTraced, always))
}}

// isTraced reports whether a tool is known by its spans, some of which may have been lost.
func (s *Subject) isTraced(id toolID) bool {
	return slices.ContainsFunc(s.Trace.Watched, func(tool trace.WatchedTool) bool { return tool.Traced && id.is(tool.Name) })
}

// dollars rounds away the error of adding floats, so that 0.1 and 0.2 fit a budget of 0.3.
func dollars(t *trace.Trace) (float64, error) {
	cost, err := t.Cost()
	return math.Round(cost*1e12) / 1e12, err
}

type limit struct {
	*meter
	most float64
}

type budget struct {
	limits []limit
	// role is "" for the whole case.
	role string
	// eachTurn applies the limits to one turn at a time.
	eachTurn bool
}

func parseBudget(p parser, n *source.Node) (rule, error) {
	names := make([]string, len(meters))
	for i, meter := range meters {
		names[i] = meter.name
	}
	if n.Kind == source.Null || n.Kind == source.Map && len(n.Fields) == 0 || len(n.Fields) == 1 && n.Get("role") != nil {
		return nil, fmt.Errorf("budget is empty, so it cannot fail; limit one of %s", strings.Join(names, ", "))
	}
	if err := n.Only("budget", append(names, "role")...); err != nil {
		return nil, err
	}
	b := &budget{}
	for _, field := range n.Fields {
		if field.Key == "role" {
			continue
		}
		meter := &meters[slices.Index(names, field.Key)]
		most, err := field.Value.Amount(field.Key)
		if meter.whole {
			_, err = field.Value.Count(field.Key)
		}
		if err != nil {
			return nil, err
		}
		b.limits = append(b.limits, limit{meter, most})
	}
	return b, b.readRole(p, n)
}

func (*budget) validate(template.Scope) error { return nil }

func (b *budget) run(_ context.Context, s *Subject) Result {
	if s.Trace == nil { // Nothing ran, so there are no seconds either.
		return errored(errNoTrace)
	}
	var messages, allowed, spent []string
	var unknown error
	s, whose := b.narrow(s)
	for _, limit := range b.limits {
		used, err := b.used(limit, s)
		if used <= limit.most {
			if err != nil && unknown == nil {
				unknown = fmt.Errorf("%s cannot be judged, because %w", limit.name, err)
			}
			continue
		}
		amount := decimal(used)
		if err != nil {
			amount = "at least " + amount
		}
		messages = append(messages, fmt.Sprintf("%s is %s, over the budget of %s", limit.name+whose, amount, decimal(limit.most)))
		allowed = append(allowed, limit.name+": at most "+decimal(limit.most))
		spent = append(spent, limit.name+": "+amount)
	}
	switch {
	case len(messages) > 0:
		return failed("%s", strings.Join(messages, "; ")).beside(strings.Join(allowed, "\n"), strings.Join(spent, "\n"))
	case unknown != nil:
		return errored(unknown)
	}
	return passed()
}

// used returns what the case spent, or its dearest turn.
func (b *budget) used(l limit, s *Subject) (float64, error) {
	most, err := l.read(s)
	if !b.eachTurn || len(s.Trace.Turns) < 2 {
		return most, err
	}
	part := *s
	most = 0
	for turn := range len(s.Trace.Turns) + 1 {
		part.Trace = s.Trace.OfTurn(turn)
		used, _ := l.read(&part) // The error of the whole covers its parts.
		most = max(most, used)
	}
	return most, err
}

func (*budget) whyPassed(*Subject) string { return "the case stayed within the budget" }

func decimal(amount float64) string { return strconv.FormatFloat(amount, 'f', -1, 64) }
