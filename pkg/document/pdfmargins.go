package document

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// marginShare is how much of a page's height, at each end, may hold a header or a footer.
	marginShare = 0.15
	// edgeShare is the part in which no body text is set, and where browsers print a page's address.
	edgeShare = 0.045
)

var (
	digits = regexp.MustCompile(`[0-9]+`)
	folio  = regexp.MustCompile(`(?i)^(?:page |p\. ?|第 ?)?[-–— ]*([0-9]{1,4})[-–— ]*(?:(?:/|of) ?[0-9]{1,4}|页.{0,12})?$`)
)

// fromEdge is a line's distance from the nearer end of its page, as a share of the page's height.
func (s *sheet) fromEdge(l *line) float64 {
	return min(s.top-l.top, l.bottom-s.bottom) / max(s.height(), 1)
}

// outermost returns the lines at the top and the foot of a page that a clear gap parts from the rest.
func (s *sheet) outermost() []*line {
	lines := slices.DeleteFunc(slices.Clone(s.lines), func(l *line) bool { return l.kind == Margin })
	slices.SortStableFunc(lines, func(a, b *line) int { return int(math.Round(b.top - a.top)) })
	var found []*line
	for range 2 {
		apart := 0
		for i := 0; i < len(lines) && i < 6 && s.fromEdge(lines[i]) < marginShare; i++ {
			if l := lines[i]; i+1 == len(lines) || max(l.bottom-lines[i+1].top, lines[i+1].bottom-l.top) > 0.4*l.size {
				apart = i + 1
			}
		}
		found, lines = append(found, lines[:apart]...), lines[apart:]
		slices.Reverse(lines)
	}
	return found
}

// markMargins finds the headers and footers that the file does not mark itself. They stand at a
// height where most pages say the same as a page nearby, or the same but for the page's number.
func markMargins(sheets []*sheet, body float64) {
	bands := map[int][]*line{}
	band := func(l *line) int { return int(math.Round(l.bottom / 3)) }
	for _, s := range sheets {
		for _, l := range s.outermost() {
			m := folio.FindStringSubmatch(l.text())
			if m != nil && m[1] == strconv.Itoa(l.page) && l.size <= body && s.fromEdge(l) < 0.1 || s.fromEdge(l) < edgeShare && l.size < 0.95*body {
				l.kind = Margin
			}
			// A single page has none to compare with, so only its place and its look can tell.
			if len(sheets) == 1 && s.fromEdge(l) < 0.06 && l.size <= body && !l.bold && !l.marked() && !readsAsProse(l.text()) && s.clearAround(l) {
				l.kind = Margin
			}
			bands[band(l)] = append(bands[band(l)], l)
		}
	}
	// Where the body reaches, the same words on two pages are chance.
	inBody := map[int]int{}
	for _, s := range sheets {
		for _, l := range s.lines {
			inBody[band(l)]++
		}
	}
	for height, lines := range bands {
		var repeated []*line
		for i, l := range lines {
			if slices.ContainsFunc(lines[max(0, i-6):min(len(lines), i+7)], func(o *line) bool { return l.repeats(o, body) }) {
				repeated = append(repeated, l)
			}
		}
		if 3*len(repeated) < len(sheets) || 3*len(repeated) < 2*inBody[height] {
			continue
		}
		for _, l := range lines {
			if slices.Contains(repeated, l) || l.size == repeated[0].size && l.size < body {
				l.kind = Margin
			}
		}
	}
}

// clearAround reports whether there is room for a line above this one and below it.
func (s *sheet) clearAround(l *line) bool {
	return len(s.lines) > 5 && !slices.ContainsFunc(s.lines, func(o *line) bool { return o != l && o.bottom < l.top+l.size && o.top > l.bottom-l.size })
}

func (l *line) repeats(other *line, body float64) bool {
	a, b := l.text(), other.text()
	if l.page == other.page || digits.ReplaceAllString(a, "0") != digits.ReplaceAllString(b, "0") {
		return false
	}
	// "Article 4" may open page 4, and "Article 5" page 5.
	heading := (l.size > body || l.bold || clauseWord.MatchString(a)) && !folio.MatchString(a)
	theirs := digits.FindAllString(b, -1)
	for i, number := range digits.FindAllString(a, -1) {
		mine, _ := strconv.Atoi(number) // One that is too long is no page's number.
		if number != theirs[i] && (heading || strconv.Itoa(mine-l.page+other.page) != theirs[i]) {
			return false
		}
	}
	return true
}

