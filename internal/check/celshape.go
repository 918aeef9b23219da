package check

import (
	"context"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/offbook-dev/offbook/internal/template"
)

// The names by which a shape reaches the constants of one expression.
const (
	liftedInts    = "_ints"
	liftedDoubles = "_doubles"
	liftedStrings = "_strings"
)

type constants struct {
	ints    []int64
	doubles []float64
	strings []string
}

func (c *constants) resolve(name string) (any, bool) {
	if c != nil {
		switch name {
		case liftedInts:
			return c.ints, true
		case liftedDoubles:
			return c.doubles, true
		case liftedStrings:
			return c.strings, true
		}
	}
	return nil, false
}

// shapedExpr shares a program with the expressions that differ from it only in their constants.
// A generated suite has one for each case, and a program takes 100 µs and 6 KiB.
// The shape can only say that a case passed; any other verdict comes from the expression itself.
type shapedExpr struct {
	key   exprKey
	shape *expr
	constants
}

var shapedExprs cache[exprKey, rule]

func shareExpr(key exprKey) (rule, error) {
	return shapedExprs.get(key, func() (rule, error) {
		shapeKey, own := key, constants{}
		if shapeKey.text = own.lift(key.text); shapeKey != key {
			if shape, err := exactExpr(shapeKey); err == nil {
				return &shapedExpr{key, shape, own}, nil
			}
		}
		return exactExpr(key)
	})
}

func (e *shapedExpr) validate(scope template.Scope) error { return e.shape.validate(scope) }

func (e *shapedExpr) run(ctx context.Context, s *Subject) Result {
	inputs := &celInputs{subject: s, placeholders: e.shape.placeholders, constants: &e.constants}
	if value, _, _ := e.shape.program.Eval(inputs); value == types.True && inputs.blind == nil {
		return passed()
	}
	exact, err := exactExpr(e.key)
	if err != nil {
		return errored(err)
	}
	return exact.run(ctx, s)
}

func (e *shapedExpr) whyPassed(s *Subject) string { return (&expr{text: e.key.text}).whyPassed(s) }

func (e *shapedExpr) safety() rule {
	if !strings.Contains(e.key.text, "trace") { // Most are spared a program of their own.
		return nil
	}
	exact, err := exactExpr(e.key)
	if err != nil {
		return nil
	}
	return exact.safety()
}

// lift moves the plain constants of code into c, and returns code that looks them up.
func (c *constants) lift(code string) string {
	// The compiler checks patterns and formats, and Validate the names of vars, so those stay.
	keepStrings := strings.Contains(code, "matches") || strings.Contains(code, "format")
	var out strings.Builder
	for code != "" {
		_, length := template.Leading(code)
		token := code[:max(length, stringLength(code), otherLength(code), numberLength(code))]
		code = code[len(token):]
		before := strings.TrimRight(out.String(), " \t\r\n")
		if !strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "vars[") {
			token = c.take(token, keepStrings)
		}
		out.WriteString(token)
	}
	return out.String()
}

// take returns the code that stands for token, which is token itself unless that is a plain constant.
func (c *constants) take(token string, keepStrings bool) string {
	lookup := func(name string, count int) string { return " " + name + "[" + strconv.Itoa(count-1) + "]" }
	if numberLength(token) > 0 {
		if whole, err := strconv.ParseInt(token, 10, 64); err == nil {
			c.ints = append(c.ints, whole)
			return lookup(liftedInts, len(c.ints))
		}
		isDecimal := strings.Trim(token, "0123456789") == "." && !strings.HasSuffix(token, ".")
		if double, err := strconv.ParseFloat(token, 64); err == nil && isDecimal {
			c.doubles = append(c.doubles, double)
			return lookup(liftedDoubles, len(c.doubles))
		}
	}
	if quote := token[:1]; !keepStrings && len(token) > 1 && (quote == `"` || quote == `'`) {
		if text := token[1 : len(token)-1]; !strings.ContainsAny(text, quote+"\\\r\n") && !strings.Contains(text, "{{") {
			c.strings = append(c.strings, text)
			return lookup(liftedStrings, len(c.strings))
		}
	}
	return token
}

// numberLength measures the number that code starts with, in any spelling, or returns 0.
func numberLength(code string) int {
	if code[0] < '0' || code[0] > '9' {
		return 0
	}
	return len(code) - len(strings.TrimLeft(code, "0123456789._abcdefuxABCDEFUX"))
}
