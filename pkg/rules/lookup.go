package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

var tableType = types.NewObjectType("table", traits.IndexerType)

// lookup is a table with some of its keys given, as an expression sees it.
type lookup struct {
	*table
	at    *level
	given []string
}

func (t *table) root() ref.Val { return lookup{table: t, at: t.top} }

// Get implements traits.Indexer, with a key or, after the last, with a column's name.
func (l lookup) Get(index ref.Val) ref.Val {
	if types.IsUnknownOrError(index) {
		return index
	}
	wanted := index.Value()
	if l.at.cells != nil {
		if cell, found := l.at.cells[keyOf(wanted)]; found {
			return gate.Variable(cell)
		}
		return gate.NotThere("table %s has no %v in the row for %s", l.name, wanted, strings.Join(l.given, ", "))
	}
	column := l.Keys[len(l.given)]
	l.given = append(slices.Clip(l.given), fmt.Sprintf("%s %s", column, words.Clip(fmt.Sprint(wanted), 60)))
	if band := l.Bands[column]; band != "" {
		number, isNumber := index.ConvertToType(types.DoubleType).Value().(float64)
		i, exact := slices.BinarySearch(l.at.bounds, number)
		if band == from && !exact {
			i--
		}
		if wanted = ""; isNumber && i >= 0 && i < len(l.at.bounds) {
			wanted = l.at.bounds[i]
		}
	} else if index.Type() == types.DoubleType || index.Type() == types.BoolType {
		switch rows := l.at.byValue[wanted]; len(rows) {
		case 0:
		case 1:
			l.at = rows[0]
			return l
		default:
			return types.NewErr("several rows of table %s are for %s", l.name, strings.Join(l.given, ", "))
		}
	}
	if l.at = l.at.next[keyOf(wanted)]; l.at == nil {
		return gate.NotThere("table %s has no row for %s", l.name, strings.Join(l.given, ", "))
	}
	return l
}

// ConvertToNative implements ref.Val.
func (l lookup) ConvertToNative(reflect.Type) (any, error) {
	return nil, fmt.Errorf("name a column of table %s", l.name)
}

// ConvertToType implements ref.Val.
func (l lookup) ConvertToType(ref.Type) ref.Val { return l.Equal(nil) }

// Equal implements ref.Val.
func (l lookup) Equal(ref.Val) ref.Val { return types.NewErr("name a column of table %s", l.name) }

// Type implements ref.Val.
func (lookup) Type() ref.Type { return tableType }

// Value implements ref.Val.
func (l lookup) Value() any { return l }

// checkColumns refuses a look-up that names a column which its table lacks.
func checkColumns(e *gate.Expression, tables map[string]*table) error {
	for _, node := range ast.MatchDescendants(e.Tree(), ast.KindMatcher(ast.SelectKind)) {
		operand, indexes := node.AsSelect().Operand(), 0
		for ; operand.Kind() == ast.CallKind && operand.AsCall().FunctionName() == operators.Index; indexes++ {
			operand = operand.AsCall().Args()[0]
		}
		t, column := tables[operand.AsIdent()], node.AsSelect().FieldName()
		switch {
		case t == nil:
		case indexes != len(t.Keys):
			return fmt.Errorf("look it up as %s[%s].%s", t.name, strings.Join(t.Keys, "]["), column)
		case !slices.ContainsFunc(t.columns, func(have string) bool { return words.SameName(have, column) }):
			return unknown(column, "a column of table "+t.name, t.columns)
		}
	}
	return nil
}
