package roles

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/rules"
)

// Code can see a number or a date in its quote, and cannot see a choice. So the quote alone must give that again.

const notStated = "(not stated)"

type quotedChoice struct {
	Key      string
	Declared gate.Field
	ledger.Extract
}

// bearOut keeps the extracts that their quotes give. For each other field it returns what its quote gives, or "".
func (s *sitting) bearOut(ctx context.Context, extracts []ledger.Extract) (kept []ledger.Extract, refused map[string]string, _ error) {
	var doubted []quotedChoice
	var fields []field
	for _, extract := range extracts {
		declared, _ := s.Book.Checker().Field(extract.Field)
		values := map[string][]string{"enum": declared.Values, "bool": {"true", "false"}}[declared.Type]
		if values == nil || s.readerAgrees(ctx, extract, declared) {
			kept = append(kept, extract)
			continue
		}
		key := fmt.Sprint("quote_", len(doubted)+1)
		doubted, fields = append(doubted, quotedChoice{key, declared, extract}), append(fields, field{key, choice(append([]string{notStated}, values...)...)})
	}
	if doubted == nil {
		return kept, nil, nil
	}
	schema := object(field{"readings", object(fields...)})
	var prompt strings.Builder
	if err := prompts.ExecuteTemplate(&prompt, "quoted choices", map[string]any{"Choices": doubted, "Shape": shapeOf(schema)}); err != nil {
		return nil, nil, err
	}
	type reply struct {
		Readings map[string]string `json:"readings"`
	}
	var read reply
	s.readings++
	_, err := put(ctx, s, model.Request{
		Step: fmt.Sprintf("%s.%d", s.StepID, s.readings), System: systemPrompt, Blocks: []string{prompt.String()}, Schema: schema, MaxTokens: s.maxTokens(),
	}, func(given reply, _ *reading) { read = given })
	refused = map[string]string{}
	for _, c := range doubted {
		if value := read.Readings[c.Key]; value == s.valueOf(c.Extract) {
			kept = append(kept, c.Extract)
		} else {
			refused[c.Field] = strings.TrimPrefix(value, notStated)
		}
	}
	return kept, refused, err
}

// readerAgrees reports whether the reader is sure that the quote gives this choice, and no other.
func (s *sitting) readerAgrees(ctx context.Context, extract ledger.Extract, declared gate.Field) bool {
	var statements []string
	chosen := slices.Index(declared.Values, s.valueOf(extract))
	for _, value := range declared.Values {
		statements = append(statements, strings.ReplaceAll(fmt.Sprintf("%s is %s.", cmp.Or(strings.TrimSuffix(declared.Description, "."), "The "+extract.Field), value), "_", " "))
	}
	// A quote that is silent does not bear out false, and the reader cannot be trusted to tell the two apart.
	if statement, plain := strings.CutPrefix(declared.Description, "Whether "); declared.Type == "bool" && plain && s.valueOf(extract) == "true" {
		chosen, statements = 0, []string{statement}
	}
	if chosen < 0 {
		return false
	}
	scores := s.entailment(ctx, extract.Citation.Quote, statements...)
	for i, score := range scores {
		if i == chosen && score.Entails < rules.Sure || i != chosen && score.Entails > 1-rules.Sure {
			return false
		}
	}
	return scores != nil
}

// entailment has the built-in reader score statements against a passage. It is nil where the playbook
// has no reader, or the reader cannot do it. The caller then goes without.
func (s *sitting) entailment(ctx context.Context, passage string, statements ...string) []rules.Score {
	if s.runner.Reader == nil || !s.Book.UsesReader() {
		return nil
	}
	loaded, err := s.runner.Reader(ctx)
	if err != nil || (scorer{ctx, loaded}).Unreadable(passage, statements) != "" {
		return nil
	}
	scores, err := scorer{ctx, loaded}.Scores([]string{passage}, statements)
	if err != nil {
		return nil
	}
	return scores[0]
}
