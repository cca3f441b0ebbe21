package roles

import (
	"context"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/docket"
	"github.com/gavel/gavel/internal/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// promptOverhead is the room that instructions and the ledger take in a model's window.
	promptOverhead = 2500
	leastBudget    = 500
	// proseWords is the length from which a fact is a sentence and so shows a language.
	proseWords = 8
)

// gather collects what the step can cite, and picks what its prompt shows.
func (s *sitting) gather(ctx context.Context) {
	own := s.docket.Own()
	s.figures = nil
	if s.question, s.language = s.docket.Question(), s.Book.Language; s.language == "" {
		s.language = languageOf(s.Case.Question, own)
	}
	switch {
	case s.Task.Step == ledger.StepAudit:
		return
	case s.Task.Step == ledger.StepExtract:
		s.sources = evidence.NewSet(nil, s.freeText())
	case s.Ledger.Debating != "":
		brief := s.debated()
		s.question, s.sources = brief.Ask, evidence.NewSet(nil, slices.Concat(brief.Clauses, slices.Concat(brief.Ranks...)))
	default:
		s.sources = s.docket.Sources(own)
	}
	budget := s.sourceBudget(ctx)
	if all, fit := s.sources.All(budget); fit && !s.models[0].Small {
		s.shown = all
		return
	}
	query, keep := s.focus()
	keep = append(keep, s.clausesNamedIn(own)...)
	shown, complete := s.sources.Select(query, budget, keep)
	if s.shown = shown; s.models[0].Small {
		s.shown = s.fewClauses(keep)
	}
	if !complete || len(s.shown) < len(shown) {
		s.turn.Shown = idsOf(s.shown)
	}
}

// clausesNamedIn returns the clauses that the parties rely on, which no ranking may hide.
func (s *sitting) clausesNamedIn(own []evidence.Source) (ids []string) {
	if len(s.Book.Policy) == 0 {
		return nil
	}
	for _, source := range own {
		ids = append(ids, s.sources.ClausesNamed(source.Text)...)
	}
	return firstOf(ids, maxCitations)
}

// languageOf takes a vote among the case's texts. The question and the facts
// count for more, since an exhibit is often in somebody else's language.
func languageOf(question string, own []evidence.Source) string {
	votes, winner := map[string]int{}, ""
	vote := func(text string, weight int) {
		language := words.Language(text)
		if language == "" && !isProse(text) {
			return
		}
		if language != "" && words.Tokens(text) < proseWords {
			weight = 1 // It may be only a name.
		}
		votes[language] += weight
		if votes[language] > votes[winner] || winner == "" && votes[language] == votes[winner] {
			winner = language
		}
	}
	vote(question, 6)
	for _, source := range own {
		switch {
		case strings.HasPrefix(source.ID, "fact:"):
			vote(source.Text, 4)
		case !strings.Contains(source.ID, "#"):
			vote(source.Text, 2)
		}
	}
	return winner
}

func isProse(text string) bool {
	count := 0
	for range strings.FieldsSeq(text) {
		if count++; count == proseWords {
			return true
		}
	}
	return false
}

func (s *sitting) languageRule() string {
	language := s.language
	if language == "" {
		language = "the language of the case"
	}
	return "Write your own words in " + language + ". Never translate a quote, an id or a listed value."
}

// focus says what to rank the sources by, and which of them the debate already rests on.
func (s *sitting) focus() (query string, keep []string) {
	var text []string
	rest := func(citations []ledger.Citation) {
		for _, citation := range citations {
			if citation.Verified && evidence.IsEvidence(citation.Source) {
				keep = append(keep, citation.Source)
			}
		}
	}
	keep = idsOf(docket.Lookups(s.Ledger))
	switch s.Task.Step {
	case ledger.StepLookup:
		return strings.Join(s.Ledger.Disputed, "\n"), keep
	case ledger.StepExtract:
		return strings.ReplaceAll(strings.Join(s.Book.Extract.Fields, " "), "_", " "), nil
	}
	text = append(text, s.question)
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
	if s.language != "" && s.language != "English" {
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