var clauseWord = regexp.MustCompile(`(?i)^(?:article|section|clause|rule|§|[0-9]+\.|第 ?[0-9]+ ?条)`)

// takeNotes takes a page's footnotes out of its lines. Each begins with a mark that stands raised in a line above it.
func (s *sheet) takeNotes(body float64, count *int) (notes [][]*line) {
	marks := map[string]*word{}
	var kept []*line
	open := false
	for _, l := range s.lines {
		first := l.words[0]
		reference := marks[first.text]
		switch {
		case l.kind == Margin:
			kept = append(kept, l)
			continue
		case reference != nil && len(l.words) > 1 && l.top < reference.bottom && (first.size < 0.9*l.size || l.size < 0.95*body || open || s.ruledAbove(l)):
			*count++
			delete(marks, first.text)
			reference.text, reference.spaced = "[^"+strconv.Itoa(*count)+"]", false
			l.words[0].text, l.words[1].spaced, l.words[1].left = reference.text+":", true, first.right+l.size
			notes, open = append(notes, []*line{l}), true
			continue
		case open:
			note := &notes[len(notes)-1]
			if above := (*note)[len(*note)-1]; l.size == above.size && math.Abs(above.bottom-l.top) < l.size {
				*note = append(*note, l)
				continue
			}
		}
		open, kept = false, append(kept, l)
		for i := 1; i < len(l.words); i++ {
			if w := &l.words[i]; w.raisedAbove(l.words[i-1], l.size) && noteMark.MatchString(w.text) {
				marks[w.text] = w
			}
		}
	}
	s.lines = kept
	return notes
}

func (s *sheet) ruledAbove(l *line) bool {
	return slices.ContainsFunc(s.rules, func(rule box) bool {
		return rule.bottom > l.top-2 && rule.bottom < l.top+l.size && math.Abs(rule.left-l.left) < l.size && rule.width() < s.width()/3
	})
}

// printedNote is a note at the end of a web page, with its link back to the text.
var printedNote = regexp.MustCompile(`(?s)^\s*([0-9]+)\. (.*?) ?↩\x{fe0f}?$`)

func markPrintedNotes(blocks []Block) {
	noted := map[string]bool{}
	for i, b := range blocks {
		if !strings.Contains(b.Text, "↩") {
			continue
		}
		if m := printedNote.FindStringSubmatch(b.Text); m != nil {
			blocks[i], noted["^"+m[1]] = Block{Kind: Note, Text: "[^" + m[1] + "]: " + m[2], Page: b.Page, Apart: true}, true
		}
	}
	for i := 0; i < len(blocks) && len(noted) > 0; i++ {
		blocks[i].Text = raisedNumber.ReplaceAllStringFunc(blocks[i].Text, func(mark string) string {
			if noted[mark] {
				return "[" + mark + "]"
			}
			return mark
		})
	}
}

var (
	raisedNumber = regexp.MustCompile(`\[?\^[0-9]+`)
	// pageReference ends an entry of a table of contents, after dots or in a cell of its own.
	pageReference = regexp.MustCompile(`(?:(?: ?[.·…_]){4,}(?: \|)? ?[0-9]{1,4}(?: \|)?|\| [0-9]{1,4} \|)$`)
)

// markContents finds the entries that give the page of a later block. A list of prices has dots too, but points to nothing.
func markContents(blocks []Block) {
	subject := func(text string) string {
		return strings.Map(func(r rune) rune {
			if wordCharacter(r) {
				return r
			}
			return -1
		}, strings.ToLower(text))
	}
	later := map[string]bool{}
	for i, b := range slices.Backward(blocks) {
		if len(b.Text) > 400 {
			continue
		} else if at := pageReference.FindStringIndex(b.Text); at == nil {
			later[subject(b.Text)] = b.Kind != Row
		} else if later[subject(b.Text[:at[0]])] {
			blocks[i].Kind = Contents
		}
	}
	// An entry may be worded otherwise than its heading.
	for i := 1; i+1 < len(blocks); i++ {
		if blocks[i-1].Kind == Contents && (blocks[i+1].Kind == Contents || strings.Contains(blocks[i].Text, ". . .")) && pageReference.MatchString(blocks[i].Text) {
			blocks[i].Kind = Contents
		}
	}
}
