package document

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// outliner finds the blocks of a PDF, which holds only words and their places.
type outliner struct {
	flow
	*speller
	// body is the size of most of the text.
	body float64
	// pitches gives, for each size, the usual distance between the lines of a paragraph.
	pitches map[float64]float64
	// items holds how far each open list is indented.
	items []float64
	// counts holds the latest item of each numbered list since the last heading.
	counts []counted
	// headings gives the rank of each block that is one.
	headings map[int]float64
}

// counted is an item such as "3.", with the lists that it is in.
type counted struct {
	number int
	mark   string
	indent float64
	within []float64
}

var countedMark = regexp.MustCompile(`^([0-9]{1,3})([.)])$`)

// resume puts an item in the list whose count it goes on with, however the text between them is indented.
func (o *outliner) resume(mark string, indent float64) {
	m := countedMark.FindStringSubmatch(mark)
	if m == nil {
		return
	}
	number, _ := strconv.Atoi(m[1]) // It has only digits.
	nearest := -1
	for i, c := range o.counts {
		if c.number+1 == number && c.mark == m[2] && (nearest < 0 || math.Abs(c.indent-indent) < math.Abs(o.counts[nearest].indent-indent)) {
			nearest = i
		}
	}
	// An item that stands well to the left of a list is not in it.
	if nearest >= 0 && indent > o.counts[nearest].indent-o.body {
		o.items, o.counts = o.counts[nearest].within, o.counts[:nearest]
	}
	const mostOpen = 20
	o.counts = append(o.counts[max(0, len(o.counts)-mostOpen):], counted{number, m[2], indent, slices.Clone(o.items)})
}

func outlineOf(sheets []*sheet) ([]Block, []Picture) {
	sizes := map[float64]int{}
	for _, s := range sheets {
		for _, l := range s.lines {
			sizes[l.size] += int(l.width())
		}
	}
	o := &outliner{body: commonest(sizes), headings: map[int]float64{}}
	markMargins(sheets, o.body)
	pictures := picturesOf(sheets)
	var lines, margins []*line
	var notes [][]*line
	noted := 0
	for _, s := range sheets {
		notes = append(notes, s.takeNotes(o.body, &noted)...)
		for _, l := range s.lines {
			if l.kind == Margin {
				margins = append(margins, l)
			} else {
				lines = append(lines, l)
			}
		}
	}
	o.speller = newSpeller(lines)
	o.addBody(lines)
	o.rankHeadings()
	for _, note := range notes {
		o.add(Block{Kind: Note, Text: strings.ReplaceAll(o.join(note), "\n", " "), Page: note[0].page})
	}
	for _, l := range margins {
		o.add(Block{Kind: Margin, Text: l.text(), Page: l.page})
	}
	markPrintedNotes(o.blocks)
	markContents(o.blocks)
	return withoutStruck(o.blocks), pictures
}

func (o *outliner) addBody(lines []*line) {
	tables := findTables(lines)
	prose := slices.Clone(lines)
	for first, rows := range tables {
		clear(prose[first : rows[len(rows)-1].to+1])
	}
	prose = slices.DeleteFunc(prose, func(l *line) bool { return l == nil })
	setColumns(prose)
	markWrapped(prose)
	o.pitches = usualPitches(prose)
	for i := 0; i < len(lines); {
		if rows := tables[i]; rows != nil {
			o.addTable(o.grid(rows))
			i = rows[len(rows)-1].to + 1
			continue
		}
		end := i + 1
		for end < len(lines) && tables[end] == nil && o.goesOn(lines[end-1], lines[end]) {
			end++
		}
		o.addParagraph(lines[i:end])
		i = end
	}
}

