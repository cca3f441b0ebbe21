package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// headingRunes is the longest heading that is repeated above each clause under it.
const headingRunes = 120

// piece is a numbered clause, or a paragraph outside any.
type piece struct {
	// start is its first line, or its heading's if it has none.
	start line
	// number is "" for a paragraph. A clause is qualified when its number alone does not tell it from another.
	number    string
	qualified bool
	// title is the document's, on the first piece: alone, it could be cited and say nothing.
	title    string
	headings []string
	lines    []line
}

// outline gathers lines into pieces.
type outline struct {
	pieces []piece
	// root is the title of a policy without numbers, where a rule may name it like any heading.
	root []string

	headings []heading
	title    string
	// open is being gathered, and level is that of its first line.
	open  *piece
	level int
}

type heading struct {
	line
	// kept is set once some piece holds the text.
	kept bool
}

func newOutline(lines []line) *outline {
	numbers, title, o := newNumbering(lines), titleLine(lines), &outline{}
	starts := make([]bool, len(lines))
	for i := range lines {
		starts[i] = numbers.startsClause(i)
	}
	for i, l := range lines {
		switch {
		case starts[i]:
			o.startClause(l)
		case i == title:
			o.title = l.text
			if !slices.Contains(starts, true) {
				o.root = []string{l.text}
			}
		case l.level > 0 && utf8.RuneCountInString(l.text) <= headingRunes:
			o.addHeading(l, lines[i+1:])
		default:
			o.addText(l)
		}
	}
	if o.leave(1); o.title != "" {
		o.begin(lines[title])
		o.finish()
	}
	return o
}

// titleLine finds the heading that names the whole document, which is not worth repeating on every clause.
func titleLine(lines []line) int {
	title := -1
	for i, l := range lines {
		switch {
		case title < 0 && l.level == 1:
			title = i
		case title < 0 && l.text != "", l.level == 1:
			return -1
		}
	}
	return title
}

func (o *outline) startClause(l line) {
	if o.finish(); l.level > 0 {
		o.leave(l.level)
	}
	o.addText(l)
	o.open.number, o.level = l.number, l.level
	if l.level > 0 && utf8.RuneCountInString(l.text) <= headingRunes {
		o.headings = append(o.headings, heading{line: l, kept: true})
	}
}

func (o *outline) addHeading(l line, rest []line) {
	if o.open != nil && o.level > 0 && l.level > o.level && !opensWithNumber(rest) {
		o.addText(l)
		return
	}
	if o.leave(l.level); l.text != "" {
		o.headings = append(o.headings, heading{line: l})
	}
}

func opensWithNumber(lines []line) bool {
	for _, l := range lines {
		if l.text != "" {
			return l.style == dotted || l.style == declared
		}
	}
	return false
}

func (o *outline) addText(l line) {
	if l.text == "" && (o.open == nil || o.open.number == "") {
		o.finish()
		return
	}
	if o.open == nil {
		o.begin(l)
		l.text = strings.TrimSpace(l.text)
	}
	o.open.lines = append(o.open.lines, l)
}

func (o *outline) begin(start line) {
	o.open, o.title = &piece{start: start, title: o.title}, ""
	for i := range o.headings {
		o.open.headings = append(o.open.headings, o.headings[i].text)
		o.headings[i].kept = true
	}
}

// leave closes the headings at this level and below. One with nothing under it becomes a paragraph.
func (o *outline) leave(level int) {
	o.finish()
	for n := len(o.headings); n > 0 && o.headings[n-1].level >= level; n-- {
		if !o.headings[n-1].kept {
			o.begin(o.headings[n-1].line)
			o.finish()
		}
		o.headings = o.headings[:n-1]
	}
}

func (o *outline) finish() {
	if o.open != nil {
		o.pieces = append(o.pieces, *o.open)
	}
	o.open, o.level = nil, 0
}

// section returns the headings above a piece that have no number.
func (p piece) section() []string {
	return slices.DeleteFunc(slices.Clone(p.headings), func(heading string) bool {
		number, _ := splitLabel(heading)
		return number != ""
	})
}

