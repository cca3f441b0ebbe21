package roles

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/rules"
)

const (
	// conflicting is the answer that the exhibits disagree.
	conflicting = "conflicting"
	// valueText bounds a quote or a value, which for a list may be long.
	valueText   = 2400
	mostQuotes  = 3
	valueTokens = 2000
)

// posed is a finding as one prompt puts it. A letter stands for each choice, so that one token carries the answer.
type posed struct {
	rules.Brief
	Choices []lettered
	// Shape describes the value, where there are no choices.
	Shape string
	// Strength lists the exhibits by rank, where they are not equals.
	Strength []string
}

type lettered struct{ Letter, Text, answer string }

func pose(brief rules.Brief, reversed bool) posed {
	p := posed{Brief: brief}
	for _, rank := range brief.Ranks {
		if len(brief.Ranks) > 1 {
			p.Strength = append(p.Strength, strings.Join(idsOf(rank), " and "))
		}
	}
	if brief.Answers == nil {
		p.Shape = shapeOfValue(brief.Field)
		return p
	}
	for _, answer := range brief.Answers {
		text := cmp.Or(brief.Meanings[answer], strings.ReplaceAll(answer, "_", " "))
		if brief.Field.Type == "bool" {
			text = map[string]string{"true": "Yes", "false": "No"}[answer]
		}
		p.Choices = append(p.Choices, lettered{Text: text, answer: answer})
	}
	p.Choices = append(p.Choices, lettered{Text: "The exhibits do not say", answer: ledger.Unproven}, lettered{Text: "The exhibits disagree", answer: conflicting})
	if reversed {
		slices.Reverse(p.Choices)
	}
	for i := range p.Choices {
		p.Choices[i].Letter = string(rune('A' + i))
	}
	return p
}

func shapeOfValue(f gate.Field) string {
	switch f.Type {
	case "list":
		return "a JSON list, each item " + shapeOfValue(*cmp.Or(f.Of, &gate.Field{Type: "string"}))
	case "object":
		var members []string
		for _, name := range sortedKeys(f.Fields) {
			members = append(members, fmt.Sprintf("%s (%s)", name, shapeOfValue(f.Fields[name])))
		}
		return "a JSON object with " + strings.Join(members, ", ")
	case "enum":
		return "one of " + strings.Join(f.Values, ", ")
	}
	kind := map[string]string{"bool": "true or false", "string": "text", "number": "a number", "money": "an amount", "date": "a date"}[f.Type]
	return strings.TrimSuffix(kind+": "+f.Description, ": ")
}

func (p posed) letters() (letters []string) {
	for _, choice := range p.Choices {
		letters = append(letters, choice.Letter)
	}
	return letters
}

// fields are alike for every finding but for their per-case enums, so that a provider can cache them with the prompt.
func (p posed) fields(exhibits []evidence.Source) []field {
	answer := idOf("the answer", p.letters())
	if p.Choices == nil {
		answer = text("the answer", valueText)
	}
	citation := object(field{"source", idOf("an exhibit's id", idsOf(exhibits))}, field{"quote", text("exact words copied from it", valueText)})
	return []field{{"citations", list(citation, mostQuotes)}, {"answer", answer}}
}

type findingReply struct {
	Citations []citationReply `json:"citations"`
	Answer    string          `json:"answer"`
}

// testimony is what one reply says of a finding.
type testimony struct {
	answer string
	// quotes are verified and not empty. An answer that needs some and has none is unfounded.
	quotes []ledger.Citation
	// odds are by answer: the model's own where the server gives them, and otherwise all on the one that it chose.
	odds map[string]float64
	// trouble says why an answer that has its quotes still cannot be taken.
	trouble string
}

func (t testimony) speaks() bool { return t.answer != ledger.Unproven && t.answer != conflicting }

