package check

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const mostOperands = 6

// explanation finds the values that made an expression false, or an error.
// It evaluates parts over scrubbed inputs, since a part may cut a secret in two.
type explanation struct {
	tree         *ast.AST
	inputs       *celInputs
	codes, shown []string
}

// explain reports an expression that gave value, which is not true, or err.
func (e *expr) explain(s *Subject, value ref.Val, err error) Result {
	x := &explanation{tree: e.tree, inputs: &celInputs{subject: s, placeholders: e.placeholders, scrubbed: true}}
	again := x.eval(e.tree.Expr())
	var result Result
	switch {
	case value == types.False:
		result = failed("%s is false", e.name(s))
	case err == nil:
		return errored(fmt.Errorf("%s is of type %s, not true or false", e.name(s), value.Type().TypeName()))
	case types.IsError(again):
		result = errored(fmt.Errorf("%s cannot be evaluated: %s", e.name(s), advise(s, fmt.Sprint(again))))
	default:
		return errored(fmt.Errorf("%s cannot be evaluated, for a reason in a part that is redacted", e.name(s)))
	}
	if again != types.True {
		x.visit(e.tree.Expr())
	}
	var brief, full []string
	for i, code := range x.codes {
		brief = append(brief, s.brief(code)+" is "+s.brief(x.shown[i]))
		full = append(full, code+" = "+shorten(x.shown[i], longestSide/len(x.codes)))
	}
	if len(brief) > 0 {
		result.Message += ", where " + strings.Join(brief, " and ")
	}
	return result.beside(strings.TrimSpace(e.text), strings.Join(full, "\n"))
}

// advise adds what to do about the commonest errors.
func advise(s *Subject, fault string) string {
	var unknown error
	switch key, missing := strings.CutPrefix(fault, "no such key: "); {
	case key == "usage" && s.Trace != nil:
		_, unknown = s.Trace.Usage()
	case key == "cost_usd" && s.Trace != nil:
		_, unknown = s.Trace.Cost()
	case missing:
		return s.brief(fault) + " (has() tests for a key)"
	case strings.HasPrefix(fault, "no such overload"):
		return "the types do not fit (int(), double() and string() convert)"
	}
	if unknown != nil {
		return unknown.Error()
	}
	return shorten(fault, longestMessage/3)
}

func (x *explanation) eval(node ast.Expr) ref.Val {
	part := ast.NewCheckedAST(ast.NewAST(node, x.tree.SourceInfo()), x.tree.TypeMap(), x.tree.ReferenceMap())
	program, err := planCEL(part)
	if err != nil {
		return types.WrapErr(err)
	}
	value, _, err := program.Eval(x.inputs)
	if err != nil {
		return types.WrapErr(err)
	}
	return value
}

// visit shows the operands of a condition, or of a part that is an error.
func (x *explanation) visit(node ast.Expr) {
	parts := operands(node)
	switch node.AsCall().FunctionName() {
	case operators.LogicalAnd:
		if value := x.eval(node); value != types.True { // Only the side that decided it matters.
			if left := x.eval(parts[0]); left == value || types.IsError(left) && types.IsError(value) {
				parts = parts[:1]
			} else {
				parts = parts[1:]
			}
		}
	case operators.Conditional:
		if x.eval(parts[0]) == types.True {
			parts = parts[:2]
		} else {
			parts = []ast.Expr{parts[0], parts[2]}
		}
	}
	for _, part := range parts {
		if isConstant(part) || len(x.codes) == mostOperands {
			continue
		}
		value := x.eval(part)
		isCondition := value.Type() == types.BoolType && part.Kind() != ast.SelectKind && !isLookup(part)
		if isCondition || types.IsError(value) {
			x.visit(part)
		} else {
			x.show(part, value)
		}
	}
}

func isLookup(node ast.Expr) bool { return node.AsCall().FunctionName() == operators.Index }

func (x *explanation) show(node ast.Expr, value ref.Val) {
	if call := node.AsCall(); call.FunctionName() == overloads.TypeConvertDyn { // relaxEquality adds these
		node = call.Args()[0]
	}
	code, err := cel.ExprToString(node, x.tree.SourceInfo())
	if code = oneLine(unbind(code)); err == nil && !slices.Contains(x.codes, code) {
		x.codes = append(x.codes, code)
		x.shown = append(x.shown, x.inputs.subject.showJSON(native(value)))
	}
}

func native(value ref.Val) any {
	switch value := value.(type) {
	case types.Null:
		return nil
	case traits.Mapper:
		fields := map[string]any{}
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			fields[fmt.Sprint(key.Value())] = native(value.Get(key))
		}
		return fields
	case traits.Lister:
		items := []any{}
		for each := value.Iterator(); each.HasNext() == types.True; {
			items = append(items, native(each.Next()))
		}
		return items
	}
	return value.Value()
}
