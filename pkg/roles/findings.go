package roles

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/rules"
)

// readingTokens is room for a few quotes and a letter.
const readingTokens = 600

// readFindings has a chat model answer the findings that the rules ask for. It is never told where an answer leads.
func (s *sitting) readFindings(ctx context.Context) error {
	if err := s.seat(); err != nil {
		return err
	}
	budget := s.sourceBudget(ctx)
	return s.answerAsked(func(brief rules.Brief) (ledger.Found, error) {
		before := s.Ledger.Findings[brief.Name]
		if s.models[0].Small && before.Doubt != "" && !before.Unread {
			// A model that has not shown that it can judge may read what the reader could not, but not overrule it.
			before.Rung = ledger.ByReading
			return before, nil
		}
		found, err := brief.Weigh(ledger.ByReading, func(rank []evidence.Source) (voices []rules.Voice, _ error) {
			for _, part := range inParts(rank, budget) {
				heard, err := s.readPart(ctx, brief, part)
				if err != nil {
					return nil, err
				}
				voices = append(voices, heard...)
			}
			return voices, nil
		})
		if found.Doubt != "" && found.Passages == nil {
			found.Passages = before.Passages
		}
		return found, err
	})
}

// inParts cuts passages into runs that each fit a prompt.
func inParts(passages []evidence.Source, budget int) (parts [][]evidence.Source) {
	used := budget
	for _, passage := range passages {
		size := words.Tokens(passage.ID + passage.Text)
		if used += size; used > budget || parts == nil {
			parts, used = append(parts, nil), size
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], passage)
	}
	return parts
}

// readPart asks twice, with the choices and the exhibits in opposite orders.
func (s *sitting) readPart(ctx context.Context, brief rules.Brief, exhibits []evidence.Source) ([]rules.Voice, error) {
	var testimonies []testimony
	for _, reversed := range []bool{false, true} {
		t, err := s.askFinding(ctx, pose(brief, reversed), inOrder(exhibits, reversed))
		if err != nil {
			return unusable(err)
		}
		testimonies = append(testimonies, t)
	}
	return s.voicesOf(ctx, brief, exhibits, testimonies)
}

// unusable makes a doubt of a model that answers, but never validly.
func unusable(err error) ([]rules.Voice, error) {
	if fault, ok := errors.AsType[*model.Error](err); ok && fault.Kind == model.Unusable {
		return []rules.Voice{{Odds: 1, Trouble: "the model gave no usable answer"}}, nil
	}
	return nil, err
}

// inOrder reverses whole exhibits, and keeps the passages of each as they run.
func inOrder(passages []evidence.Source, reversed bool) (ordered []evidence.Source) {
	if !reversed {
		return passages
	}
	for end, i := len(passages), len(passages)-1; i >= 0; i-- {
		if i == 0 || !strings.Contains(passages[i].ID, "#") {
			ordered, end = append(ordered, passages[i:end]...), i
		}
	}
	return ordered
}

// askFinding lays the prompt out for a prefix cache: instructions, the exhibits, and then the question.
func (s *sitting) askFinding(ctx context.Context, p posed, exhibits []evidence.Source) (t testimony, _ error) {
	var texts [3]strings.Builder
	err := errors.Join(
		prompts.ExecuteTemplate(&texts[0], "read instructions", s.Book.Roles[ledger.Facts].Instructions),
		prompts.ExecuteTemplate(&texts[1], "read exhibits", exhibits), prompts.ExecuteTemplate(&texts[2], "read question", p),
	)
	if err != nil {
		return t, err
	}
	s.readings++
	request := model.Request{
		Step: fmt.Sprintf("%s.%d", s.StepID, s.readings), System: texts[0].String(), Blocks: []string{texts[1].String(), texts[2].String()},
		Schema: object(p.fields(exhibits)...), Odds: p.Choices != nil, MaxTokens: readingTokens,
	}
	if p.Choices == nil {
		request.MaxTokens = valueTokens
	}
	if s.models[0].Small {
		request.Schema = forSmallModel(request.Schema)
	}
	reply, err := put(ctx, s, request, func(reply findingReply, r *reading) { t = s.testify(p, exhibits, reply, r) })
	t.measure(p, reply)
	return t, err
}

// voicesOf averages testimonies on the same exhibits. An answer counts as sure only if its quotes alone give it again.
func (s *sitting) voicesOf(ctx context.Context, brief rules.Brief, exhibits []evidence.Source, testimonies []testimony) (voices []rules.Voice, _ error) {
	odds := map[string]float64{}
	for _, t := range testimonies {
		for answer, p := range t.odds {
			odds[answer] += p / float64(len(testimonies))
		}
	}
	for _, answer := range sortedKeys(odds) {
		voice := rules.Voice{Passage: ledger.Passage{Answer: answer}, Odds: odds[answer]}
		var quotes []ledger.Citation
		if i := slices.IndexFunc(testimonies, func(t testimony) bool { return t.answer == answer && t.quotes != nil }); i >= 0 {
			quotes, voice.Trouble = testimonies[i].quotes, testimonies[i].trouble
			voice.Source, voice.Quote, voice.More = quotes[0].Source, quotes[0].Quote, quotes[1:]
		}
		switch {
		case answer == ledger.Unproven:
			continue
		case answer == conflicting:
			voice.Answer, voice.Trouble = "", "the exhibits disagree"
		case voice.Odds < rules.Sure || voice.Trouble != "":
		case quotes == nil:
			voice.Trouble = fmt.Sprintf("the model answers %s, but has no quote for that", answer)
		default:
			supported, err := s.supports(ctx, brief, exhibits, quotes, answer)
			if err != nil {
				return unusable(err)
			}
			if !supported {
				voice.Trouble = fmt.Sprintf("the model answers %s, but its quote alone does not show that", answer)
			}
		}
		voices = append(voices, voice)
	}
	return voices, nil
}

func (s *sitting) supports(ctx context.Context, brief rules.Brief, exhibits []evidence.Source, quotes []ledger.Citation, answer string) (bool, error) {
	var alone []evidence.Source
	for _, quote := range quotes {
		if i := slices.IndexFunc(alone, func(e evidence.Source) bool { return e.ID == quote.Source }); i >= 0 {
			alone[i].Text += " … " + quote.Quote
		} else {
			alone = append(alone, evidence.Source{ID: quote.Source, Text: quote.Quote})
		}
	}
	whole := func(exhibit evidence.Source) bool {
		return slices.Contains(alone, evidence.Source{ID: exhibit.ID, Text: strings.TrimSpace(exhibit.Text)})
	}
	if s.Task.Step == ledger.StepRead && !slices.ContainsFunc(exhibits, func(e evidence.Source) bool { return !whole(e) }) {
		return true, nil // The quotes are all that the model was shown.
	}
	t, err := s.askFinding(ctx, pose(brief, false), alone)
	return t.answer == answer, err
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
