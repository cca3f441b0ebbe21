package gate

import (
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/pkg/ledger"
)

// decimalOperators names the functions that stand in for CEL's binary arithmetic.
var decimalOperators = map[string]string{
	operators.Add: "+", operators.Subtract: "-", operators.Multiply: "*", operators.Divide: "/", operators.Modulo: "%",
}

// unifyNumbers rewrites an expression to have one kind of number, computed in
// decimal. In plain CEL amount * 2 is a type error, 7 / 2 is 3, and 0.1 + 0.2 is not 0.3.
func unifyNumbers(tree *ast.AST) {
	factory, lastID := ast.NewExprFactory(), ast.MaxID(tree)
	wrap := func(e ast.Expr, function string) {
		lastID++
		inner := factory.NewUnspecifiedExpr(lastID)
		inner.SetKindCase(e)
		e.SetKindCase(factory.NewCall(e.ID(), function, inner))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.LiteralKind && (e.AsLiteral().Type() == types.IntType || e.AsLiteral().Type() == types.UintType) {
			e.SetKindCase(factory.NewLiteral(e.ID(), e.AsLiteral().ConvertToType(types.DoubleType)))
		}
		if e.Kind() != ast.CallKind {
			return
		}
		switch name, args := e.AsCall().FunctionName(), e.AsCall().Args(); {
		case decimalOperators[name] != "":
			e.SetKindCase(factory.NewCall(e.ID(), decimalOperators[name], args...))
		case name == overloads.Size, name == overloads.TypeConvertInt:
			wrap(e, overloads.TypeConvertDouble)
		case name == operators.Index:
			// A list takes a whole double as its index, but only at run time.
			wrap(args[1], overloads.TypeConvertDyn)
		}
	}))
}

func arithmetic() []cel.EnvOption {
	number, list := cel.DoubleType, cel.ListType(cel.TypeParamType("T"))
	pair := func(t *cel.Type) []*cel.Type { return []*cel.Type{t, t} }
	operator := func(name string) cel.EnvOption {
		return cel.Function(name, cel.Overload("numbers"+name, pair(number), number,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return calculate(name, a, b) })))
	}
	return []cel.EnvOption{
		operator("-"), operator("*"), operator("/"), operator("%"),
		cel.Function("+",
			cel.Overload("numbers+", pair(number), number),
			cel.Overload("strings+", pair(cel.StringType), cel.StringType),
			cel.Overload("lists+", pair(list), list),
			cel.SingletonBinaryBinding(add)),
	}
}

func add(a, b ref.Val) ref.Val {
	if a.Type() == types.DoubleType {
		return calculate("+", a, b)
	}
	adder, ok := a.(traits.Adder)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	if lengthOf(a)+lengthOf(b) > ledger.MaxCaseBytes {
		return types.NewErr("the result of + is too long")
	}
	return adder.Add(b)
}

func lengthOf(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		size, _ := v.Size().(types.Int)
		return int(size)
	}
	return 0
}

func calculate(operator string, left, right ref.Val) ref.Val {
	a, okA := toDecimal(left)
	b, okB := toDecimal(right)
	switch {
	case !okA || !okB:
		return types.NewErr("%s needs two numbers", operator)
	case operator == "+":
		return toDouble(a.Add(b))
	case operator == "-":
		return toDouble(a.Sub(b))
	case operator == "*":
		return toDouble(a.Mul(b))
	case b.IsZero():
		return types.NewErr("division by zero")
	case operator == "%":
		return toDouble(a.Mod(b))
	}
	// A quotient keeps its spare digits, so that 100 / 3 * 3 rounds back to 100.
	return types.Double(a.DivRound(b, maxDigits).InexactFloat64())
}

func toDecimal(v ref.Val) (decimal.Decimal, bool) {
	f, ok := v.(types.Double)
	if !ok || !isFinite(float64(f)) {
		return decimal.Zero, false
	}
	return decimal.NewFromFloat(float64(f)), true
}

// toDouble rounds a fraction to the 15 digits that a double always keeps.
func toDouble(n decimal.Decimal) types.Double {
	f := n.InexactFloat64()
	if !n.IsInteger() {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', 14, 64), 64)
	}
	return types.Double(f)
}
