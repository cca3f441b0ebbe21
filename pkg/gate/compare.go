package gate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// labels is a case's tags or evidence ids, which hold a name however it is spelt.
type labels struct {
	traits.Lister
	names []string
}

func newLabels(names []string) labels {
	return labels{types.NewStringList(types.DefaultTypeAdapter, append([]string{}, names...)), names}
}

// Contains implements traits.Container.
func (l labels) Contains(name ref.Val) ref.Val {
	return types.Bool(ledger.Case{Tags: l.names}.Tagged(textOf(name)))
}

// labelsIn lists the text literals of an expression that reads tags or evidence.
func labelsIn(tree *ast.AST) (texts []string) {
	if paths := references(tree); !slices.Contains(paths, "tags") && !slices.Contains(paths, "evidence") {
		return nil
	}
	for _, node := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.LiteralKind)) {
		if text, ok := textLiteral(node); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// speltFor gives the tags and evidence ids an expression's own spelling, so that tags.exists(t, t == "vip") finds VIP.
func (s scope) speltFor(e *expression) map[string]any {
	if e.texts == nil {
		return s
	}
	spelt := maps.Clone(s)
	for _, variable := range []string{"tags", "evidence"} {
		if own, ok := s[variable].(labels); ok {
			names := slices.Clone(own.names)
			for i, name := range names {
				if j := slices.IndexFunc(e.texts, func(text string) bool { return words.SameName(text, name) }); j >= 0 && !slices.Contains(e.texts, name) {
					names[i] = e.texts[j]
				}
			}
			spelt[variable] = newLabels(names)
		}
	}
	return spelt
}

// looseOperators names the functions that stand in for CEL's where a value has no declared type.
// To CEL the text "true", which is all that a table can give, is simply not true.
var looseOperators = map[string]string{operators.Equals: "@same", operators.NotEquals: "@differs", operators.In: "@among"}

func (g *Gate) loosen(tree *ast.AST) {
	for _, call := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.CallKind)) {
		name, sides := looseOperators[call.AsCall().FunctionName()], call.Children()
		if name == "" || !slices.ContainsFunc(sides, g.untyped) {
			continue
		}
		args := slices.Clone(call.AsCall().Args())
		if name != "@among" && !g.untyped(sides[0]) {
			slices.Reverse(args)
		}
		call.SetKindCase(ast.NewExprFactory().NewCall(call.ID(), name, args...))
	}
}

// untyped reports whether a node is a table's cell, or a member of the facts or of a list's item that is not a declared fact.
func (g *Gate) untyped(node ast.NavigableExpr) bool {
	root := node
	for root.Kind() == ast.SelectKind || root.Kind() == ast.CallKind && root.AsCall().FunctionName() == operators.Index {
		root = root.Children()[0]
	}
	return root.ID() != node.ID() && root.Kind() == ast.IdentKind && g.byPath[strings.TrimPrefix(pathOf(node), "facts.")] == nil
}

func (g *Gate) looseComparisons() []cel.EnvOption {
	function := func(name string, compare func(a, b ref.Val) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.BoolType, cel.BinaryBinding(compare)))
	}
	return []cel.EnvOption{
		function("@same", g.equal), function("@among", g.among),
		function("@differs", func(a, b ref.Val) ref.Val {
			if same, ok := g.equal(a, b).(types.Bool); ok {
				return !same
			}
			return g.equal(a, b)
		}),
	}
}

// equal reads an untyped value as the type of the other. If it cannot be read so, the answer is an error and not false.
func (g *Gate) equal(untyped, other ref.Val) ref.Val {
	kinds := map[ref.Type]string{types.BoolType: typeBool, types.DoubleType: typeNumber, types.StringType: typeString}
	from, to := kinds[untyped.Type()], kinds[other.Type()]
	if from == "" || to == "" || from == to {
		return untyped.Equal(other)
	}
	if to == typeString {
		return types.Bool(g.equal(other, untyped) == types.True)
	}
	raw := untyped.Value()
	if from == typeNumber {
		raw = json.Number(formatFloat(floatOf(untyped)))
	}
	value, err := g.locale.parse(Field{Type: to}, raw)
	if err != nil {
		return types.NewErr("a value is compared with a %s, and is not one", to)
	}
	return Variable(value).Equal(other)
}

func (g *Gate) among(value, collection ref.Val) ref.Val {
	container, ok := collection.(traits.Container)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	result := container.Contains(value)
	for _, item := range itemsOf(collection) {
		if result == types.True {
			break
		}
		if same := g.equal(value, item); same != types.False {
			result = same
		}
	}
	return result
}
