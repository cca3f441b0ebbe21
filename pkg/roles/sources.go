package roles

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// promptOverhead is the room that instructions and the ledger take in a model's window.
	promptOverhead = 2500
	leastBudget    = 500
)

// open finds the step's models, collects what it can cite, and picks what its prompt shows.
func (s *sitting) open(ctx context.Context) error {
	if err := s.seat(); err != nil {
		return err
	}
	s.figures, s.question = nil, s.view.Question()
	if s.Ledger.Debating != "" {
		brief := s.debated()
		s.question, s.sources = brief.Ask, evidence.NewSet(nil, slices.Concat(brief.Clauses, slices.Concat(brief.Ranks...)))
	} else {
		s.sources = s.view.Citable()
	}
	budget := s.sourceBudget(ctx)
	if all, fit := s.sources.All(budget); fit && !s.models[0].Small {
		s.shown = all
		return nil
	}
	own := s.view.Own()
	query, keep := s.focus()
	keep = append(keep, s.clausesNamedIn(own)...)
	// A long policy must not push out a short case, which would then have to be read apart.
	if all, fit := evidence.NewSet(nil, own).All(budget / 2); fit {
		keep = append(keep, idsOf(all)...)
	}
	shown, complete := s.sources.Select(query, budget, keep)
	if s.shown = shown; s.models[0].Small {
		s.shown = s.fewClauses(keep)
	}
	if !complete || len(s.shown) < len(shown) {
		s.turn.Shown = idsOf(s.shown)
	}
	if !complete && s.Task.Step.Decides() {
		s.turn.Coverage = s.coverage()
	}
	return nil
}

// clausesNamedIn returns the clauses that the parties rely on, which no ranking may hide.
func (s *sitting) clausesNamedIn(own []evidence.Source) (ids []string) {
	if len(s.Book.Policy) == 0 {
		return nil
	}
	for _, source := range own {
		ids = append(ids, s.sources.ClausesNamed(source.Text)...)
	}
	return ids
}

func (s *sitting) languageRule() string {
	return "Write your own words in " + cmp.Or(s.Book.Language, "the language of the case") + ". Never translate a quote, an id or a listed value."
}

// focus says what to rank the sources by, and which of them the debate already rests on.
func (s *sitting) focus() (query string, keep []string) {
	text := []string{s.question}
	rest := func(citations []ledger.Citation) {
		for _, citation := range citations {
			if citation.Verified && evidence.IsEvidence(citation.Source) {
				keep = append(keep, citation.Source)
			}
		}
	}
	keep = slices.Concat(s.Ledger.Pinned, idsOf(caseview.Lookups(s.Ledger)))
	if s.Task.Step == ledger.StepLookup {
		return strings.Join(s.Ledger.Disputed, "\n"), keep
	}
	// A playbook's question is the same for every case, so the case's facts must steer.
	if s.Case.Question == "" {
		for _, source := range evidence.CaseSources(s.Case, nil, s.Book.Mask) {
			if strings.HasPrefix(source.ID, "fact:") || len(s.Case.Facts) == 0 {
				text = append(text, words.Clip(source.Text, longText))
			}
		}
	}
	if proposal := s.Ledger.Proposal; proposal != nil {
		text = append(text, proposal.Plan...)
		rest(proposal.Citations)
	}
	for _, issue := range s.Ledger.Issues {
		if issue.Status != ledger.IssueRemoved {
			text = append(text, issue.Claim)
			rest(issue.Citations)
		}
	}
	for _, speech := range s.Ledger.Speeches {
		for _, point := range speech.Points {
			rest(point.Citations)
		}
	}
	for _, part := range s.Ledger.Children {
		rest(part.Verdict.Citations)
	}
	for _, check := range s.Ledger.Checks {
		rest(check.Citations)
	}
	return strings.Join(text, "\n"), keep
}

// sourceBudget is the playbook's, or less where the model's window needs it.
func (s *sitting) sourceBudget(ctx context.Context) int {
	budget := s.Book.ContextTokens
	window := s.runner.Client.Window(ctx, s.models[0])
	if window == 0 {
		return budget
	}
	room := (window - s.maxTokens() - promptOverhead) * 3 / 4
	if text := fmt.Sprint(s.Case.Question, s.Case.Facts, s.Case.Evidence); 4*len(text) > 5*utf8.RuneCountInString(text) {
		// Some tokenizers spend up to three tokens on one character outside the Latin script.
		room /= 2
	}
	return min(budget, max(room, leastBudget))
}

func idsOf(sources []evidence.Source) []string {
	ids := make([]string, len(sources))
	for i, source := range sources {
		ids[i] = source.ID
	}
	return ids
}
