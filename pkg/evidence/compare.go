package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/document"
)

// Change is what became of a clause, or of anything else that two versions of a playbook may differ in.
type Change string

// The kinds of change.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	// Moved is said of what has another id or place, and the same words.
	Moved Change = "moved"
)

// Difference is a clause that is not the same in two policies. Was or Now is empty if that policy lacks it.
type Difference struct {
	Change   Change
	Was, Now Source
}

// Compare lists the clauses that differ, in the order of the later policy and then those removed.
// Wrapping, case, the style of quotation marks and of bullets, and the numbers of clauses and notes are no change of words.
func Compare(earlier, later *Corpus) []Difference {
	was, now := earlier.comparedWith(later), later.comparedWith(earlier)
	partners, claimed := make([]int, len(now)), make([]bool, len(was))
	for i := range partners {
		partners[i] = -1
	}
	// Each pass pairs what the surer ones before it have left.
	for _, key := range []func(worded) string{
		func(c worded) string { return c.ID + "\n" + c.wording },
		func(c worded) string { return c.wording },
		func(c worded) string { return c.ID },
	} {
		places := map[string][]int{}
		for j, clause := range was {
			if !claimed[j] {
				places[key(clause)] = append(places[key(clause)], j)
			}
		}
		for i, clause := range now {
			if free := places[key(clause)]; partners[i] < 0 && len(free) > 0 {
				partners[i], claimed[free[0]], places[key(clause)] = free[0], true, free[1:]
			}
		}
	}
	pairRewordings(was, now, partners, claimed)
	var differences []Difference
	for i, clause := range now {
		switch j := partners[i]; {
		case j < 0:
			differences = append(differences, Difference{Change: Added, Now: clause.Source})
		case was[j].wording != clause.wording:
			differences = append(differences, Difference{Changed, was[j].Source, clause.Source})
		case was[j].ID != clause.ID:
			differences = append(differences, Difference{Moved, was[j].Source, clause.Source})
		}
	}
	for j, clause := range was {
		if !claimed[j] {
			differences = append(differences, Difference{Change: Removed, Was: clause.Source})
		}
	}
	return differences
}

// nearby is how far a clause that was both reworded and renumbered is looked for.
const nearby = 10

// pairRewordings pairs a new clause with a gone one nearby that has most of its words, in preference to one that has only its id.
func pairRewordings(was, now []worded, partners []int, claimed []bool) {
	holders := map[int]int{}
	for i, j := range partners {
		if j >= 0 && !Resembles(was[j].wording, now[i].wording) {
			holders[j] = i
		}
	}
	expected := 0
	for i, clause := range now {
		own := partners[i]
		if _, weak := holders[own]; own >= 0 && !weak {
			expected = own + 1
			continue
		}
		for j := max(0, expected-nearby); j < min(len(was), expected+nearby); j++ {
			if holder, weak := holders[j]; (weak || !claimed[j]) && Resembles(was[j].wording, clause.wording) {
				if weak {
					partners[holder] = -1
				}
				if own >= 0 {
					claimed[own] = false
				}
				delete(holders, j)
				delete(holders, own)
				partners[i], claimed[j], expected = j, true, j+1
				break
			}
		}
	}
}

// Resembles reports whether most of the words of the longer text are in the other.
func Resembles(a, b string) bool {
	if a == b {
		return true
	}
	long, short := words.Split(a), words.Split(b)
	if len(long) < len(short) {
		long, short = short, long
	}
	total := len(long)
	slices.Sort(short)
	return 3*len(slices.DeleteFunc(long, func(word string) bool { _, found := slices.BinarySearch(short, word); return found })) <= total
}

// worded is a clause with its words in a form for comparing.
type worded struct {
	Source
	wording string
}

// comparedWith returns the clauses. If the other policy was stored with its paragraphs named by place, these are so too.
func (c *Corpus) comparedWith(other *Corpus) []worded {
	if c == nil {
		return nil
	}
	byPlace := c.inner != nil && slices.ContainsFunc(c.inner.sources, func(s Source) bool { return s.Alias }) &&
		slices.ContainsFunc(other.Clauses(), func(s Source) bool { return placeID.MatchString(s.ID) })
	var all []worded
	for n, source := range c.sources {
		if !byPlace || numberOf(source.ID) != "" {
			all = append(all, worded{source, c.wordsOf(n)})
		}
	}
	for n := 0; byPlace && n < len(c.inner.sources); n++ {
		if source := c.inner.sources[n]; source.Alias {
			all = append(all, worded{source, c.inner.wordsOf(n)})
		}
	}
	return all
}

var itemBrackets = regexp.MustCompile(`(?m)^[ \t]*\(?([0-9]{1,3}|[a-zA-Z]|[ivxl]+)[.)] `)

func (c *Corpus) wordsOf(n int) string {
	source, l := c.sources[n], c.layouts()[n]
	var text strings.Builder
	for _, heading := range l.headings {
		// A clause's own title is among its words.
		if _, title := splitLabel(heading); strings.Contains(source.Text[:l.own], heading) {
			text.WriteString(title + "\n")
		}
	}
	own := document.ShownFrom(source.Text)(l.own)
	if labelOf(source.ID) != "" {
		_, own = splitLabel(own)
	}
	text.WriteString(itemBrackets.ReplaceAllString(noteReference.ReplaceAllString(own, "^"), "$1 "))
	return words.Fold(document.WithoutMarkup(text.String()))
}
