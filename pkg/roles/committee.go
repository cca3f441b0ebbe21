package roles

import (
	"context"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	openingPoints = 2
	// askedFindings bounds each of the chair's lists.
	askedFindings = 3
)

// argue has a committee member make its opening points, or its one rebuttal.
func (s *sitting) argue(ctx context.Context) error {
	count := openingPoints
	if s.Task.Step == ledger.StepRebut {
		count = 1
	}
	points := list(object(field{"point", text("the point, in one or two sentences", shortText)}, field{"citations", s.citationsSchema(0, 2)}), count)
	points.MinItems = &count
	type reply struct {
		Points []pointReply `json:"points"`
	}
	return ask(ctx, s, s.Ledger.Speeches, object(field{"points", points}), func(made reply, r *reading) {
		if s.turn.Speech = (&ledger.Speech{Points: s.readPoints(made.Points, 2*count, r)}); len(s.turn.Speech.Points) < count {
			r.fault("points must have %d with some text", count)
		}
	})
}

type chairReply struct {
	proposalReply
	Criteria    scoresReply `json:"criteria"`
	Risks       []string    `json:"critical_risks"`
	Strengths   []string    `json:"key_strengths"`
	Recommended bool        `json:"recommended"`
	ShoreUp     []string    `json:"shore_up"`
}

func (s *sitting) chair(ctx context.Context) error {
	weights := s.Book.Committee.Criteria
	schema := object(slices.Concat([]field{
		{"key_strengths", list(text("a strength that the sources bear out", shortText), askedFindings)},
		{"critical_risks", list(text("a risk that could sink it", shortText), askedFindings)},
		{"criteria", scoresSchema(sortedKeys(weights), nil, 0, 100)},
	}, s.positionFields(), []field{
		{"recommended", flag("if the committee recommends going ahead")},
		{"shore_up", list(text("something to put right first", shortText), askedFindings)},
		decisionField(),
	})...)
	return ask(ctx, s, map[string]any{"Speeches": s.Ledger.Speeches, "Weights": weights}, schema, func(reply chairReply, r *reading) {
		listed := func(items []string) []string { return r.cleanList(items, shortText) }
		s.turn.Proposal = s.readPosition(reply.proposalReply, []string{reply.Decision}, r)
		s.turn.Proposal.Assessment = &ledger.Assessment{
			Recommended: reply.Recommended, Criteria: reply.Criteria.read(),
			Risks: listed(reply.Risks), Strengths: listed(reply.Strengths), ShoreUp: listed(reply.ShoreUp),
		}
	})
}
