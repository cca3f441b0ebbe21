package evidence

import (
	"slices"
	"strings"
	"sync"

	"github.com/gavel/gavel/internal/text/words"
)

// Named returns the clauses that a rule's clause names, in the policy's order:
// a numbered clause with its sub-clauses ("4.1", "policy:4.1", "4"), an item ("4.1(a)"),
// a section's id, or all that stands under a heading. "Domestic > Fees" picks one of several
// headings that read alike. Sources that hold only a heading are left out, since
// they prove nothing.
func (c *Corpus) Named(name string) []Source {
	if c == nil {
		return nil
	}
	folded := words.Fold(name)
	id := strings.TrimSpace(strings.TrimPrefix(folded, policyKind))
	// Several headings may read alike, and the id of one may read like them all.
	byHeading := sync.OnceValue(func() []Source { return c.underHeading(folded) })
	if found := NewSet(c, nil).lookUp(name); len(found) == 1 {
		source := found[0].source()
		switch id = strings.TrimPrefix(source.ID, policyKind); {
		case numberOf(source.ID) == "" && !placeID.MatchString(source.ID) && byHeading() != nil:
			return byHeading()
		case found[0].part == c.inner && !c.inner.layouts()[found[0].n].hollow:
			return []Source{source}
		}
	} else if m := clauseID.FindStringSubmatch(strings.TrimSuffix(id, ".")); m != nil {
		id = clauseNumber(m[1])
	}
	if byID := c.where(func(n int) bool { return c.within(n, id) }); byID != nil {
		return byID
	}
	return byHeading()
}

func (c *Corpus) underHeading(folded string) []Source {
	if folded == "" || strings.HasPrefix(folded, policyKind) {
		return nil
	}
	for _, path := range [][]string{{folded}, strings.Split(folded, ">")} {
		if found := c.where(func(n int) bool { return standsUnder(c.headings(n), path) }); found != nil {
			return found
		}
	}
	return nil
}

// Names lists what Named accepts, once each and in the policy's order: headings, sections, clauses, and then items.
func (c *Corpus) Names() []string {
	if c == nil {
		return nil
	}
	var all []string
	seen := map[string]bool{}
	for n, source := range c.sources {
		if c.layouts()[n].hollow {
			continue
		}
		names := c.headings(n)
		if number := numberOf(source.ID); number != "" && !c.inserted(n) {
			names = append(names, sectionsOf(number)...)
		}
		for _, name := range append(names, strings.TrimPrefix(source.ID, policyKind)) {
			if folded := words.Fold(name); !seen[folded] && folded != "" {
				all, seen[folded] = append(all, name), true
			}
		}
	}
	for _, source := range c.Citable() {
		if source.Within != "" && !source.Alias {
			all = append(all, strings.TrimPrefix(source.ID, policyKind))
		}
	}
	return all
}

func (c *Corpus) where(wanted func(n int) bool) []Source {
	var found []Source
	for n, source := range c.sources {
		if !c.layouts()[n].hollow && wanted(n) {
			found = append(found, source)
		}
	}
	return found
}

// within reports whether source n has this id, or is part of the section with this number.
func (c *Corpus) within(n int, id string) bool {
	source := c.sources[n]
	if source.ID == policyKind+id {
		return true
	}
	if !wholeNumber.MatchString(id) {
		return id != "" && isItemOf(strings.ToLower(source.ID), strings.ToLower(policyKind+id))
	}
	if numberOf(source.ID) != "" {
		return strings.HasPrefix(source.ID, policyKind+id+".") && !c.inserted(n)
	}
	return slices.ContainsFunc(c.layouts()[n].headings, func(heading string) bool {
		number, _ := splitLabel(heading)
		return number == id || strings.HasPrefix(number, id+".")
	})
}

// inserted reports whether clause n is one such as 第五条之一, which follows 第五条 and is no part of it.
func (c *Corpus) inserted(n int) bool {
	l := c.layouts()[n]
	label := c.sources[n].Text[l.own:l.body]
	return strings.Contains(label, "条之") || strings.Contains(label, "條之")
}

// sectionsOf returns 3 and 3.2 for 3.2.1.
func sectionsOf(number string) []string {
	var sections []string
	for i, r := range number {
		if r == '.' {
			sections = append(sections, number[:i])
		}
	}
	return sections
}

// headings returns what source n stands under. In plain text a clause does not repeat the titles of its sections.
func (c *Corpus) headings(n int) []string {
	var headings []string
	own := c.layouts()[n].headings
	for _, section := range sectionsOf(numberOf(c.sources[n].ID)) {
		if m, ok := c.names().exact[policyKind+section]; ok && !c.inserted(n) {
			headings = append(headings, c.layouts()[m].headings...)
		}
	}
	return append(slices.DeleteFunc(headings, func(heading string) bool { return slices.Contains(own, heading) }), own...)
}

// standsUnder reports whether the folded path occurs in order among the headings, with or without their numbers.
func standsUnder(headings, path []string) bool {
	for _, heading := range headings {
		_, title := splitLabel(heading)
		wanted := strings.TrimSpace(path[0])
		if wanted == words.Fold(heading) || wanted != "" && wanted == strings.TrimLeft(words.Fold(title), " -–—:") {
			if path = path[1:]; len(path) == 0 {
				return true
			}
		}
	}
	return false
}
