package gate

import (
	"math"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

const maxRange = 10_000

// lists adds CEL's own list functions, such as sort and sortBy, and those that need Gavel's one kind of number.
func lists() []cel.EnvOption {
	number, numbers, items := cel.DoubleType, cel.ListType(cel.DoubleType), cel.ListType(cel.TypeParamType("T"))
	extreme := func(name, overload string, choose func(a, b float64) float64) cel.EnvOption {
		return cel.Function(name, cel.Overload(overload, []*cel.Type{numbers}, number,
			cel.UnaryBinding(func(list ref.Val) ref.Val { return extremeOf(name, list, choose) })))
	}
	return []cel.EnvOption{
		ext.Lists(), extreme("min", "least", math.Min), extreme("max", "most", math.Max),
		cel.Function("range", cel.Overload("range", []*cel.Type{number, number}, numbers, cel.BinaryBinding(wholeRange))),
		cel.Function("slice", cel.MemberOverload("part", []*cel.Type{items, number, number}, items, cel.FunctionBinding(slice))),
	}
}

func itemsOf(list ref.Val) (items []ref.Val) {
	if lister, ok := list.(traits.Lister); ok {
		for it := lister.Iterator(); it.HasNext() == types.True; {
			items = append(items, it.Next())
		}
	}
	return items
}

func extremeOf(name string, list ref.Val, choose func(a, b float64) float64) ref.Val {
	items := itemsOf(list)
	if len(items) == 0 {
		return types.NewErr("%s of an empty list", name)
	}
	best := floatOf(items[0])
	for _, item := range items {
		if item.Type() != types.DoubleType {
			return types.NewErr("%s needs numbers", name)
		}
		best = choose(best, floatOf(item))
	}
	return types.Double(best)
}

func isWhole(v ref.Val) bool {
	return floatOf(v) == math.Trunc(floatOf(v)) && math.Abs(floatOf(v)) < 1e15
}

// wholeRange stops before its end, as slice does.
func wholeRange(from, to ref.Val) ref.Val {
	if !isWhole(from) || !isWhole(to) || floatOf(to)-floatOf(from) > maxRange {
		return types.NewErr("range needs two whole numbers at most %d apart", maxRange)
	}
	var items []ref.Val
	for n := floatOf(from); n < floatOf(to); n++ {
		items = append(items, types.Double(n))
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// slice takes what there is, so that "the first three" of two items are both.
func slice(args ...ref.Val) ref.Val {
	items, from, to := itemsOf(args[0]), args[1], args[2]
	if !isWhole(from) || !isWhole(to) || floatOf(from) < 0 || floatOf(to) < 0 {
		return types.NewErr("slice needs two whole numbers from 0")
	}
	end := min(int(floatOf(to)), len(items))
	return types.NewRefValList(types.DefaultTypeAdapter, items[min(int(floatOf(from)), end):end])
}
