package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

// names finds a corpus's sources by id, and by the folded part of the id after its kind.
type names struct {
	exact map[string]int
	loose map[string][]int
}

func newNames(sources []Source) names {
	all := names{exact: make(map[string]int, len(sources)), loose: make(map[string][]int, len(sources))}
	for n, source := range sources {
		all.exact[source.ID] = n
		name := words.Fold(source.ID[strings.Index(source.ID, ":")+1:])
		all.loose[name] = append(all.loose[name], n)
	}
	return all
}

// Find returns the source with this id. It accepts harmless spellings, such as
// [policy:3.2], Policy: 3.2, or 3.2 alone where just one source fits. An exhibit
// that was cut into passages comes back whole under its own id.
func (s *Set) Find(id string) (Source, bool) {
	found := s.lookUp(id)
	if len(found) != 1 {
		return Source{}, false
	}
	return found[0].whole(), true
}

var (
	kindAndName = regexp.MustCompile(`^(policy|fact|evidence|tool|plan|issue|check|turn|part)s? ?[:. ] ?(.+)$`)
	// itemID reads "clause 3.2 (a)" and "Article IV".
	itemID   = regexp.MustCompile(`^(?:policy: ?)?(?:(?:clause|section|article|§) ?)?((?:[0-9]+|[ivxl]+)(?:\.[0-9]+)*(?: ?\([a-z0-9]+\))*)$`)
	clauseID = regexp.MustCompile(`^(?:(?:clause|section|article|§|条款) ?:? ?)?第?(` + anyNumber + `)[条條]?$`)
)

// lookUp returns the sources that id may mean, by the most literal reading that fits any.
func (s *Set) lookUp(id string) []place {
	if p, ok := s.exactly(id); ok {
		return []place{p}
	}
	bare := strings.Trim(id, " \t\r\n[]")
	if p, ok := s.exactly(bare); ok {
		return []place{p}
	}
	folded := words.Fold(id)
	trimmed := strings.Trim(folded, " []()<>{}【】'`*.,;。")
	for _, spelling := range []string{folded, words.Fold(bare), trimmed, strings.TrimSuffix(trimmed, "#1")} {
		kind, name := "", spelling
		if m := kindAndName.FindStringSubmatch(spelling); m != nil {
			kind, name = m[1]+":", m[2]
			if found := s.named(kind, name); found != nil {
				return found
			}
		}
		if found := s.named("", spelling); found != nil {
			return found
		}
		if m := clauseID.FindStringSubmatch(name); m != nil && (kind == "" || kind == policyKind) {
			if found := s.named(policyKind, clauseNumber(m[1])); found != nil {
				return found
			}
		}
	}
	if m := itemID.FindStringSubmatch(strings.Trim(folded, " []<>'`*.,;")); m != nil {
		return s.named(policyKind, strings.ReplaceAll(m[1], " ", ""))
	}
	return nil
}

// Holds reports whether the source with id inner is the one with id outer, one of its items, or the same clause by its section.
func (s *Set) Holds(outer, inner string) bool {
	p, found := s.exactly(inner)
	if alias, ok := s.exactly(outer); ok && alias.source().Alias && alias.source().Within == inner && numberOf(outer) != "" {
		return true
	}
	return outer == inner || found && p.source().Within != "" && (p.source().Within == outer || isItemOf(inner, outer))
}

func isItemOf(id, outer string) bool {
	rest, ok := strings.CutPrefix(id, outer)
	return ok && rest != "" && strings.ContainsRune("(./#", rune(rest[0]))
}

func (s *Set) exactly(id string) (place, bool) {
	for _, part := range slices.Backward(s.parts) {
		if n, ok := part.names().exact[id]; ok {
			return place{part, n}, true
		}
	}
	if inner := s.parts[0].inner; inner != nil {
		if n, ok := inner.names().exact[id]; ok {
			return place{inner, n}, true
		}
	}
	return place{}, false
}

// named returns the sources of a kind, or of any kind for "", that have this folded name.
func (s *Set) named(kind, name string) []place {
	var found []place
	for _, part := range append(slices.Clip(s.parts), s.parts[0].inner) {
		if part == nil {
			continue
		}
		for _, n := range part.names().loose[name] {
			id := part.sources[n].ID
			if current, _ := s.exactly(id); strings.HasPrefix(id, kind) && current == (place{part, n}) {
				found = append(found, current)
			}
		}
	}
	return found
}
