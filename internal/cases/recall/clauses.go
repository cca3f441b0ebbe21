package recall

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
)

var (
	numbering = regexp.MustCompile(`(?m)^[#\s]*(?:\pL+\.?\s+|§\s*)?\d+(?:\.\d+)*[.):]?\s`)
)

// wording is a clause's text without the numbers that move when another is added above it.
func wording(clause evidence.Source) string {
	return strings.Join(strings.Fields(numbering.ReplaceAllString(clause.Text, "")), " ")
}

// CitedAs returns the ids by which verdicts under an earlier policy cite a source or its items. A clause
// added above another may change its id, so the source may be named as either policy has it.
func CitedAs(source string, earlier, active *evidence.Corpus) []string {
	if !strings.HasPrefix(source, "policy:") {
		return []string{source}
	}
	// An item or an alias is followed among its like, since a clause holds its words too.
	if inner := func(c evidence.Source) bool { return c.ID == source && c.Within != "" }; slices.ContainsFunc(slices.Concat(earlier.Citable(), active.Citable()), inner) {
		return citedAsInner(source, earlier, active)
	}
	ids := map[string]bool{}
	for _, id := range follow(source, earlier.Clauses(), active.Clauses()) {
		ids[id] = true
	}
	if found := withInner(ids, earlier); found != nil || !ids[source] {
		return found
	}
	return []string{source}
}

// citedAsInner also gives the clause around each item or alias: a verdict that cites that may rest on these words.
func citedAsInner(source string, earlier, active *evidence.Corpus) []string {
	all := slices.Concat(earlier.Citable(), active.Citable())
	alias := slices.ContainsFunc(all, func(c evidence.Source) bool { return c.ID == source && c.Alias })
	alike := func(policy *evidence.Corpus) []evidence.Source {
		// A policy with no such ids has the same words in its clauses.
		if inner := slices.DeleteFunc(policy.Citable(), func(c evidence.Source) bool { return c.Within == "" || c.Alias != alias }); len(inner) > 0 {
			return inner
		}
		return policy.Clauses()
	}
	ids := follow(source, alike(earlier), alike(active))
	for _, c := range earlier.Citable() {
		if c.Within != "" && slices.Contains(ids, c.ID) {
			ids = append(ids, c.Within)
		}
	}
	for _, c := range active.Citable() {
		if c.ID == source && !alias && !slices.ContainsFunc(earlier.Citable(), func(c evidence.Source) bool { return c.Within != "" && slices.Contains(ids, c.ID) }) {
			ids = append(ids, follow(c.Within, earlier.Clauses(), active.Clauses())...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func follow(source string, earlier, active []evidence.Source) []string {
	named := func(clause evidence.Source) bool {
		return clause.ID == source || words.WholeID(clause.ID) == source
	}
	was, is := places(earlier), places(active)
	var meant []evidence.Source
	for _, clause := range earlier {
		if named(clause) {
			meant = append(meant, clause)
		}
	}
	for i, clause := range active {
		if !named(clause) {
			continue
		}
		for _, place := range forerunners(i, earlier, active, was, is) {
			meant = append(meant, earlier[place])
		}
	}
	// Where the id fits a clause that was corrected and one that was only moved, the correction is what is recalled.
	corrected := slices.DeleteFunc(slices.Clone(meant), func(clause evidence.Source) bool { return is[wording(clause)] != nil })
	if len(corrected) > 0 {
		meant = corrected
	}
	var ids []string
	for _, clause := range meant {
		ids = append(ids, clause.ID)
	}
	if len(ids) == 0 && slices.ContainsFunc(active, named) {
		return []string{source} // A new clause, which only a verdict that cites none may touch.
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func places(clauses []evidence.Source) map[string][]int {
	byWording := map[string][]int{}
	for i, clause := range clauses {
		byWording[wording(clause)] = append(byWording[wording(clause)], i)
	}
	return byWording
}

// forerunners returns the places in the earlier policy of the clause at i in the active one: those with its
// wording or else, among the clauses that have gone, those between its unchanged neighbours and those much like it.
func forerunners(i int, earlier, active []evidence.Source, was, is map[string][]int) []int {
	if same := was[wording(active[i])]; same != nil {
		return same
	}
	neighbour := func(step, none int) int {
		for j := i + step; 0 <= j && j < len(active); j += step {
			if same := was[wording(active[j])]; len(same) == 1 {
				return same[0]
			}
		}
		return none
	}
	above, below := neighbour(-1, -1), neighbour(1, len(earlier))
	var found []int
	for place, clause := range earlier {
		if text := wording(clause); is[text] == nil && (above < place && place < below || evidence.Resembles(text, wording(active[i]))) {
			found = append(found, place)
		}
	}
	return found
}
