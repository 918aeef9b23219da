package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

const exprSchema = `{"description": "A CEL expression over output, input, expected, vars and trace that must be true.",
	"type": "string", "minLength": 1}`

type expr struct {
	text         string
	tree         *ast.AST
	program      cel.Program
	placeholders []string
	// The case must have these, or the expression can never pass.
	neededVars    []string
	needsExpected bool
}

type exprKey struct {
	text            string
	literal, nested bool
}

var exprs cache[exprKey, *expr]

func parseExpr(p parser, n *source.Node) (rule, error) {
	if n.Kind == source.Map || n.Kind == source.List {
		return nil, fmt.Errorf("expr must be text, not %s; put the whole expression in quotes", n.Kind)
	}
	if n.Kind == source.Null || strings.TrimSpace(n.Raw) == "" {
		return nil, errors.New("expr is empty; write an expression such as `size(output) < 200`")
	}
	return shareExpr(exprKey{n.Raw, p.Literal, p.depth > 1})
}

func exactExpr(key exprKey) (*expr, error) {
	return exprs.get(key, func() (*expr, error) { return compileExpr(key) })
}

// compileExpr takes an expression that is true or false, or else of one of the numeric kinds that are given.
func compileExpr(key exprKey, numeric ...types.Kind) (*expr, error) {
	e := &expr{text: key.text}
	code := key.text
	var err error
	if !key.literal {
		if code, e.placeholders, err = bindPlaceholders(code); err != nil {
			return nil, err
		}
	}
	if e.tree, err = compileCEL(code, code == key.text); err != nil {
		return nil, err
	}
	switch result := e.tree.GetType(e.tree.Expr().ID()); {
	case result.Kind() == types.BoolKind || result.Kind() == types.DynKind || slices.Contains(numeric, result.Kind()):
	case numeric != nil:
		return nil, fmt.Errorf("the expression must give a number, and this one is of type %s", result)
	default:
		return nil, fmt.Errorf("expr must be true or false, and this one is of type %s; compare it with something", result)
	}
	if isConstant(e.tree.Expr()) {
		return nil, errors.New("expr reads nothing of the case, so it tests nothing; use output, vars or trace")
	}
	// Under `not` or `any`, the left of && may be a guard for the right.
	e.findNeeds(e.tree.Expr(), !key.nested)
	if e.program, err = planCEL(e.tree); err != nil {
		return nil, fmt.Errorf("bad expr: %w", err)
	}
	return e, nil
}

// findNeeds notes what node reads whichever way its conditions go.
func (e *expr) findNeeds(node ast.Expr, mustBeTrue bool) {
	if name, ok := varRead(node); ok {
		e.neededVars = append(e.neededVars, name)
	}
	e.needsExpected = e.needsExpected || node.AsIdent() == "expected"
	parts := operands(node)
	switch node.AsCall().FunctionName() {
	case operators.LogicalAnd:
		if !mustBeTrue || testsPresence(node) {
			parts = nil
		}
	case operators.LogicalOr:
		parts = nil
	case operators.Conditional:
		parts, mustBeTrue = parts[:1], false
	default:
		mustBeTrue = false
	}
	for _, part := range parts {
		e.findNeeds(part, mustBeTrue)
	}
}

// varRead returns x if node is vars.x or vars["x"].
func varRead(node ast.Expr) (string, bool) {
	if parts := operands(node); len(parts) > 0 && parts[0].AsIdent() == "vars" {
		if node.Kind() == ast.SelectKind {
			return node.AsSelect().FieldName(), !node.AsSelect().IsTestOnly()
		}
		if node.AsCall().FunctionName() == operators.Index {
			name, ok := parts[1].AsLiteral().(types.String)
			return string(name), ok
		}
	}
	return "", false
}

func testsPresence(root ast.Expr) bool {
	return holds(root, func(node ast.Expr) bool {
		call := node.AsCall()
		return node.AsSelect().IsTestOnly() || call.FunctionName() == operators.In && call.Args()[1].AsIdent() == "vars"
	})
}

func (e *expr) validate(scope template.Scope) error {
	for _, name := range e.placeholders {
		if _, err := scope.Value(name); err != nil {
			return err
		}
	}
	for _, name := range e.neededVars {
		if _, ok := scope.Vars[name]; !ok {
			return fmt.Errorf("expr reads the unknown var %q; %s", name, source.Suggest(name, slices.Sorted(maps.Keys(scope.Vars))))
		}
	}
	if e.needsExpected && scope.Expected == nil {
		return errNoExpected
	}
	return nil
}

func (e *expr) run(ctx context.Context, s *Subject) Result {
	inputs := &celInputs{subject: s, placeholders: e.placeholders}
	value, _, err := e.program.Eval(inputs)
	switch {
	case inputs.blind != nil: // even if the expression went on without it
		return errored(inputs.blind)
	case value == types.True:
		return passed()
	case ctx.Err() != nil:
		return errored(context.Cause(ctx))
	}
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped {
		return errored(fmt.Errorf("%s is too costly to evaluate; simplify it, or use `exec`", e.name(s)))
	}
	return e.explain(s, value, err)
}

func (e *expr) whyPassed(s *Subject) string { return e.name(s) + " is true" }

func (e *expr) name(s *Subject) string {
	return "`" + shorten(oneLine(s.scrub(e.text)), 2*longestQuote) + "`"
}
