package roles

import (
	"context"
	"fmt"
	"strings"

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

func (s *sitting) gather() {
	var values map[string]any
	if s.Ledger.Gate != nil {
		values = s.Ledger.Gate.Values
	}
	s.question = evidence.Mask(s.Book.QuestionFor(s.Case), s.Case, s.Book.Mask)
	own := evidence.CaseSources(s.Case, values, s.Book.Mask)
	if len(own) == 0 && len(s.Book.Corpus().Clauses()) == 0 {
		// The question is then all that the case has to go on.
		own = []evidence.Source{{ID: "fact:question", Text: s.question}}
	}
	s.sources = evidence.NewSet(s.Book.Corpus(), own).With(debateSources(s.Ledger)...)
	if s.language = s.Book.Language; s.language == "" {
		s.language = languageOf(s.Case.Question, own)
	}
}

// debateSources gives ids to the debate's own text, so that it can be pointed at.
func debateSources(l ledger.Ledger) []evidence.Source {
	var sources []evidence.Source
	if l.Proposal != nil {
		for i, sentence := range l.Proposal.Plan {
			sources = append(sources, evidence.Source{ID: planID(i), Text: sentence})
		}
	}
	for _, issue := range l.Issues {
		sources = append(sources, evidence.Source{ID: issue.ID, Text: issue.Claim + " " + issue.Example})
	}
	for i, check := range l.Checks {
		sources = append(sources, evidence.Source{ID: checkID(i), Text: check.Claim})
	}
	return sources
}

func planID(i int) string  { return fmt.Sprintf("plan:%d", i+1) }
func checkID(i int) string { return fmt.Sprintf("check:%d", i+1) }

// languageOf takes a vote among the case's texts. The question and the facts
// count for more, since an exhibit is often in somebody else's language.
func languageOf(question string, own []evidence.Source) string {
	votes, winner := map[string]int{}, ""
	vote := func(text string, weight int) {
		language := words.Language(text)
		if language == "" && len(strings.Fields(text)) < proseWords {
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
	if s.Task.Step == ledger.StepLookup {
		return strings.Join(uncheckedClaims(s.Ledger), "\n"), nil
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
		text = append(text, issue.Claim)
		rest(issue.Citations)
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
