package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// While a file is read, these stand around words that are struck out.
const (
	strike   = "\x01"
	unstrike = "\x02"
)

var (
	struckWords = regexp.MustCompile(strike + `[^` + unstrike + `]*` + unstrike)
	showStrikes = strings.NewReplacer(unstrike+strike, "", unstrike+" "+strike, " ", strike, "~~", unstrike, "~~")
)

// scanLetters is the fewest letters that make a page with a large picture a page of text. A scan may have a stamp or a header.
const scanLetters = 200

// flow gathers the blocks of a format whose paragraphs are marked, and the text of its pages.
type flow struct {
	blocks   []Block
	pictures []Picture
	// pictured is set while a picture waits for the next block, and hasBody once any has been added outside the margins.
	pictured, hasBody bool
	size              int
}

// add takes a block whose text may have line breaks, runs of spaces and marks of striking.
func (f *flow) add(b Block) {
	if b.Kind != Code {
		b.Text = squeeze(b.Text)
	}
	if strings.Trim(b.Text, " |"+strike+unstrike) == "" {
		return
	}
	if b.Level > 0 && (b.Kind == Item || b.Kind == Paragraph) {
		b.Text = strings.Repeat("   ", min(b.Level, 10)-1) + b.Text
	}
	b.Apart = len(f.blocks) == 0 || b.Kind != f.blocks[len(f.blocks)-1].Kind || b.Kind != Item && b.Kind != Row && b.Kind != Code
	if b.Kind != Margin {
		b.Pictured, f.pictured, f.hasBody = b.Pictured || f.pictured, false, true
	}
	if f.size += len(b.Text); f.size <= maxTextBytes {
		f.blocks = append(f.blocks, b)
	}
}

func (f *flow) err() error {
	if f.size > maxTextBytes {
		return errTooMuchText()
	}
	return nil
}

func errTooMuchText() error { return fail(ErrTooLarge, "it has over %d MB of text", maxTextBytes>>20) }

// fill gives the document its blocks and pages.
func (f *flow) fill(d *Document, firstPage, lastPage int) error {
	if lastPage > MaxPages {
		return errTooManyPages(lastPage)
	}
	texts := make([]strings.Builder, lastPage+1)
	for _, b := range f.blocks {
		text := &texts[b.Page]
		if text.Len() > 0 {
			if text.WriteByte('\n'); b.Apart {
				text.WriteByte('\n')
			}
		}
		text.WriteString(showStrikes.Replace(b.Text))
	}
	for n := firstPage; n <= lastPage; n++ {
		d.Pages = append(d.Pages, Page{Number: n, Text: texts[n].String()})
	}
	wordless := !slices.ContainsFunc(d.Pages, func(p Page) bool { return hasWords(p.Text) })
	for _, p := range f.pictures {
		// A picture that is all of a document is no logo.
		page := &d.Pages[p.Page-firstPage]
		p.Logo = p.Logo && !wordless
		d.Pictures, page.Unread = append(d.Pictures, p), page.Unread || !p.Logo && !hasWords(page.Text)
	}
	for i := len(f.blocks) - 1; i >= 0 && f.pictured; i-- {
		f.blocks[i].Pictured, f.pictured = true, f.blocks[i].Kind == Margin
	}
	d.Blocks = withoutStruck(f.blocks)
	return f.err()
}

func errTooManyPages(pages int) error {
	return fail(ErrTooLarge, "it has %d pages, and the limit is %d", pages, MaxPages)
}

func withoutStruck(blocks []Block) []Block {
	for i, b := range blocks {
		if strings.Contains(b.Text, strike) {
			indent := b.Text[:len(b.Text)-len(strings.TrimLeft(b.Text, " "))]
			blocks[i].Text, blocks[i].Cut = indent+squeeze(struckWords.ReplaceAllString(b.Text, "")), true
		}
	}
	return blocks
}

