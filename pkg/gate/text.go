package gate

import (
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Text evaluates an expression that gives text, on a case that need not pass the gate.
// It reports false if the result turns on a fact that is absent or malformed, or is not text.
func (g *Gate) Text(e *Expression, c ledger.Case, submitted time.Time) (string, bool) {
	text, ok := g.value(e, c, submitted).(string)
	return text, ok
}

// value is nil if the result turns on a fact that is absent or malformed.
func (g *Gate) value(e *Expression, c ledger.Case, submitted time.Time) any {
	in := g.inspect(c, submitted)
	if in.readsFaulty(e.expression) {
		return nil
	}
	result, err := in.scope.evaluate(e.expression)
	if err != nil {
		return nil
	}
	return result.Value()
}

// CompileText prepares an expression for Text.
func (g *Gate) CompileText(text string) (*Expression, error) {
	e, err := g.Language().Compile(text)
	if err == nil && !e.Fits(Field{Type: "string"}) {
		return nil, fmt.Errorf(`%s does not give text, as amount > 500 ? "senior" : "desk" does`, quote(text))
	}
	return e, err
}