// setColumns tells each line where its column ends, and how far it is from where the column begins.
func setColumns(lines []*line) {
	var columns [][]*line
	leftmost := math.Inf(1)
	for i, l := range lines {
		if leftmost = min(leftmost, l.left); i == 0 || !l.below(lines[i-1]) {
			columns = append(columns, nil)
		}
		columns[len(columns)-1] = append(columns[len(columns)-1], l)
	}
	// A page may have short lines only, so a column is as wide as the widest that has begun in its place.
	edges := map[bool]float64{false: math.Inf(-1), true: math.Inf(-1)}
	for n, column := range columns {
		bounds := boundsOf(column)
		second := n > 0 && columns[n-1][0].page == column[0].page && bounds.left > columns[n-1][len(columns[n-1])-1].right
		next := box{left: math.Inf(1), top: math.Inf(-1)}
		if n+1 < len(columns) && columns[n+1][0].page == column[0].page && columns[n+1][0].left > column[len(column)-1].right {
			next = boundsOf(columns[n+1])
		}
		// A title may span the columns below it.
		edge := math.Inf(-1)
		for _, l := range column {
			if l.right < next.left {
				edge = max(edge, l.right)
			}
		}
		if edges[second] < next.left {
			edge = max(edge, edges[second])
		}
		edges[second] = edge
		for _, l := range column {
			if l.edge, l.indent = max(edge, l.right), l.left-leftmost; second {
				l.indent = l.left - bounds.left
			}
		}
	}
}

func anyPictured(lines []*line) bool {
	return slices.ContainsFunc(lines, func(l *line) bool { return l.pictured })
}

func boundsOf(lines []*line) box {
	b := lines[0].box
	for _, l := range lines {
		b = b.with(l.box)
	}
	return b
}

func (l *line) below(above *line) bool { return l.page == above.page && l.top < above.top }

// full reports whether the next line's first word would not have fitted at the end of this one.
func (l *line) full(next *line) bool {
	first := next.words[0]
	width := first.width()
	for i := 1; i < len(next.words) && !next.words[i].spaced; i++ {
		width = next.words[i].right - first.left
	}
	if r, _ := utf8.DecodeRuneInString(first.text); unspaced(r) {
		width = 2 * next.size
	}
	return l.right+width+0.5*l.size > l.edge
}

func usualPitches(lines []*line) map[float64]float64 {
	counts := map[float64]map[float64]int{}
	for i := 1; i < len(lines); i++ {
		if above, l := lines[i-1], lines[i]; l.below(above) && l.size == above.size && above.full(l) && !words.EndsSentence(above.words[len(above.words)-1].text) {
			if counts[l.size] == nil {
				counts[l.size] = map[float64]int{}
			}
			counts[l.size][math.Round(above.bottom-l.bottom)]++
		}
	}
	pitches := map[float64]float64{}
	for size, count := range counts {
		pitches[size] = min(commonest(count), 2.5*size)
	}
	return pitches
}

var clauseLabel = regexp.MustCompile(`^(?:第 ?[0-9零〇一二三四五六七八九十百千]+ ?[条條章节]|[(（][0-9一二三四五六七八九十]+[)）]|[0-9一二三四五六七八九十]+、|(?:Article|ARTICLE|Section|SECTION|Clause|§) ?[0-9IVXL][0-9IVXL.]*$)`)

// opensItem reports whether text is a number or a bullet, such as may begin an item or a clause.
func opensItem(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return leadingMark.MatchString(text) || clauseLabel.MatchString(text) || unicode.Is(unicode.Co, first) && len(text) <= 4
}

func (l *line) opening() string {
	first, _, _ := strings.Cut(textOfWords(l.words[:min(len(l.words), 6)], l.size), " ")
	return strings.Trim(first, strike+unstrike)
}

// marked reports whether a line begins with a number or a bullet, and goes on.
func (l *line) marked() bool {
	mark := l.opening()
	return !l.wrapped && (opensItem(mark) && (len(l.words) > 1 || !leadingMark.MatchString(mark)) || len(l.words) > 1 && clauseLabel.MatchString(mark+" "+l.words[1].text))
}

// secondMarks gives the mark that follows the first of a list.
var secondMarks = map[string]string{"(1)": "(2)", "(a)": "(b)", "(i)": "(ii)", "(A)": "(B)", "1)": "2)", "a)": "b)", "i)": "ii)"}

// markWrapped finds the lines that only happen to begin with the first mark of a list within a sentence: the second is in mid-line.
func markWrapped(lines []*line) {
	const reach = 40
	for i := 1; i < len(lines); i++ {
		second := secondMarks[lines[i].words[0].text]
		if second == "" || !lines[i-1].full(lines[i]) {
			continue
		}
		near := lines[i:min(i+reach, len(lines))]
		lines[i].wrapped = !slices.ContainsFunc(near, func(l *line) bool { return l.words[0].text == second }) &&
			slices.ContainsFunc(near[:min(len(near), reach/4)], func(l *line) bool {
				return slices.ContainsFunc(l.words, func(w word) bool { return w.text == second })
			})
	}
}

