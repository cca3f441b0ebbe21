package gate

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

const secondsPerDay = 24 * 60 * 60

// functions declares what Gavel adds to CEL.
func functions() []cel.EnvOption {
	number, text := cel.DoubleType, cel.StringType
	of := func(args ...*cel.Type) []*cel.Type { return args }
	pick := func(name string, choose func(a, b float64) float64) cel.EnvOption {
		return cel.Function(name, cel.Overload(name+"_of_two", of(number, number), number,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return types.Double(choose(floatOf(a), floatOf(b))) })))
	}
	unary := func(name string, apply func(float64) float64) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, of(number), number,
			cel.UnaryBinding(func(v ref.Val) ref.Val { return types.Double(apply(floatOf(v))) })))
	}
	return append(append(arithmetic(), lists()...),
		cel.Macros(cel.GlobalMacro("has", 1, expandHas)),
		cel.Function("@given", cel.Overload("given", of(cel.DynType), cel.BoolType, cel.UnaryBinding(func(ref.Val) ref.Val { return types.True }))),
		cel.Function("@has", cel.Overload("has", of(cel.DynType), cel.BoolType, cel.OverloadIsNonStrict(),
			cel.UnaryBinding(has))),
		cel.Function("days", cel.Overload("days", of(text, text), number, cel.BinaryBinding(daysBetween))),
		cel.Function("add_days", cel.Overload("add_days", of(text, number), text, cel.BinaryBinding(addDays))),
		cel.Function("round",
			cel.Overload("round_whole", of(number), number, cel.UnaryBinding(func(v ref.Val) ref.Val { return round(v, types.Double(0)) })),
			cel.Overload("round_places", of(number, number), number, cel.BinaryBinding(round))),
		unary("abs", math.Abs), unary("floor", math.Floor), unary("ceil", math.Ceil),
		pick("min", math.Min), pick("max", math.Max),
		cel.Function("sum", cel.Overload("sum", of(cel.ListType(number)), number, cel.UnaryBinding(sum))),
		cel.Function("lower", cel.Overload("lower", of(text), text,
			cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(strings.ToLower(textOf(v))) }))),
	)
}

// expandHas takes a variable too, unlike CEL's own has. Whether a[key] is there cannot be told without the key.
func expandHas(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	test := f.NewCall("@has", args[0])
	for node := args[0]; ; {
		switch {
		case node.Kind() == ast.SelectKind:
			node = node.AsSelect().Operand()
		case node.Kind() == ast.CallKind && node.AsCall().FunctionName() == operators.Index:
			if key := node.AsCall().Args()[1]; key.Kind() != ast.LiteralKind {
				test = f.NewCall(operators.Conditional, f.NewCall("@given", f.Copy(key)), test, f.NewLiteral(types.False))
			}
			node = node.AsCall().Args()[0]
		default:
			return test, nil
		}
	}
}

// notThere is the error of a row or a cell that a table lacks.
type notThere struct{ error }

// NotThere returns the error of a look-up that finds nothing, which has takes for false.
func NotThere(format string, args ...any) ref.Val {
	return types.WrapErr(notThere{fmt.Errorf(format, args...)})
}

// noMember matches CEL's errors for a member or an item that is not there, which have no type.
var noMember = regexp.MustCompile(`^(no such (key|attribute)|index (out of|'))`)

// has passes on what is unknown, and any error but that of a value which is not there.
func has(v ref.Val) ref.Val {
	err, failed := v.(*types.Err)
	if types.IsUnknown(v) || failed && !errors.Is(err, ErrAbsent) && !errors.As(err, new(notThere)) && !noMember.MatchString(err.Error()) {
		return v
	}
	return types.Bool(!failed)
}

// costs charges the added functions for the length of what they read. CEL would count each call as one.
func costs() cel.ProgramOption {
	var trackers []cost.TrackerOption
	for overload, unitsPerCost := range map[string]int{"sum": 1, "range": 1, "part": 1, "least": 1, "most": 1, "days": 10, "add_days": 10, "lower": 10, "strings+": 10} {
		trackers = append(trackers, cost.OverloadTracker(overload, func(args []ref.Val, result ref.Val) *uint64 {
			total := uint64(1)
			if overload == "range" {
				args = []ref.Val{result}
			}
			for _, arg := range args {
				total += uint64(lengthOf(arg) / unitsPerCost) //nolint:gosec // a length
			}
			return &total
		}))
	}
	return cel.CostTrackerOptions(trackers...)
}

// floatOf and textOf are for arguments whose type CEL has already checked.
func floatOf(v ref.Val) float64 {
	f, _ := v.(types.Double)
	return float64(f)
}

func textOf(v ref.Val) string {
	text, _ := v.(types.String)
	return string(text)
}

func dateOf(v ref.Val) (time.Time, ref.Val) {
	date, err := locale{}.date(textOf(v))
	if err != nil {
		return date, types.NewErr("%s is not a date like 2026-03-04: declare its field with type date", quote(textOf(v)))
	}
	return date, nil
}

func daysBetween(from, to ref.Val) ref.Val {
	start, fault := dateOf(from)
	if fault != nil {
		return fault
	}
	end, fault := dateOf(to)
	if fault != nil {
		return fault
	}
	// A time.Duration would overflow at 292 years.
	return types.Double((end.Unix() - start.Unix()) / secondsPerDay)
}

func addDays(from, count ref.Val) ref.Val {
	date, fault := dateOf(from)
	if fault != nil {
		return fault
	}
	if days := floatOf(count); days == math.Trunc(days) && math.Abs(days) < 1e7 {
		if date = date.AddDate(0, 0, int(days)); date.Year() >= 1 && date.Year() <= 9999 {
			return types.String(date.Format(time.DateOnly))
		}
	}
	return types.NewErr("add_days needs a whole number of days that stays within the years 1 to 9999")
}

// round takes a half away from zero.
func round(value, places ref.Val) ref.Val {
	n, ok := toDecimal(value)
	digits := floatOf(places)
	if !ok || digits != math.Trunc(digits) || math.Abs(digits) > 15 {
		return types.NewErr("round needs a number and a whole count of places up to 15")
	}
	return toDouble(n.Round(int32(digits)))
}

func sum(list ref.Val) ref.Val {
	var total ref.Val = types.Double(0)
	for _, item := range itemsOf(list) {
		total = calculate("+", total, item)
	}
	return total
}