// testify checks a reply against the exhibits that it was shown.
func (s *sitting) testify(p posed, exhibits []evidence.Source, reply findingReply, r *reading) (t testimony) {
	shown := evidence.NewSet(nil, exhibits)
	for _, cited := range reply.Citations {
		quote := strings.TrimSpace(cited.Quote)
		if source, found := shown.Find(cited.Source); found && quote == "" && s.models[0].Small {
			// A small model cannot copy, so the passage that it points at is its quote.
			quote = exhibits[slices.IndexFunc(exhibits, func(e evidence.Source) bool { return e.ID == source.ID })].Text
		}
		switch citation := shown.Resolve(cited.Source, evidence.Shorten(quote, valueText)); {
		case quote == "" || slices.Contains(t.quotes, citation):
		case citation.Verified || citation.Seen:
			t.quotes = append(t.quotes, citation)
		case !slices.ContainsFunc(p.Clauses, func(clause evidence.Source) bool { return clause.ID == citation.Source }):
			r.slip("the citation of %s is false: %s", citation.Source, strings.TrimSuffix(citation.Problem, ", or leave the quote empty"))
		}
	}
	if t.answer = s.answerIn(p, reply.Answer, r); !t.speaks() {
		return t
	}
	if len(t.quotes) == 0 {
		r.slip("quote the exact words of an exhibit that give this answer")
	} else if stray := strayFigure(p.Field, written(p.Field, reply.Answer), t.quotes); stray != "" {
		r.slip("%s is not in the quote: copy each number, amount and date as the quote writes it", clean(stray, shortText))
		t.quotes = nil
	}
	for _, exhibit := range exhibits {
		cited := slices.ContainsFunc(t.quotes, func(c ledger.Citation) bool {
			return c.Source == exhibit.ID || strings.HasPrefix(exhibit.ID, c.Source+"#")
		})
		if !cited || !holdsMoney(p.Field) {
			continue
		}
		if foreign := gate.ForeignCurrency(exhibit.Text, reply.Answer, s.Ledger.Gate.Currency); foreign != "" {
			t.trouble = fmt.Sprintf("%s has amounts in %s, and the case is in %s", exhibit.ID, foreign, s.Ledger.Gate.Currency)
		}
	}
	return t
}

func holdsMoney(f gate.Field) bool {
	return f.Type == "money" || f.Of != nil && holdsMoney(*f.Of) || slices.ContainsFunc(sortedKeys(f.Fields), func(name string) bool { return holdsMoney(f.Fields[name]) })
}

func (s *sitting) answerIn(p posed, given string, r *reading) string {
	folded := strings.Trim(words.Fold(given), " .():")
	for _, matches := range []func(lettered) bool{
		func(c lettered) bool {
			return folded == words.Fold(c.Letter) || strings.HasPrefix(folded, words.Fold(c.Letter)+". ")
		},
		func(c lettered) bool { return folded == words.Fold(c.Text) || folded == words.Fold(c.answer) },
	} {
		if i := slices.IndexFunc(p.Choices, matches); i >= 0 {
			return p.Choices[i].answer
		}
	}
	if p.Choices != nil {
		r.fault("answer must be one of the letters %s", strings.Join(p.letters(), ", "))
		return conflicting
	}
	if folded == conflicting {
		return conflicting
	}
	answer, err := s.Book.Program().Answer(p.Name, written(p.Field, given))
	if err != nil {
		r.fault("%v", err)
	}
	return answer
}

// written decodes a list or an object, and leaves any other value as the model wrote it.
func written(f gate.Field, answer string) any {
	var value any
	if f.Type != "list" && f.Type != "object" || !json.Valid([]byte(answer)) || exactjson.Decode(answer, &value) != nil {
		return answer
	}
	return value
}

// strayFigure returns a number, an amount or a date of a value that stands in none of the quotes.
func strayFigure(f gate.Field, value any, quotes []ledger.Citation) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []any:
		for _, item := range v {
			if stray := strayFigure(*cmp.Or(f.Of, &gate.Field{}), item, quotes); stray != "" {
				return stray
			}
		}
		return ""
	case map[string]any:
		for _, name := range sortedKeys(v) {
			if stray := strayFigure(f.Fields[name], v[name], quotes); stray != "" {
				return stray
			}
		}
		return ""
	}
	if f.Type == "list" {
		return strayFigure(f, []any{value}, quotes)
	}
	figure := fmt.Sprint(value)
	_, isNumber := value.(json.Number)
	if !isNumber && f.Type != "number" && f.Type != "money" && f.Type != "date" || slices.ContainsFunc(quotes, func(c ledger.Citation) bool {
		return evidence.NewSet(nil, []evidence.Source{{ID: "fact:quote", Text: c.Quote}}).Resolve("fact:quote", figure).Verified
	}) {
		return ""
	}
	return figure
}

// measure takes the model's confidence from its token probabilities, and never from what it says of itself.
func (t *testimony) measure(p posed, reply model.Reply) {
	t.odds = map[string]float64{t.answer: 1}
	odds, given := reply.Odds("answer", 0, p.letters())
	total := 0.0
	for _, letter := range p.letters() {
		total += odds[letter]
	}
	if given && total > 0 {
		for _, choice := range p.Choices {
			t.odds[choice.answer] = odds[choice.Letter] / total
		}
	}
}