// squeeze leaves one space between words and one break between lines.
func squeeze(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return strings.Join(lines, "\n")
}

// printable drops what shows nothing, which includes this package's own marks.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r == '\u00ad', r == '\u200b', r == '\ufeff':
			return -1
		}
		return r
	}, text)
}

func struck(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return strike + text + unstrike
}

// raised writes a superscript so that it cannot join the number before it, as a note's 1 would join $5.
func raised(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsDigit(first) {
		return "^" + text
	}
	return text
}

func rowOf(cells []string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// maxColumns bounds what one cell may span.
const maxColumns = 64

var (
	// numberCell is all that the first cell holds where a table only lines clauses up with their numbers.
	numberCell = regexp.MustCompile(`^(?:[0-9]+(?:\.[0-9]+)+\.?|[0-9]+\.|\([a-z]{1,4}\))$`)
	// leadingMark is a number or a bullet that was typed, or that a PDF shows.
	leadingMark = regexp.MustCompile(`^(?:[0-9]{1,3}(?:\.[0-9]{1,3})+\.?|\(?(?:[0-9]{1,3}|[a-zA-Z]|[ivxl]{1,6}|[IVXL]{1,6})[.)]|[-*•◦▪■●○–·])$`)
)

// addTable adds a table whose cells are given as blocks. One that only lays out a page gives its cells' own blocks.
func (f *flow) addTable(rows [][][]Block) {
	texts := make([][]string, len(rows))
	frame, numbered := true, true
	for i, row := range rows {
		for _, cell := range row {
			var parts []string
			for _, b := range cell {
				parts = append(parts, b.Text)
			}
			texts[i] = append(texts[i], strings.TrimSpace(strings.Join(parts, " ")))
		}
		frame = frame && len(row) <= 1
		numbered = numbered && len(row) == 2 && (i > 0 && texts[i][0] == "" || numberCell.MatchString(texts[i][0]))
	}
	for i, row := range rows {
		var blocks []Block
		for _, cell := range row {
			blocks = append(blocks, cell...)
		}
		switch {
		case len(blocks) == 0:
		case numbered && len(row[0]) == 1 && len(blocks) > 1:
			blocks[1].Text = texts[i][0] + " " + blocks[1].Text
			blocks = blocks[1:]
			fallthrough
		case frame || numbered:
			for _, b := range blocks {
				f.add(b)
			}
		default:
			pictured := slices.ContainsFunc(blocks, func(b Block) bool { return b.Pictured })
			if f.add(Block{Kind: Row, Text: rowOf(texts[i]), Page: blocks[0].Page, Pictured: pictured}); i == 0 && len(f.blocks) > 0 {
				f.blocks[len(f.blocks)-1].Apart = true
			}
		}
	}
}

// aside returns the blocks that read adds, and keeps them out of the flow.
func (f *flow) aside(read func()) []Block {
	outer := f.blocks
	f.blocks = nil
	read()
	inner := f.blocks
	f.blocks = outer
	return inner
}

func (f *flow) addNote(mark string, page int, blocks []Block) {
	text := "[^" + mark + "]:"
	for _, b := range blocks {
		text, f.pictured = text+" "+b.Text, f.pictured || b.Pictured
	}
	f.add(Block{Kind: Note, Text: strings.ReplaceAll(text, "\n", " "), Page: page})
}

// repeat returns a merged cell for one more of the places that it spans, so that each row can be read alone.
func (f *flow) repeat(cell []Block) []Block {
	for _, b := range cell {
		f.size += len(b.Text)
	}
	if f.size++; f.err() != nil {
		return nil
	}
	return cell
}

// readsAsProse reports whether text is too long for a heading, or is a sentence.
func readsAsProse(text string) bool {
	text = strings.TrimSpace(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return utf8.RuneCountInString(text) > 120 || strings.ContainsRune("。；;,", last) || strings.ContainsRune(".:", last) && strings.Count(text, " ") > 4
}
