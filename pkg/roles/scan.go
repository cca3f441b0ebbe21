package roles

import (
	"context"
	"fmt"
	"maps"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/rules"
)

// Reader is an entailment model, such as a [reader.Model].
type Reader struct {
	Name  string
	Model interface {
		Score(context.Context, []reader.Pair) ([]reader.Score, error)
		Fits(reader.Pair) bool
	}
	// Knows reports whether a text is in a language that the model reads.
	Knows func(text string) bool
}

// scan has the built-in reader answer the findings that the rules ask for.
func (s *sitting) scan(ctx context.Context) error {
	if s.runner.Reader == nil {
		return fmt.Errorf("%w, as the reader is off", ErrUnserved)
	}
	loaded, err := s.runner.Reader(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("%w, as there is no reader: %w", ErrUnserved, err)
	}
	s.turn.Model = loaded.Name
	return s.answerAsked(func(brief rules.Brief) (ledger.Found, error) { return brief.Scan(scorer{ctx, loaded}) })
}

// answerAsked passes over a finding once the answers before it have made it needless.
func (s *sitting) answerAsked(answer func(rules.Brief) (ledger.Found, error)) error {
	c, made := s.view.Ruled(), rules.Findings{}
	known := rules.Findings{}
	maps.Copy(known, s.Ledger.Findings)
	for i, name := range s.Ledger.Asking {
		if i > 0 && !c.Matters(known, name) {
			continue
		}
		found, err := answer(c.Put(name))
		if err != nil {
			return err
		}
		made[name], known[name] = found, found
	}
	s.turn.Findings = made
	return nil
}

// scorer is a Reader for the length of one step.
type scorer struct {
	ctx context.Context
	Reader
}

// Unreadable implements rules.Reader.
func (r scorer) Unreadable(passage string, statements []string) string {
	if !r.Knows(passage) {
		return "it is in a language that the reader does not know"
	}
	for _, statement := range statements {
		if !r.Model.Fits(reader.Pair{Passage: passage, Statement: statement}) {
			return "it has a sentence that is too long"
		}
	}
	return ""
}

// Scores implements rules.Reader.
func (r scorer) Scores(passages, statements []string) ([][]rules.Score, error) {
	var pairs []reader.Pair
	for _, passage := range passages {
		for _, statement := range statements {
			pairs = append(pairs, reader.Pair{Passage: passage, Statement: statement})
		}
	}
	flat, err := r.Model.Score(r.ctx, pairs)
	if err != nil {
		return nil, err
	}
	scores := make([][]rules.Score, len(passages))
	for i, score := range flat {
		scores[i/len(statements)] = append(scores[i/len(statements)], rules.Score{Entails: score.Entails, Contradicts: score.Contradicts})
	}
	return scores, nil
}
