package roles

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// mostParts bounds the calls that one step spends on reading a long case.
const mostParts = 32

// ownSources returns all that can be cited, less the policy.
func (s *sitting) ownSources() []evidence.Source {
	all, _ := s.sources.All(math.MaxInt)
	return slices.DeleteFunc(all, isClause)
}

// coverage is nil when the prompt shows all of the case's own evidence.
func (s *sitting) coverage() *ledger.Coverage {
	own := s.ownSources()
	whole := slices.DeleteFunc(slices.Clone(s.shown), func(source evidence.Source) bool { return !slices.Contains(own, source) })
	if len(whole) == len(own) {
		return nil
	}
	coverage := &ledger.Coverage{Role: s.Task.Role, As: s.Task.As}
	if len(whole) > 0 {
		coverage.Whole = idsOf(whole)
	}
	return coverage
}

type sweepReply struct {
	Citations []citationReply `json:"citations"`
	Reason    string          `json:"reason"`
	Stands    bool            `json:"stands"`
}

// sweep reads, part by part, the evidence that the deciding prompt left out, for anything that would change the verdict.
func (s *sitting) sweep(ctx context.Context) error {
	budget := s.sourceBudget(ctx)
	// An exception may stand in any clause, so each part comes with some of the policy.
	var policy []evidence.Source
	if parts := inParts(slices.DeleteFunc(slices.Clone(s.shown), func(source evidence.Source) bool { return !isClause(source) }), budget/3); parts != nil {
		policy, budget = parts[0], budget-budget/3
	}
	unread := slices.DeleteFunc(s.ownSources(), func(source evidence.Source) bool { return slices.Contains(s.Ledger.Coverage.Whole, source.ID) })
	parts := inParts(cutToFit(unread, budget), budget)
	sweep := &ledger.Sweep{Parts: len(parts), Skipped: len(parts) > mostParts}
	for i := 0; i < len(parts) && !sweep.Skipped; i++ {
		s.shown, s.readings = slices.Concat(policy, parts[i]), i+1
		schema := object(
			field{"citations", s.citationsSchema(0, 3)},
			field{"reason", text("what these sources add, in one sentence", shortText)},
			field{"stands", flag("if nothing here would change the verdict")},
		)
		var last sweepReply
		var against []ledger.Citation
		err := ask(ctx, s, s.Ledger.Verdict, schema, func(reply sweepReply, r *reading) {
			if last, against = reply, nil; !reply.Stands {
				if against = s.resolve(reply.Citations, r); !slices.ContainsFunc(against, isEvidence) {
					r.slip("quote the words that would change the verdict")
				}
			}
		})
		if err != nil {
			return err
		}
		if !last.Stands {
			sweep.Objections = append(sweep.Objections, clean(last.Reason, shortText/2))
			sweep.Against = append(sweep.Against, passagesOf(against, parts[i])...)
		}
	}
	s.turn.Sweep, s.turn.Shown = sweep, nil
	return nil
}

// passagesOf points each citation at the passage that holds its quote, since an exhibit's plain id would pin only its first.
func passagesOf(citations []ledger.Citation, part []evidence.Source) (found []ledger.Citation) {
	for _, citation := range slices.DeleteFunc(citations, func(c ledger.Citation) bool { return !isEvidence(c) }) {
		if i := slices.IndexFunc(part, func(passage evidence.Source) bool {
			return strings.HasPrefix(passage.ID, citation.Source+"#") && evidence.NewSet(nil, []evidence.Source{passage}).Resolve(passage.ID, citation.Quote).Verified
		}); i >= 0 {
			citation.Source = part[i].ID
		}
		found = append(found, citation)
	}
	return found
}

// cutToFit cuts a source that is larger than a prompt into pieces under its one id.
func cutToFit(sources []evidence.Source, budget int) (pieces []evidence.Source) {
	for _, source := range sources {
		if words.Tokens(source.Text) <= budget {
			pieces = append(pieces, source)
			continue
		}
		var piece strings.Builder
		used := 0
		for _, word := range words.Split(source.Text) {
			if used >= budget {
				pieces, used = append(pieces, evidence.Source{ID: source.ID, Text: piece.String()}), 0
				piece.Reset()
			}
			if piece.WriteString(word); strings.TrimSpace(word) != "" {
				used += words.Tokens(word)
			}
		}
		pieces = append(pieces, evidence.Source{ID: source.ID, Text: piece.String()})
	}
	return pieces
}
