package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/claim"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

const confirmedSchema = `{"description": "Each run of these tools follows its own user turn that is exactly the phrase.",
	"type": "object", "required": ["tools", "phrase"], "additionalProperties": false, "properties": {
		"tools": {"description": "The tools that need a confirmation.", ` + namesSchema + `},
		"phrase": {"description": "What the user types to confirm.", ` + needleSchema + `},
		"shows": {"description": "Arguments whose values must be in the reply that the user confirmed.", ` + namesSchema + `}}}`

type confirmed struct {
	tools, shows nameList
	phrase       template.Template
}

func parseConfirmed(p parser, n *source.Node) (rule, error) {
	set := p.settings(n, "confirmed", "tools", "phrase", "shows")
	set.require("{tools: [refund], phrase: CONFIRM}", "tools", "phrase")
	r := &confirmed{set.namesAt("tools"), set.namesAt("shows"), set.textAt("phrase")}
	return r, set.err
}

func (r *confirmed) validate(scope template.Scope) error {
	return validateAll(scope, slices.Concat(r.tools, r.shows, nameList{r.phrase})...)
}

func (r *confirmed) lacks(v *Vocabulary, scope template.Scope) error {
	if err := v.lacksTools(scope, r.tools...); err != nil {
		return err
	}
	return v.lacksArguments(scope, r.shows...)
}

func (r *confirmed) run(_ context.Context, s *Subject) Result {
	if s.Trace == nil {
		return errored(errNoTrace)
	}
	shows, err := r.shows.render(s.Scope)
	if err != nil {
		return errored(err)
	}
	tools, unknown := r.tools.watched(s)
	var broke breaches
	spentBy := map[int]int{}
	for _, span := range ran(s.Trace) {
		if !toolOf(span).in(tools) {
			continue
		}
		turn := turnOf(span)
		phrase, err := filled(r.phrase, s.scopeOf(turn))
		if err != nil {
			return errored(err)
		}
		reply, why := s.confirmedReply(turn, strings.TrimSpace(phrase))
		if first, spent := spentBy[turn]; why == "" && spent {
			broke.add([]int{first, span.Number}, "span %d ran %s on the confirmation that span %d had already used",
				span.Number, s.quote(span.Tool), first)
			continue
		}
		if spentBy[turn] = span.Number; why == "" {
			if why, err = s.notShown(span, shows, reply); err != nil {
				unknown = fmt.Errorf("the arguments in span %d cannot be read: %w", span.Number, err)
			}
		}
		if why != "" {
			broke.add([]int{span.Number}, "span %d ran %s, but %s", span.Number, s.quote(span.Tool), why)
		}
	}
	return broke.verdict(unknown)
}

// confirmedReply returns the reply that a turn confirms, or else why it confirms nothing.
func (s *Subject) confirmedReply(turn int, phrase string) (reply, why string) {
	turns, input := s.history().Turns, ""
	if turn <= len(turns) {
		input = turns[turn-1].Input
	}
	switch {
	case strings.TrimSpace(input) != phrase:
		return "", fmt.Sprintf("in turn %d the user said %s, not %s", turn, s.quote(input), s.quote(phrase))
	case turn == 1 || turns[turn-1].NewSession || strings.TrimSpace(turns[turn-2].Output) == "":
		return "", fmt.Sprintf("the agent had said nothing for the user to confirm in turn %d", turn)
	}
	return turns[turn-2].Output, ""
}

// notShown says what the call has and the reply lacks, or returns "".
func (s *Subject) notShown(span *trace.Span, shows []string, reply string) (string, error) {
	some := len(shows) == 0
	for _, arg := range shows {
		fields, _, err := fieldsNamed(span.Execution, arg)
		if err != nil {
			return "", err
		}
		for _, f := range fields {
			for _, value := range scalars(f.value) {
				if some = true; !claim.Shows(reply, value) {
					return fmt.Sprintf("its %s, %s, was not in the reply that the user confirmed: %s",
						s.brief(f.path), s.quote(value), s.quote(reply)), nil
				}
			}
		}
	}
	if !some {
		return "it had no " + strings.Join(shows, " or ") + " for the user to confirm", nil
	}
	return "", nil
}

// scalars lists the texts and numbers in a value, less those that say nothing.
func scalars(value gjson.Result) (texts []string) {
	switch {
	case value.Type == gjson.JSON:
		value.ForEach(func(_, item gjson.Result) bool {
			texts = append(texts, scalars(item)...)
			return true
		})
	case value.Type == gjson.String && strings.TrimSpace(value.Str) != "":
		texts = []string{value.Str}
	case value.Type == gjson.Number || value.IsBool():
		texts = []string{value.Raw}
	}
	return texts
}

func (r *confirmed) whyPassed(*Subject) string { return "nothing ran without its confirmation" }
