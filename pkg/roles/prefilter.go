package roles

import (
	"context"
	"slices"

	"github.com/gavel/gavel/internal/text/words"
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

// split finds the parts of the question that can be heard apart.
func (s *sitting) split(ctx context.Context) error {
	most := s.Book.Split.Parts
	questions := list(text("a question that can be settled on its own", shortText), most)
	questions.MinItems = new(2)
	type reply struct {
		Questions []string `json:"questions"`
	}
	return ask(ctx, s, most, object(field{"questions", questions}), func(found reply, r *reading) {
		s.turn.Questions = nil
		for _, question := range r.cleanList(found.Questions, shortText) {
			if !slices.ContainsFunc(s.turn.Questions, func(earlier string) bool { return words.Fold(earlier) == words.Fold(question) }) {
				s.turn.Questions = append(s.turn.Questions, question)
			}
		}
		if r.atMost(most, len(s.turn.Questions), "questions"); len(s.turn.Questions) < 2 {
			r.fault("give at least 2 different questions")
		}
	})
}
