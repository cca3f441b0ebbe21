package evidence

import (
	"path"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// The most that an id takes of a heading, and of the opening of a paragraph under none.
const (
	headingSlugRunes = 40
	openingSlugRunes = 28
)

var (
	article         = regexp.MustCompile(`^(?:(?i:article|section|clause) +([IVXL]+)\b|([IVXL]{2,}|[IVX])\.(?: |$))`)
	contentsHeading = regexp.MustCompile(`(?i)^(?:(?:table of )?contents|on this page|目\s*[录錄]):?$`)
)

// articleOf returns the Roman number that a heading begins with, if any.
func articleOf(heading string) string {
	if m := article.FindStringSubmatch(heading); m != nil {
		return m[1] + m[2]
	}
	return ""
}

func slugWords(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(words.Fold(text), "'", ""), func(r rune) bool { return !wordCharacter(r) })
}

// slug joins as many of the first words as fit.
func slug(text string, runes int) string {
	parts := slugWords(noteReference.ReplaceAllString(words.Clip(text, 200), ""))
	if len(parts) == 0 {
		return "text"
	}
	if first, _ := utf8.DecodeRuneInString(parts[0]); words.Unspaced(first) {
		runes /= 2
	}
	name := string([]rune(parts[0])[:min(runes, utf8.RuneCountInString(parts[0]))])
	for _, part := range parts[1:] {
		if utf8.RuneCountInString(name+part) >= runes {
			break
		}
		name += "-" + part
	}
	// A name must not pass for a number or a place.
	if wholeNumber.MatchString(name) || placeID.MatchString(":"+name) {
		name += "-text"
	}
	return name
}