// goesOn reports whether a line is the next of the same paragraph.
func (o *outliner) goesOn(above, l *line) bool {
	ending := textOfWords(above.words[max(0, len(above.words)-6):], above.size)
	first, _ := utf8.DecodeRuneInString(l.words[0].text)
	marked := l.marked()
	switch {
	case math.Abs(above.size-l.size) > 0.3, pageReference.MatchString(ending):
		return false
	case l.below(above) && above.bottom-l.bottom > max(o.pitches[l.size], 1.2*l.size)+0.2*l.size && (o.pitches[l.size] > 0 || above.bottom-l.bottom > 1.6*l.size):
		return false
	case marked && (words.EndsSentence(ending) || !hasWords(l.opening()) && first != '–' && first != '-' || l.indent < above.indent-l.size/2):
		return false
	case !above.full(l):
		// A quotation is narrower than its column, and a centred title stops short of it.
		return !marked && (unicode.IsLower(first) && !words.EndsSentence(ending) && above.width() > 15*above.size || l.size > 1.08*o.body && l.below(above) && above.width() > l.width())
	case words.EndsSentence(ending):
		// The first line of a paragraph may be indented, where an item's is not.
		return l.indent < above.indent+l.size/2 || opensItem(above.opening())
	}
	return l.below(above) || above.bold == l.bold || unicode.IsLower(first)
}

func (o *outliner) addParagraph(lines []*line) {
	first := lines[0]
	b := Block{Text: o.join(lines), Page: first.page, Bold: first.opensBold, Pictured: anyPictured(lines)}
	if rank := o.rank(lines, b.Text); rank > 0 {
		b.Kind, b.Text, o.items, o.counts = Heading, strings.ReplaceAll(b.Text, "\n", " "), nil, nil
		o.headings[len(o.blocks)] = rank
		o.add(b)
		return
	}
	mark := first.opening()
	item := opensItem(mark) && (len(first.words) > 1 || len(lines) > 1)
	indent, slack := first.indent, 0.9*first.size
	if !item {
		indent = min(indent, lines[len(lines)-1].indent)
	}
	for len(o.items) > 0 && o.items[len(o.items)-1] > indent-slack {
		o.items = o.items[:len(o.items)-1]
	}
	if item {
		o.resume(mark, indent)
	}
	if len(o.items) > 0 || item {
		b.Level = len(o.items) + 1
	}
	if item {
		if b.Kind = Item; !hasWords(mark) {
			b.Text = strings.Replace(b.Text, mark, "-", 1)
		}
		// What follows "3.2" at the margin is no list inside it.
		if !strings.Contains(strings.TrimRight(mark, "."), ".") && !strings.HasPrefix(mark, "第") {
			o.items = append(o.items, indent)
		} else {
			b.Kind = Paragraph
		}
	}
	o.add(b)
}

// rank is higher for a greater heading, and 0 for what is none. Up to the size of the text, bold is above small bold, then italic, then colour.
func (o *outliner) rank(lines []*line, text string) float64 {
	switch first := lines[0]; {
	case readsAsProse(text) || !hasWords(text):
	case first.size > 1.08*o.body:
		return first.size
	case len(lines) > 2 || first.marked() || words.EndsSentence(text) && !strings.HasSuffix(text, "?") || first.size < 0.8*o.body:
	case first.bold && lines[len(lines)-1].bold:
		if first.italic {
			return 2
		} else if first.size < 0.92*o.body {
			return 2.5
		}
		return 3
	case first.italic && len(lines) == 1:
		return 1
	case first.coloured && len(lines) == 1:
		return 0.5
	}
	return 0
}

// rankHeadings gives the largest headings level 1, and so on down.
func (o *outliner) rankHeadings() {
	sizes := slices.Compact(slices.Sorted(maps.Values(o.headings)))
	for i, size := range o.headings {
		o.blocks[i].Level = min(len(sizes)-slices.Index(sizes, size), 6)
	}
}
