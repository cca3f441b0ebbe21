package worker

import (
	"context"
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/playbook"
)

// budget is that of a case's own playbook version, as far as the active one has not raised or
// removed its ceilings. Otherwise a ceiling too low for a single call would hold the case for ever.
func (w *worker) budget(ctx context.Context, book *playbook.Playbook) (playbook.Budget, error) {
	own := book.Budget
	if own == (playbook.Budget{}) {
		return own, nil
	}
	active, err := w.playbooks.Active(ctx, book.Name)
	if _, none := errors.AsType[playbooks.Unknown](err); none {
		return own, nil // A playbook can be evaluated without being active.
	}
	if err != nil {
		return own, err
	}
	now := active.Budget
	return playbook.Budget{
		Case: playbook.CaseBudget{Ceiling: looserCeiling(own.Case.Ceiling, now.Case.Ceiling), Time: looser(own.Case.Time, now.Case.Time)},
		Day:  looserCeiling(own.Day, now.Day),
	}, nil
}

func looserCeiling(a, b playbook.Ceiling) playbook.Ceiling {
	return playbook.Ceiling{Calls: looser(a.Calls, b.Calls), Tokens: looser(a.Tokens, b.Tokens), Cost: looser(a.Cost, b.Cost)}
}

// looser takes zero for no bound.
func looser[T int | float64 | time.Duration](a, b T) T {
	if min(a, b) == 0 {
		return 0
	}
	return max(a, b)
}
