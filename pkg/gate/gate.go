package gate

import (
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Gate is a compiled Spec. It is safe for concurrent use.
type Gate struct{}

// Compile checks a spec and prepares its expressions.
func Compile(spec Spec) (*Gate, error) { return nil, errors.ErrUnsupported }

// Check reports every problem with a case at once.
func (g *Gate) Check(c ledger.Case, submitted time.Time) ledger.GateReport {
	panic(errors.ErrUnsupported)
}

// Holds evaluates a condition over a case.
func (g *Gate) Holds(expr string, c ledger.Case, submitted time.Time) (bool, error) {
	return false, errors.ErrUnsupported
}

// Declared lists the dotted paths of the declared facts.
func (g *Gate) Declared() []string { panic(errors.ErrUnsupported) }

// Parse normalises one value.
func (f Field) Parse(v any) (any, error) { return nil, errors.ErrUnsupported }
