package evidence

import (
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// numbering decides, line by line, which numbers start clauses. The others
// belong to wrapped sentences and to lists inside a clause.
type numbering struct {
	lines []line
	// declaresTop is set when top-level clauses are headings or articles, so "1." is always a list item.
	declaresTop bool
	// last began the latest clause, and lastListed the latest one numbered like "3.".
	last, lastListed line
	// item is the latest item of a list inside the current clause.
	item line
	// heading is the line of the latest heading without a number.
	heading int
	// lastUse is the last line to begin with each number, list items aside.
	lastUse map[string]int
	// lastCapital is the last line to begin with each number and then no lower-case word.
	lastCapital map[string]int
}

func newNumbering(lines []line) *numbering {
	s := &numbering{lines: lines, lastUse: map[string]int{}, lastCapital: map[string]int{}}
	for _, l := range lines {
		if l.style != unnumbered && l.style != bare && !startsLower(l.title) {
			s.lastCapital[l.number] = l.n
		}
		if l.style == unnumbered || l.style == listed || startsLower(l.title) {
			continue
		}
		s.declaresTop = s.declaresTop || l.style == declared && !strings.Contains(l.number, ".")
		if l.title != "" || l.style != bare {
			s.lastUse[l.number] = l.n
		}
	}
	return s
}

// startsClause must be called for each line in order.
func (s *numbering) startsClause(i int) bool {
	l := s.lines[i]
	switch {
	case l.style == unnumbered:
		if l.level > 0 {
			s.heading = l.n
		}
		return false
	case l.level > 0:
	case l.style == bare && !s.headsNext(i) && !s.nextTitle(l), s.wrapped(i):
		return false
	case l.style == listed && s.nested(i):
		s.item = l
		return false
	case l.style == listed:
		s.lastListed = l
	}
	s.last, s.item = l, line{}
	return true
}

// nextTitle reports whether a line such as "9 Term" is the next clause. If its number comes again, it is in a table of contents.
func (s *numbering) nextTitle(l line) bool {
	return s.lastUse[l.number] == l.n && s.lastListed.n == 0 && l.follows(s.last.number) && !measure.MatchString(strings.ToLower(l.title))
}

// wrapped reports whether line i only happens to begin with a number.
func (s *numbering) wrapped(i int) bool {
	l := s.lines[i]
	// "Section 6 states the terms" may come just before clause 6, and "3) for a breach" may end clause 2.1.
	if (l.style == declared || l.style == listed && s.last.style == dotted) && !l.bold && startsLower(l.title) && s.lastCapital[l.number] > l.n {
		return true
	}
	expected := l.follows(s.last.number)
	if l.style == listed {
		expected = expected || l.number == "1" || l.follows(s.item.number)
	}
	if i == 0 || l.opens || s.lines[i-1].text == "" || s.lines[i-1].level > 0 || isRow(s.lines[i-1].text) || words.EndsSentence(s.lines[i-1].text) {
		// "Section 5 of the Act applies" is a sentence, but "3.2 the buyer pays" may be a clause.
		return startsLower(l.title) && l.style != listed && (!expected || strings.HasPrefix(l.title, "of "))
	}
	previous := s.lines[i-1]
	if words.LeadsToNumber(previous.text) {
		return true
	}
	if startsLower(l.title) && l.style != listed {
		return !expected || !strings.HasSuffix(previous.text, "; and") && !strings.HasSuffix(previous.text, "; or")
	}
	// A short line with no full stop is a title or a terse clause, not a wrapped one.
	terse := utf8.RuneCountInString(previous.text) < 60 && (previous.n == s.last.n || s.last.n == 0)
	return !expected && (!terse || l.style == listed && l.number != s.last.number)
}

// nested reports whether the listed number on line i is an item inside a clause.
func (s *numbering) nested(i int) bool {
	l := s.lines[i]
	continuesList := s.item.n > 0 && l.mark == s.item.mark && l.indent == s.item.indent &&
		(l.follows(s.item.number) || l.number == s.item.number)
	switch {
	case s.declaresTop:
		return true
	case s.last.n == 0:
		return false
	case l.number == "0":
		// Only a list inside a clause starts from 0 once the clauses have begun.
		return true
	case s.headsNext(i) && l.follows(s.last.number):
		return false
	case s.lastListed.n == 0:
		return l.number == "1" || continuesList || !l.follows(s.last.number)
	case l.indent > s.lastListed.indent+1 || l.mark != s.lastListed.mark:
		return true
	case l.number == "1":
		return continuesList || s.last.number != "0"
	case continuesList && follows(l.number, s.lastListed.number):
		// A list that began again under a new heading is that section's own.
		return s.last.n < s.heading && s.heading < s.item.n || s.comesAgain(i)
	}
	return continuesList
}

// headsNext reports whether the next numbered line is the first sub-clause of line i.
func (s *numbering) headsNext(i int) bool {
	for _, next := range s.lines[i+1:] {
		if next.style != unnumbered {
			return next.number == s.lines[i].number+".1" && !startsLower(s.lines[i].title)
		}
	}
	return false
}

// comesAgain settles whether "3." is the list's third item or clause 3: it is an
// item if the count runs on from it and then returns to 3.
func (s *numbering) comesAgain(i int) bool {
	previous := s.lines[i].number
	for _, next := range s.lines[i+1:] {
		if next.style != listed {
			continue
		}
		if !follows(next.number, previous) {
			return next.number == s.lines[i].number
		}
		previous = next.number
	}
	return false
}