func (p piece) sectionKey() string { return strings.Join(p.section(), "\n") }

// qualifyNumbers marks the clauses of each section that counts from the start again, such as an annex.
func (o *outline) qualifyNumbers(fileName string, typed bool) error {
	first, inSection, again := map[string]piece{}, map[[2]string]piece{}, map[string]bool{}
	sections, listsOnly, restarts := map[string]bool{}, true, false
	for _, p := range o.pieces {
		key := p.sectionKey()
		if p.number == "" {
			restarts = restarts || len(sections) > 0 && !sections[key] && slices.ContainsFunc(p.lines, func(l line) bool { return l.style == listed && l.number == "1" })
			continue
		}
		if before, used := inSection[[2]string{key, p.number}]; used {
			return errRepeated(fileName, before, p, typed)
		}
		if _, used := first[p.number]; used {
			again[key] = true
		} else {
			first[p.number] = p
		}
		inSection[[2]string{key, p.number}], sections[key], listsOnly = p, true, listsOnly && p.start.style == listed
	}
	for i, p := range o.pieces {
		key := p.sectionKey()
		// The first of several lists is no more the policy's own than the others are.
		o.pieces[i].qualified = p.number != "" && key != "" &&
			(again[key] || len(again) > 0 && articleOf(p.section()[0]) != "" || restarts && listsOnly && len(sections) == 1)
		if key == "" && again[key] && p.number != "" && first[p.number].start.n != p.start.n {
			return errRepeated(fileName, first[p.number], p, typed)
		}
	}
	return nil
}

func errRepeated(fileName string, first, second piece, typed bool) error {
	const remedy = "give each clause its own number, or put a heading between them"
	switch {
	case typed:
		return fmt.Errorf("%s:%d: clause %s is already on line %d: %s", fileName, second.start.n, second.number, first.start.n, remedy)
	case second.start.page > 0:
		fileName += fmt.Sprintf(", page %d", second.start.page)
	}
	return fmt.Errorf("%s: %q has the number of %q: %s", fileName, Shorten(second.start.text, 50), Shorten(first.start.text, 50), remedy)
}

func textOfLines(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	return strings.TrimSpace(text.String())
}

// above returns what a clause's text begins with.
func (p piece) above() string {
	if text := strings.TrimSpace(strings.Join(append([]string{p.title}, p.headings...), "\n")); text != "" {
		return text + "\n"
	}
	return ""
}

// marked returns what a paragraph's text begins with. It has no number to show where its headings end, so they are marked with #.
func (o *outline) marked(p piece) string {
	var text strings.Builder
	if o.root == nil && p.title != "" {
		text.WriteString(p.title + "\n")
	}
	for depth, heading := range slices.Concat(o.root, p.headings) {
		text.WriteString(strings.Repeat("#", depth+1) + " " + strings.TrimSpace(heading) + "\n")
	}
	return text.String()
}

// byPlace gives a source for each piece, and for each passage of a long paragraph. A
// paragraph's id is its place in the file. Playbooks name such ids, so the count must never change.
func (o *outline) byPlace(stem string, cut bool) (sources []Source, pieces []int) {
	count := 0
	for i, p := range o.pieces {
		text := strings.TrimSpace(p.above() + textOfLines(p.lines))
		if p.number != "" {
			sources, pieces = append(sources, Source{ID: policyKind + p.number, Text: text}), append(pieces, i)
			continue
		}
		passages, skip := []string{text}, len(strings.TrimSpace(p.above()))
		if cut {
			passages = cutBetweenRows(text, passageTokens)
		}
		for _, passage := range passages {
			own := passage[min(skip, len(passage)):]
			skip -= len(passage) - len(own)
			count++
			id := fmt.Sprintf("%s%sp%d", policyKind, stem, count)
			sources, pieces = append(sources, Source{ID: id, Text: strings.TrimSpace(o.marked(p) + strings.TrimSpace(own))}), append(pieces, i)
		}
	}
	return sources, pieces
}
