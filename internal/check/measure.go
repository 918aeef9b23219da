package check

import (
	"errors"
	"fmt"
	"math"

	"cel.dev/cel-go/common/types"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// largestMeasure keeps sums of squares finite.
const largestMeasure = 1e100

// Measure is an expression that gives each case a number, for a metric.
type Measure struct{ expr *expr }

// ParseMeasure reads one. Its errors are *source.Error.
func ParseMeasure(n *source.Node) (*Measure, error) {
	text, err := n.Text("the expression")
	if err != nil {
		return nil, err
	}
	e, err := compileExpr(exprKey{text: text, nested: true}, types.IntKind, types.UintKind, types.DoubleKind)
	return &Measure{e}, located(n.Pos, err)
}

// Applies returns an error if the expression reads something that a case with this scope lacks.
func (m *Measure) Applies(scope template.Scope) error { return m.expr.validate(scope) }

// Of returns the number. True is 1, and false 0.
func (m *Measure) Of(s *Subject) (number float64, err error) {
	inputs := &celInputs{subject: s, placeholders: m.expr.placeholders}
	value, _, err := m.expr.program.Eval(inputs)
	if inputs.blind != nil {
		err = inputs.blind
	}
	if err != nil {
		return 0, errors.New(shorten(oneLine(s.scrub(err.Error())), longestMessage))
	}
	switch value := value.(type) {
	case types.Bool:
		if value {
			number = 1
		}
	case types.Int:
		number = float64(value)
	case types.Uint:
		number = float64(value)
	case types.Double:
		number = float64(value)
	default:
		return 0, fmt.Errorf("%s is of type %s, and must be a number", m.expr.name(s), value.Type().TypeName())
	}
	if math.IsNaN(number) || math.Abs(number) > largestMeasure {
		return 0, fmt.Errorf("%s is %g, and must be a number within ±%g", m.expr.name(s), number, largestMeasure)
	}
	return number, nil
}
