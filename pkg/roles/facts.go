package roles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/docket"
	"github.com/gavel/gavel/internal/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// askedClaims is how many claims the model is asked for. Twice as many are kept.
const askedClaims = 5

type claimReply struct {
	Claim     string          `json:"claim"`
	Citations []citationReply `json:"citations"`
	Finding   ledger.Finding  `json:"finding"`
}

// checkClaims takes the checkable claims out of the debate and sets them against
// the sources. A look-up does so again for those in dispute, with sources
// ranked by the claims alone.
func (s *sitting) checkClaims(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	var material any = statementsOf(s.Ledger, false)
	claim := text("one claim from the statements, in a short sentence", shortText)
	pending := s.Ledger.Disputed
	if s.Task.Step == ledger.StepLookup {
		material, claim = pending, idOf("one of the claims, word for word", pending)
	}
	schema := object(field{"claims", nonEmptyList(object(
		field{"claim", claim},
		field{"citations", s.citationsSchema(0, 2)},
		field{"finding", choice(string(ledger.Supported), string(ledger.Contradicted), string(ledger.Unchecked))},
	), max(askedClaims, len(pending)))})

	type reply struct {
		Claims []claimReply `json:"claims"`
	}
	return ask(ctx, s, material, schema, func(found reply, r *reading) {
		s.turn.Checks = nil
		if s.Task.Step == ledger.StepCheck {
			s.turn.Checks = s.inventedClauses()
		}
		for _, c := range firstOf(found.Claims, 2*askedClaims) {
			if check := s.readCheck(c, r); check.Claim != "" {
				s.turn.Checks = append(s.turn.Checks, check)
			}
		}
	})
}

// readCheck lets a model's finding stand only as far as code can follow it.
func (s *sitting) readCheck(c claimReply, r *reading) ledger.Check {
	check := ledger.Check{
		Claim: clean(c.Claim, shortText), Finding: c.Finding, Citations: s.resolve(firstOf(c.Citations, maxCitations/3), r),
	}
	if missing := s.missingClauses(check.Claim); len(missing) > 0 && check.Finding == ledger.Supported {
		check.Finding, check.Note = ledger.Contradicted, missing[0]+" is not in the policy"
		return check
	}
	if check.Finding != ledger.Unchecked && !slices.ContainsFunc(check.Citations, isEvidence) {
		check.Finding, check.Note = ledger.Unchecked, "no verified citation backs the finding"
	}
	if figure := s.unsourcedFigure(check); figure != "" && check.Finding == ledger.Supported {
		check.Finding, check.Note = ledger.Unchecked, fmt.Sprintf("the figure %s is in no source", figure)
	}
	if down := s.toolDown(); down != "" && check.Finding == ledger.Supported && !slices.ContainsFunc(check.Citations, isIndependent) {
		check.Finding, check.Note = ledger.Unchecked, "only the case itself says so, and the tool "+down+" gave no answer"
	}
	return check
}

func (s *sitting) toolDown() string {
	for _, lookup := range s.Ledger.Lookups {
		if lookup.Error != "" {
			return lookup.Tool
		}
	}
	return ""
}

// isIndependent reports a citation of something that no party wrote.
func isIndependent(c ledger.Citation) bool {
	return c.Verified && (strings.HasPrefix(c.Source, "policy:") || strings.HasPrefix(c.Source, "tool:"))
}

// unsourcedFigure returns a number that the claim has and no source in the prompt has.
func (s *sitting) unsourcedFigure(check ledger.Check) string {
	for _, figure := range words.Numbers(check.Claim) {
		if s.figures == nil {
			s.figures = append([]string{}, words.Numbers(s.question)...)
			for _, source := range s.shown {
				s.figures = append(s.figures, words.Numbers(source.ID+" "+source.Text)...)
			}
		}
		if !slices.Contains(s.figures, figure) {
			return figure
		}
	}
	return ""
}

// inventedClauses finds, with no model, each clause that the debate names and the policy lacks.
func (s *sitting) inventedClauses() []ledger.Check {
	var checks []ledger.Check
	for _, source := range docket.Debate(s.Ledger) {
		for _, id := range s.missingClauses(source.Text) {
			checks = append(checks, ledger.Check{
				Claim: fmt.Sprintf("%s relies on %s", source.ID, id), Finding: ledger.Contradicted, Note: id + " is not in the policy",
			})
		}
	}
	return firstOf(checks, askedClaims)
}

func (s *sitting) missingClauses(prose string) []string {
	return slices.DeleteFunc(s.sources.ClausesNamed(prose), func(id string) bool {
		_, exists := s.sources.Find(id)
		return exists
	})
}
