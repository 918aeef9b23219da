package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/stats"
	"github.com/offbook-dev/offbook/internal/template"
)

const similarSchema = `{"description": "The answer means about the same as a text, by the cosine of their embeddings.",
	"type": "object", "required": ["model"], "additionalProperties": false, "properties": {
		"model": {"description": "An embedding model, as openai/NAME or gemini/NAME.", "type": "string"},
		"to": {"description": "The text. The default is the case's expected answer.", ` + needleSchema + `},
		"min": {"description": "The lowest cosine that passes. The default is 0.8.", "type": "number", "exclusiveMinimum": 0, "maximum": 1}}}`

type similar struct {
	model string
	to    template.Template
	least float64
}

func parseSimilar(p parser, n *source.Node) (rule, error) {
	const example = "{model: openai/text-embedding-3-small, to: Your order has shipped.}"
	if n.Kind != source.Map {
		return nil, errors.New("similar needs a model, as in `similar: " + example + "`")
	}
	set := p.settings(n, "similar", "model", "to", "min")
	if set.require(example, "model"); set.err != nil {
		return nil, set.err
	}
	provider, _, err := ModelName(n.Get("model"))
	if set.keep(err); strings.HasPrefix(provider, "anthropic") {
		set.refuse("must be openai/NAME or gemini/NAME, since Anthropic has no embeddings", "model")
	}
	rule := &similar{model: n.Get("model").Raw, to: template.Parse("{{expected}}"), least: 0.8}
	if set.has("to") {
		rule.to = set.textAt("to")
	}
	if least := set.numberAt("min"); least != nil {
		if rule.least = *least; *least <= 0 || *least > 1 {
			set.refuse("is a cosine, so it must be above 0 and at most 1", "min")
		}
	}
	return rule, set.err
}

func (r *similar) validate(scope template.Scope) error { return r.to.Validate(scope) }

func (r *similar) run(ctx context.Context, s *Subject) Result {
	to, err := filled(r.to, s.Scope)
	switch {
	case err != nil:
		return errored(err)
	case strings.TrimSpace(s.Output) == "":
		return failed("%s is empty", s.judged()).beside(to, "")
	case s.Embed == nil:
		return errored(errNoModels)
	}
	vectors, err := s.Embed(ctx, r.model, []string{s.Output, to})
	if err != nil {
		return errored(fmt.Errorf("%s could not be asked for embeddings: %w", r.model, err))
	}
	switch likeness := cosine(vectors[0], vectors[1]); {
	case math.IsNaN(likeness):
		return errored(fmt.Errorf("%s gave vectors that are all zeros, or of different lengths", r.model))
	case likeness < r.least-stats.Epsilon:
		return failed("the similarity is %.3f, under the min of %g", math.Floor(likeness*1000)/1000, r.least).beside(to, s.Output)
	}
	return passed()
}

func (r *similar) whyPassed(s *Subject) string {
	to, _ := r.to.Render(s.Scope)
	return s.judged() + " is similar to " + s.quote(to)
}

func cosine(a, b []float32) float64 {
	if len(a) != len(b) {
		return math.NaN()
	}
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}
