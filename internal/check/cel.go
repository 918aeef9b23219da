package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/offbook-dev/offbook/internal/source"
)

// costLimit is in CEL's units, which are about one for each step or for ten characters read.
const costLimit = 10_000_000

var celNames = []string{"output", "input", "expected", "vars", "trace"}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("output", cel.StringType),
		cel.Variable("input", cel.StringType),
		cel.Variable("expected", cel.StringType),
		cel.Variable("vars", object),
		cel.Variable("trace", object),
		cel.Variable(boundValues, object),
		cel.Variable(boundTexts, object),
		cel.Variable(liftedInts, cel.ListType(cel.IntType)),
		cel.Variable(liftedDoubles, cel.ListType(cel.DoubleType)),
		cel.Variable(liftedStrings, cel.ListType(cel.StringType)),
		cel.Function(fillFunction, cel.Overload("fill", []*cel.Type{cel.StringType, object}, cel.StringType,
			cel.BinaryBinding(celFill))),
		cel.Function("json", cel.Overload("json", []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(celJSON))),
		ext.Strings(), ext.Lists(), ext.Math(),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(), // so that a part of an expression can be printed
		cel.ASTValidators(cel.ValidateRegexLiterals()),
	)
})

func celJSON(text ref.Val) ref.Val {
	value, err := decodeJSON(fmt.Sprint(text.Value()))
	if err != nil {
		return types.NewErr("json() cannot read its text: %v", err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func jsonCost(args []ref.Val, _ ref.Val) *uint64 {
	text, _ := args[0].(types.String)
	units := 1 + uint64(len(text))/10
	return &units
}

// compileCEL parses and checks code. asWritten says that its columns are those of the suite.
func compileCEL(code string, asWritten bool) (*ast.AST, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(code)
	if issues.Err() != nil {
		return nil, badExpr(code, issues, asWritten)
	}
	for {
		checked, issues := env.Check(parsed)
		if issues.Err() == nil {
			return checked.NativeRep(), nil
		}
		if !relaxEquality(parsed.NativeRep(), issues.Errors()[0]) {
			return nil, badExpr(code, issues, asWritten)
		}
	}
}

// relaxEquality mends a fault of the form 3 == 3.0, which CEL evaluates well but refuses to
// compile, by making one side dyn. It reports whether the fault was one.
func relaxEquality(tree *ast.AST, fault *cel.Error) (mended bool) {
	mixed := regexp.MustCompile(`overload for '_[=!]=_' applied to '\((u?int|double), (u?int|double)\)'`)
	if !mixed.MatchString(fault.Message) {
		return false
	}
	return holds(tree.Expr(), func(node ast.Expr) bool {
		if node.ID() != fault.ExprID {
			return false
		}
		factory, call := ast.NewExprFactory(), node.AsCall()
		left := factory.NewCall(ast.MaxID(tree), overloads.TypeConvertDyn, call.Args()[0])
		node.SetKindCase(factory.NewCall(node.ID(), call.FunctionName(), left, call.Args()[1]))
		return true
	})
}

func badExpr(code string, issues *cel.Issues, asWritten bool) error {
	fault := issues.Errors()[0]
	message, _, _ := strings.Cut(fault.Message, " (in container")
	message, _, _ = strings.Cut(message, " expecting {") // a list of the grammar's tokens
	if name, ok := strings.CutPrefix(message, "undeclared reference to '"); ok {
		name, _, _ = strings.Cut(name, "'")
		message = fmt.Sprintf("unknown name %q; %s", name, suggestCELName(code, name))
	}
	for habit, meant := range map[string]string{"'and'": "&&", "'or'": "||", "'= '": "=="} {
		if strings.Contains(message, habit) {
			message += "; CEL writes " + meant
		}
	}
	where := ""
	if line := fault.Location.Line(); asWritten && line > 0 {
		where = fmt.Sprintf(" at column %d", fault.Location.Column()+1)
		if strings.Contains(strings.TrimSpace(code), "\n") {
			where += fmt.Sprintf(" of its line %d", line)
		}
	}
	return errors.New("bad expr" + where + ": " + oneLine(message))
}

func suggestCELName(code, name string) string {
	if !strings.Contains(code, name+"(") {
		if _, ok := source.Nearest(name, celNames); ok {
			return source.Suggest(name, celNames)
		}
		return "write vars." + name + " for a var, or put it in quotes for text"
	}
	fromElsewhere := map[string]string{
		"len": "size", "length": "size", "includes": "contains", "lower": "lowerAscii", "toLowerCase": "lowerAscii",
		"upper": "upperAscii", "toUpperCase": "upperAscii", "strip": "trim", "float": "double", "str": "string",
		"parse": "json", "loads": "json", "any": "exists", "some": "exists", "every": "all",
	}
	var known []string
	if env, err := celEnv(); err == nil {
		for function := range env.Functions() {
			known = append(known, function)
		}
	}
	slices.Sort(known)
	if nearest, ok := source.Nearest(name, known); ok && fromElsewhere[name] == "" {
		fromElsewhere[name] = nearest
	}
	if meant := fromElsewhere[name]; meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "CEL has no such function"
}

func planCEL(tree *ast.AST) (cel.Program, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	return env.PlanProgram(tree, cel.EvalOptions(cel.OptOptimize),
		cel.CostLimit(costLimit), cel.CostTrackerOptions(cost.OverloadTracker("json", jsonCost)))
}

// operands lists what node is computed from, leaving out the body of a macro such as all().
func operands(node ast.Expr) []ast.Expr {
	switch node.Kind() {
	case ast.CallKind:
		call := node.AsCall()
		if call.IsMemberFunction() {
			return append([]ast.Expr{call.Target()}, call.Args()...)
		}
		return call.Args()
	case ast.SelectKind:
		return []ast.Expr{node.AsSelect().Operand()}
	case ast.ComprehensionKind:
		return []ast.Expr{node.AsComprehension().IterRange()}
	case ast.ListKind:
		return node.AsList().Elements()
	default:
		return nil
	}
}

// holds reports whether match is true of any node under root, and stops at the first.
func holds(root ast.Expr, match func(ast.Expr) bool) (found bool) {
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) { found = found || match(node) }))
	return found
}

func isConstant(root ast.Expr) bool {
	return !holds(root, func(node ast.Expr) bool {
		name := node.AsIdent()
		return name == boundValues || name == boundTexts || slices.Contains(celNames, name)
	})
}
