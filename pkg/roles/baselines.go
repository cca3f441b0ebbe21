package roles

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	opinionText = 1500
	askedFlaws  = 3
)

func decisionField() field {
	return field{"decision", text("what is to be done, and by whom", decisionText)}
}

// answer takes a position in one call: directly, as a ballot, on a second look, as a stage's task or as a panel's summary.
func (s *sitting) answer(ctx context.Context) error {
	fields := append(s.positionFields(), decisionField())
	// A stage's task has no closer look to ask for, and a summary has had one.
	mayDoubt := s.Task.Step != ledger.StepTask && s.Task.Step != ledger.StepSummarize
	if mayDoubt {
		fields = append(fields, field{"confident", flag("if the sources clearly settle the case")})
	}
	switch s.Task.Step {
	case ledger.StepSelfcheck:
		fields = append([]field{{"flaws", list(text("a mistake in the answer above; none if it is right", shortText), askedFlaws)}}, fields...)
	case ledger.StepTask:
		fields[len(fields)-1].schema = text("the result of the task", decisionText)
	}
	return ask(ctx, s, s.Ledger, object(fields...), func(reply proposalReply, r *reading) {
		s.turn.Proposal = s.readPosition(reply, []string{reply.Decision}, r)
		s.turn.Proposal.Unsure, s.turn.Proposal.Flaws = mayDoubt && !reply.Confident, cleanList(reply.Flaws, 2*askedFlaws, shortText)
	})
}

// opine is a panel reviewer's free text.
func (s *sitting) opine(ctx context.Context) error {
	type reply struct {
		Opinion string `json:"opinion"`
	}
	return ask(ctx, s, nil, object(field{"opinion", text("your review of the case", opinionText)}), func(given reply, r *reading) {
		if s.turn.Speech = (&ledger.Speech{Text: r.clean(given.Opinion, opinionText)}); s.turn.Speech.Text == "" {
			r.fault("the opinion is empty")
		}
	})
}
