package roles

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

// audit reads a decision's text back. It is shown neither the outcome nor the
// sources, so that it can only say what the words would have someone do.
func (s *sitting) audit(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	schema := object(
		field{"reason", text("what the decision orders, in one sentence", shortText)},
		field{"outcome", choice(s.Book.OutcomesFor(s.Case)...)},
		field{"definite", flag("if it orders one clear course")},
	)
	return ask(ctx, s, s.Ledger.Verdict.Decision, schema, func(audit ledger.Audit, _ *reading) {
		audit.Reason = clean(audit.Reason, shortText)
		s.turn.Audit = &audit
	})
}
