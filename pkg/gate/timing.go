package gate

import (
	"fmt"
	"math"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/gavel/gavel/pkg/ledger"
)

// CompilePriority prepares an expression for Priority.
func (g *Gate) CompilePriority(text string) (*Expression, error) {
	e, err := g.Language().Compile(text)
	if err != nil {
		return nil, err
	}
	if !e.Fits(Field{Type: typeNumber}) && e.result.Kind() != types.IntKind || !givesPriorities(e.tree.Expr()) {
		return nil, fmt.Errorf(`%s must give a whole number from %d, the most urgent, to %d, as "safety" in tags ? 1 : 5 does`,
			quote(text), ledger.MostUrgent, ledger.LeastUrgent)
	}
	return e, nil
}

// givesPriorities checks the results that are written out.
func givesPriorities(e ast.Expr) bool {
	switch {
	case e.Kind() == ast.LiteralKind:
		_, ok := asPriority(e.AsLiteral().Value())
		return ok
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.Conditional:
		return givesPriorities(e.AsCall().Args()[1]) && givesPriorities(e.AsCall().Args()[2])
	}
	return true
}

func asPriority(value any) (int, bool) {
	number, _ := value.(float64)
	if whole, ok := value.(int64); ok {
		number = float64(whole)
	}
	if number < ledger.MostUrgent || number > ledger.LeastUrgent || number != math.Trunc(number) {
		return 0, false
	}
	return int(number), true
}

// Priority is Text for an expression that gives a priority.
func (g *Gate) Priority(e *Expression, c ledger.Case, submitted time.Time) (int, bool) {
	return asPriority(g.value(e, c, submitted))
}

// CompileDay prepares the name of a date, which is a fact or a derived value, for DayStart.
func (g *Gate) CompileDay(name string) (*Expression, error) {
	language := g.Language()
	if field, declared := g.Field(name); declared && field.Type != "date" {
		return nil, fmt.Errorf("%s is not of type date", name)
	} else if !declared && g.derivation(name) == nil {
		return nil, fmt.Errorf("%s is not a declared fact or a derived value%s", quote(name), suggest(name, g.Declared()))
	}
	e, err := language.Compile(name)
	if err == nil && !e.Fits(Field{Type: "date"}) {
		return nil, fmt.Errorf("%s does not give a date", name)
	}
	return e, err
}

// DayStart returns the first moment of a case's date, in the playbook's zone. It reports false as Text does.
func (g *Gate) DayStart(e *Expression, c ledger.Case, submitted time.Time) (time.Time, bool) {
	text, _ := g.value(e, c, submitted).(string)
	day, err := time.Parse(time.DateOnly, text)
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, g.Local(day).Location())
	if start.Day() != day.Day() {
		// The clocks went forward at midnight, so the day began at the change.
		_, start = start.ZoneBounds()
	}
	return start, err == nil
}

// Local gives a moment in the playbook's zone.
func (g *Gate) Local(moment time.Time) time.Time { return g.locale.local(moment) }
