package roles

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

type qualityReply struct {
	Issue   string       `json:"issue"`
	Quality ledger.Level `json:"quality"`
}

// scoreRound has the judge rate the proposal as it stands, and the quality of each standing issue.
func (s *sitting) scoreRound(ctx context.Context) error {
	standing, criteria, round := standingIssues(s.Ledger), ledger.Criteria(), s.Ledger
	if s.Task.Step == ledger.StepAppraise {
		criteria, round.Speeches = []string{"argument", "evidence", "logic"}, latestSpeeches(round.Speeches)
	}
	schema := object(
		field{"issues", perIssue(standing,
			field{"reason", text("a few words on why", shortText/2)},
			field{"quality", choice(string(ledger.Low), string(ledger.High))},
		)},
		field{"scores", scoresSchema(criteria, measures, 1, 5)},
	)
	type reply struct {
		Issues []qualityReply `json:"issues"`
		Scores scoresReply    `json:"scores"`
	}
	material := map[string]any{"Statements": statementsOf(round, round.Round%2 == 0), "Disputed": standing}
	return ask(ctx, s, material, schema, func(rated reply, r *reading) {
		s.turn.Marks = &ledger.Marks{Scores: rated.Scores.read()}
		oneEach(standing, rated.Issues, func(q qualityReply) string { return q.Issue }, r, func(id string, q qualityReply) {
			if q.Quality == ledger.Low {
				s.turn.Marks.Weak = append(s.turn.Marks.Weak, id)
			}
		})
	})
}
