package rules

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Brief is one finding as it is put in one case. It holds nothing of where an answer leads.
type Brief struct {
	Name, Ask string
	Field     gate.Field
	// Answers are a bool's or an enum's values.
	Answers  []string
	Meanings map[string]string
	Says     map[string][]string
	Cues     map[string][]string
	Clauses  []evidence.Source
	// Ranks holds the passages of the exhibits that count, strongest first. None is empty.
	Ranks [][]evidence.Source

	// presumed is the answer that silence comes to, if any.
	presumed string
}

var passageNumber = regexp.MustCompile(`#\d+$`)

// Put returns a finding as it is put in this case.
func (c Case) Put(name string) Brief {
	f, own := c.findings[name], c.own
	fill := func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(slot string) string {
			if i := slices.IndexFunc(own, func(s evidence.Source) bool { return s.ID == "fact:"+strings.Trim(slot, "{}") }); i >= 0 {
				return own[i].Text
			}
			return slot
		})
	}
	b := Brief{
		Name: name, Ask: fill(f.Ask), Field: f.Field, Answers: f.answers, Meanings: f.Meanings,
		Says: map[string][]string{}, Cues: f.cues, Clauses: f.clauses, Ranks: make([][]evidence.Source, max(1, len(f.From))),
	}
	if f.fallback != nil {
		b.presumed = answerOf(f.fallback)
	}
	for answer, statements := range f.says {
		for _, statement := range statements {
			b.Says[answer] = append(b.Says[answer], fill(statement))
		}
	}
	for _, source := range own {
		if rank := f.rank(source.ID); rank >= 0 && strings.TrimSpace(source.Text) != "" {
			b.Ranks[rank] = append(b.Ranks[rank], source)
		}
	}
	b.Ranks = slices.DeleteFunc(b.Ranks, func(rank []evidence.Source) bool { return len(rank) == 0 })
	return b
}

// rank is -1 for a source that does not count. A lone * takes what no entry of From or Except names, but never a fact.
func (f *finding) rank(sourceID string) int {
	id, isExhibit := strings.CutPrefix(ledger.CurrentID(passageNumber.ReplaceAllString(sourceID, "")), "evidence:")
	matches := func(pattern string) bool {
		return strings.HasPrefix(pattern, "fact:") != isExhibit && pattern != "*" && like(pattern, id)
	}
	switch rank := slices.IndexFunc(f.From, func(rank []string) bool { return slices.ContainsFunc(rank, matches) }); {
	case rank >= 0 || !isExhibit || slices.ContainsFunc(f.Except, matches):
		return rank
	case len(f.From) == 0:
		return 0
	}
	return slices.IndexFunc(f.From, func(rank []string) bool { return slices.Contains(rank, "*") })
}

// like matches an id with a pattern in which * stands for any text.
func like(pattern, id string) bool {
	parts, rest := strings.Split(words.NameKey(pattern), "*"), words.NameKey(id)
	rest, ok := strings.CutPrefix(rest, parts[0])
	if len(parts) == 1 || !ok {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// Basis changes with anything that could change a reading, and with nothing else.
func (b Brief) Basis() string {
	encoded, _ := json.Marshal([]any{b.Ask, b.Field, b.Meanings, b.Says, b.Cues, b.Ranks}) // Text and numbers.
	return ledger.Hash(encoded)[:16]
}

// wanted is the evidence to ask for when a finding is unproven.
func (f *finding) wanted() string {
	for _, id := range slices.Concat(f.From...) {
		if !strings.Contains(id, "*") && !strings.HasPrefix(id, "fact:") {
			return "evidence." + id
		}
	}
	return "evidence." + f.name
}
