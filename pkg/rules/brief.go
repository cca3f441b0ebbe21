package rules

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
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

// rank is -1 for a source that does not count. A lone * takes what no entry of from or except names, but never a fact.
func (f *finding) rank(sourceID string) int {
	id, isExhibit := strings.CutPrefix(ledger.CurrentID(words.WholeID(sourceID)), "evidence:")
	matches := func(pattern string) bool {
		if strings.HasPrefix(pattern, "fact:") {
			return !isExhibit && (like(pattern, id) || like(pattern+".*", id) || like(pattern+"[*", id))
		}
		return isExhibit && pattern != "*" && (like(pattern, id) || like(pattern+"/*", id))
	}
	first := func(test func(pattern string) bool) int {
		return slices.IndexFunc(f.from, func(rank []string) bool { return slices.ContainsFunc(rank, test) })
	}
	switch rank := first(matches); {
	case rank >= 0 || !isExhibit || slices.ContainsFunc(f.except, matches):
		return rank
	case len(f.from) == 0:
		return 0
	}
	if rank := first(func(pattern string) bool { return pattern == "*" }); rank >= 0 {
		return rank
	}
	// A slip in an exhibit's id must not pass for silence.
	outer, _, _ := strings.Cut(id, "/")
	return first(func(pattern string) bool { return words.NearMiss(id, pattern) || words.NearMiss(outer, pattern) })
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

// Basis changes with anything that could change a rung's reading, and with nothing else.
func (b Brief) Basis(rung ledger.Rung) string {
	if rung == ledger.ByReader {
		b.Clauses = nil // It is not shown them.
	}
	encoded, _ := json.Marshal([]any{b.Ask, b.Field, b.Meanings, b.Says, b.Cues, b.Ranks, b.Clauses}) // Text and numbers.
	return ledger.Hash(encoded)[:16]
}

// wanted is what to ask for when a finding is unproven: an exhibit that would count, or else a fact.
func (f *finding) wanted() string {
	patterns := slices.Concat(f.from...)
	named := slices.DeleteFunc(slices.Clone(patterns), func(id string) bool { return strings.Contains(id, "*") })
	for _, id := range slices.Concat(named, []string{f.name}, patterns) {
		if id = strings.ReplaceAll(id, "*", ""); id != "" && f.rank("evidence:"+id) >= 0 {
			return "evidence." + id
		}
	}
	if len(named) > 0 {
		return strings.TrimPrefix(named[0], "fact:")
	}
	return "evidence." + f.name
}

// unread names an exhibit that counts for the finding and that nobody has read, if there is one. It might say anything.
func (b Brief) unread() string { return b.first(evidence.Unread, "") }

// pictured names an exhibit that is known only by a model's account, and that counts for as much as the source of an answer.
// What the account leaves out may be in the picture, so its silence settles nothing.
func (b Brief) pictured(source string) string { return b.first(evidence.Seen, source) }

// first looks through the ranks down to that of a source.
func (b Brief) first(origin evidence.Origin, source string) string {
	for _, rank := range b.Ranks {
		if i := slices.IndexFunc(rank, func(s evidence.Source) bool { return s.Origin == origin }); i >= 0 {
			return words.WholeID(rank[i].ID)
		}
		if slices.ContainsFunc(rank, func(s evidence.Source) bool { return words.WholeID(s.ID) == words.WholeID(source) }) {
			break
		}
	}
	return ""
}