func fileStem(fileName string) string {
	base := path.Base(strings.ReplaceAll(fileName, `\`, "/"))
	parts := strings.FieldsFunc(words.Fold(strings.TrimSuffix(base, path.Ext(base))), func(r rune) bool { return !wordCharacter(r) })
	return strings.Join(append(parts, ""), "-")
}

// namer makes sources of an outline's pieces, with ids that an edit in another section leaves alone.
type namer struct {
	*outline
	stem  string
	notes notes
	// taken holds the folded ids in use, and elsewhere those of other files.
	taken, elsewhere map[string]bool
	// repeats counts the uses of each name.
	repeats map[string]int

	clauses, inner []Source
	// starts holds the first line of each clause.
	starts []int
}

func newNamer(fileName string, o *outline, notes notes, earlier []Source) *namer {
	n := &namer{outline: o, stem: fileStem(fileName), notes: notes, taken: map[string]bool{}, elsewhere: map[string]bool{}, repeats: map[string]int{}}
	for _, source := range earlier {
		n.taken[words.Fold(source.ID)], n.elsewhere[words.Fold(source.ID)] = true, true
	}
	for _, p := range o.pieces {
		n.taken[policyKind+p.number] = true
	}
	return n
}

// claim returns a free id for a name: with the file's name if another file has it, and with a count if this one does.
func (n *namer) claim(name string) string {
	if n.elsewhere[words.Fold(policyKind+name)] {
		name = strings.TrimSuffix(n.stem, "-") + "/" + name
	}
	id := policyKind + name
	for n.taken[words.Fold(id)] {
		n.repeats[name]++
		id = policyKind + name + "~" + strconv.Itoa(n.repeats[name]+1)
	}
	n.taken[words.Fold(id)] = true
	return id
}

func sectionName(headings []string) string {
	var parts []string
	for _, heading := range headings {
		if number, _ := splitLabel(heading); number != "" {
			parts = []string{number}
		} else if number = articleOf(heading); number != "" {
			parts = []string{number}
		} else {
			parts = append(parts, slug(heading, headingSlugRunes))
		}
	}
	return strings.Join(parts, "/")
}

// under returns the name of a number within a section or a clause.
func under(name, number string) string {
	if last := name[strings.LastIndexAny(name, ":/")+1:]; wholeNumber.MatchString(last) || strings.Trim(last, "IVXL.0123456789") == "" {
		return name + "." + number
	}
	return name + "/" + number
}

func (n *namer) addAll() {
	pieces := n.withGuessedHeadings()
	for len(pieces) > 0 {
		p, end := pieces[0], 1
		if p.number != "" {
			n.addClause(p)
		} else {
			for end < len(pieces) && pieces[end].number == "" && slices.Equal(pieces[end].headings, p.headings) {
				end++
			}
			n.addSection(pieces[:end])
		}
		pieces = pieces[end:]
	}
}

// withGuessedHeadings moves the lines that only their look shows to be headings, as in plain text, to their paragraphs' headings.
func (n *namer) withGuessedHeadings() []piece {
	pieces := slices.Clone(n.pieces)
	sources, _ := n.byPlace(n.stem, false)
	for i := range sources {
		// A title may follow a dash, but an item is no title.
		sources[i].Text = strings.ReplaceAll("\n"+sources[i].Text, "\n- ", "\n* ")[1:]
	}
	for i, l := range layOut(sources) {
		p := &pieces[i]
		if known := len(n.root) + len(p.headings); p.number == "" && len(l.headings) > known {
			own := strings.TrimSpace(sources[i].Text[l.own:])
			for len(p.lines) > 0 && len(textOfLines(p.lines)) > len(own) {
				p.lines = p.lines[1:]
			}
			p.headings = l.headings[len(n.root):]
		}
	}
	return pieces
}

func (n *namer) add(id string, start line, text string) {
	n.clauses = append(n.clauses, Source{ID: id, Text: n.notes.addTo(strings.TrimSpace(text)), Page: start.page})
	n.starts = append(n.starts, start.n)
}

// holder returns the id of the clause that a line is in.
func (n *namer) holder(line int) string {
	i := max(sort.SearchInts(n.starts, line+1)-1, 0)
	for i > 0 && n.starts[i-1] == n.starts[i] {
		i--
	}
	return n.clauses[i].ID
}

func (n *namer) addClause(p piece) {
	id := policyKind + p.number
	if p.qualified {
		id = n.claim(under(sectionName(p.section()), p.number))
	}
	n.add(id, p.start, p.above()+textOfLines(p.lines))
	if n.repeats[p.number]++; p.qualified && p.start.style == listed && n.repeats[p.number] == 1 {
		alias := n.clauses[len(n.clauses)-1]
		alias.ID, alias.Within, alias.Alias = policyKind+p.number, id, true
		n.inner = append(n.inner, alias)
	}
	n.addItems(id, p.above(), p.lines, 1, func(int) string { return id })
}

// addSection adds the paragraphs under one heading as a clause, or as several if they are long.
func (n *namer) addSection(pieces []piece) {
	p, topics := pieces[0], topicsOf(pieces)
	if len(topics) == 0 {
		name := sectionName(p.headings)
		if name == "" {
			name = slug(p.title, headingSlugRunes)
		}
		n.add(n.claim(name), p.start, n.marked(p))
		return
	}
	if len(p.headings) > 0 {
		n.addPassages(n.claim(sectionName(p.headings)), p, topics)
		return
	}
	for _, topic := range topics {
		n.addPassages(n.claim(slug(textOfLines(topic), openingSlugRunes)), p, [][]line{topic})
		p.title = ""
	}
}

func (n *namer) addPassages(id string, p piece, topics [][]line) {
	above := n.marked(p)
	var all []line
	for _, topic := range topics {
		all = append(append(all, topic...), line{})
	}
	marks := notesIn(textOfLines(all))
	for i, passage := range packTopics(topics) {
		n.add(passageID(id, i+1), passage.start, marks.addTo(n.marked(p)+passage.text))
		p.title = ""
	}
	n.addItems(id, above, all, 0, n.holder)
}

// addPlaces adds the ids that count a text file's paragraphs, each with just the words that it has always had.
func (n *namer) addPlaces(written *outline) {
	sources, pieces := written.byPlace(n.stem, true)
	for i, source := range sources {
		if p := written.pieces[pieces[i]]; p.number == "" {
			if source.Alias = true; !p.start.contents {
				source.Within = n.holder(p.start.n)
			}
			n.inner = append(n.inner, source)
		}
	}
}
