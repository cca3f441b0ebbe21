package roles

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gavel/gavel/pkg/ledger"
)

// rateRisk applies the playbook's rules first. A model is asked only when they
// leave the risk low, so it can raise the risk and never lower it.
func (s *sitting) rateRisk(ctx context.Context) error {
	for _, rule := range s.Book.Prefilter.High {
		holds, err := s.Book.Checker().Holds(rule.When, s.Case, s.Ledger.AsOf())
		if err != nil {
			return fmt.Errorf("the rule %q: %w", rule.When, err)
		}
		if holds {
			s.turn.Risk = &ledger.Risk{Level: ledger.High, Reason: "rule: " + cmp.Or(rule.Reason, rule.When)}
			return nil
		}
	}
	if s.Book.Prefilter.RulesOnly {
		s.turn.Risk = &ledger.Risk{Level: ledger.Low, Reason: "no rule raises the risk"}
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
