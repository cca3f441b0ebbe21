package roles

import (
	"context"
	"slices"

	"github.com/gavel/gavel/internal/text/words"
)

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
