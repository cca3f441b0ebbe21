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

// CitedAs returns the ids by which verdicts under an earlier policy cite a source. A paragraph
// added above a clause changes its id, so the source may be named as either policy has it.
func CitedAs(source string, earlier, active []evidence.Source) []string {
	if !strings.HasPrefix(source, "policy:") {
		return []string{source}
	}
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
		if text := wording(clause); is[text] == nil && (above < place && place < below || resembles(text, wording(active[i]))) {
			found = append(found, place)
		}
	}
	return found
}

// resembles reports whether most of the words of the longer text are in the other.
func resembles(a, b string) bool {
	long, short := strings.Fields(a), strings.Fields(b)
	if len(long) < len(short) {
		long, short = short, long
	}
	total := len(long)
	return 3*len(slices.DeleteFunc(long, func(word string) bool { return slices.Contains(short, word) })) <= total
}
