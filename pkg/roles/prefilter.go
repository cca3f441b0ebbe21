package roles

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

// rateRisk applies the playbook's rules first. A model is asked only when they
// leave the risk low, so it can raise the risk and never lower it.
func (s *sitting) rateRisk(ctx context.Context) error {
	if risk := s.view.Risk(); risk.Level == ledger.High || s.Book.Prefilter.RulesOnly {
		s.turn.Risk = &risk
		return nil
	}

	if err := s.open(ctx); err != nil {
		return err
	}
	type reply struct {
		Reason string       `json:"reason"`
		Risk   ledger.Level `json:"risk"`
	}
	schema := object(
		field{"reason", text("one sentence on how clear the case is", shortText)},
		field{"risk", choice(string(ledger.Low), string(ledger.High))},
	)
	return ask(ctx, s, nil, schema, func(rated reply, _ *reading) {
		s.turn.Risk = &ledger.Risk{Level: rated.Risk, Reason: clean(rated.Reason, shortText)}
	})
}
