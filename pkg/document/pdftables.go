package document

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// cellLines is the most lines that a cell has. More are a column of the page.
const cellLines = 40

// piece is a line, or the part of one that lies in one cell.
type piece struct {
	*line
	// of is the place of the whole line among the document's.
	of int
}

// cell is the pieces of one cell, from the top.
type cell []piece

func (c cell) bounds() box {
	b := c[0].box
	for _, p := range c {
		b = b.with(p.box)
	}
	return b
}

// tableRow is a row, which runs from one of the document's lines to another.
type tableRow struct {
	cells    []cell
	from, to int
}

func (r tableRow) page() int { return r.cells[0][0].page }

func (r tableRow) text() string {
	var text strings.Builder
	for _, c := range r.cells {
		for _, p := range c {
			text.WriteString(strings.ReplaceAll(p.text(), " ", ""))
		}
	}
	return text.String()
}

func (r tableRow) slot() *slot { return r.cells[0][0].slot() }

func (l *line) slot() *slot { return l.words[0].slot }

// cuts returns the words that begin a cell: where the tags say, or else after wide gaps.
// Justified text has wide gaps too, but all alike, and between words.
func (l *line) cuts() (cuts []int) {
	if l.slot() != nil {
		for i := 1; i < len(l.words); i++ {
			if l.words[i].slot != l.words[i-1].slot {
				cuts = append(cuts, i)
			}
		}
		return cuts
	}
	gap := func(i int) float64 { return l.words[i].left - l.words[i-1].right }
	figures := 0
	for _, w := range l.words {
		if !strings.ContainsFunc(w.text, unicode.IsLetter) {
			figures++
		}
	}
	for i := 1; i < len(l.words) && !l.fixed; i++ {
		if gap(i) < 0.8*l.size {
			continue
		}
		alike := 0
		for j := 1; j < len(l.words) && j < 100; j++ {
			if math.Abs(gap(j)-gap(i)) < 0.08*gap(i) {
				alike++
			}
		}
		if alike < 2 || 2*alike < len(l.words) || gap(i) > 3*l.size || 2*figures > len(l.words) {
			cuts = append(cuts, i)
		}
	}
	if len(cuts) == 1 && opensItem(textOfWords(l.words[:cuts[0]], l.size)) {
		return nil
	}
	return cuts
}

func (l *line) pieces() []*line {
	cuts := l.cuts()
	if len(cuts) == 0 {
		return []*line{l}
	}
	var pieces []*line
	start := 0
	for _, end := range append(cuts, len(l.words)) {
		part := *l
		part.words, part.box = l.words[start:end], l.words[start].with(l.words[end-1].box)
		pieces, start = append(pieces, &part), end
	}
	return pieces
}

// beside reports whether a piece begins the cell to the right of c.
func (c cell) beside(p piece) bool {
	last := c[len(c)-1]
	return p.page == last.page && p.left > last.right && p.top > last.bottom+0.2*last.size
}

// findRows finds the tagged rows, and where the text steps to the right without going down, as it does from one cell to the next.
func findRows(pieces []piece) []tableRow {
	var rows []tableRow
	header, free := "", 0
	for i := 0; i < len(pieces); i++ {
		var row tableRow
		var end int
		switch {
		case pieces[i].slot() != nil:
			row, end = taggedRowAt(pieces, i)
		case i > free && (cell{pieces[i-1]}).beside(pieces[i]):
			if row, end = rowAt(pieces, free, i); !row.level() {
				continue
			}
		default:
			continue
		}
		n, repeated := len(rows), false
		switch adjacent := n > 0 && rows[n-1].to+1 == row.from; {
		case !adjacent:
			rows, header = append(rows, row), row.text()
		case row.text() != header && rows[n-1].sharesTag(row):
			rows[n-1].takeTagged(row)
		case row.cells[0][0].below(pieces[free-1].line) || row.text() != header && !rows[n-1].isBrokenInto(row):
			rows = append(rows, row)
		case row.text() != header:
			rows[n-1].takeRest(pieces[free:end], true, false)
		default:
			// A new page repeats the header, and the rest of a row may follow it.
			rows[n-1].to, repeated = row.to, true
		}
		if last := &rows[len(rows)-1]; end < len(pieces) && pieces[end].page > last.page() && last.slot() == nil {
			end += last.takeRest(pieces[end:], false, repeated)
		}
		i, free = end-1, end
	}
	return rows
}

// taggedRowAt reads the row that begins at a piece, and returns where it ends.
func taggedRowAt(pieces []piece, start int) (tableRow, int) {
	first, end := pieces[start], start
	row := tableRow{from: first.of}
	for ; end < len(pieces); end++ {
		p := pieces[end]
		if p.slot() == nil || p.slot().row != first.slot().row || p.page != first.page {
			break
		}
		row.takeTagged(tableRow{cells: []cell{{p}}, to: p.of})
	}
	return row, end
}

func (r tableRow) sharesTag(other tableRow) bool {
	return r.slot() != nil && other.slot() != nil && r.slot().row == other.slot().row
}

// takeTagged adds more of the same row to its cells.
func (r *tableRow) takeTagged(rest tableRow) {
	for _, c := range rest.cells {
		i, found := slices.BinarySearchFunc(r.cells, c, func(a, b cell) int { return a[0].slot().column - b[0].slot().column })
		if !found {
			r.cells = slices.Insert(r.cells, i, nil)
		}
		r.cells[i] = append(r.cells[i], c...)
	}
	r.to = rest.to
}

// rowAt reads the row whose second cell begins at a piece, and returns where it ends.
func rowAt(pieces []piece, free, second int) (tableRow, int) {
	start := second - 1
	for start > free && second-start <= cellLines && pieces[start-1].right < pieces[second].left && pieces[start].under(pieces[start-1].line) {
		start--
	}
	cells, end := []cell{pieces[start:second:second], {pieces[second]}}, second+1
	for ; end < len(pieces); end++ {
		p, above, open := pieces[end], pieces[end-1], &cells[len(cells)-1]
		if p.slot() != nil {
			break
		}
		if open.beside(p) && len(cells) <= maxColumns {
			cells = append(cells, cell{p})
			continue
		}
		if !p.below(above.line) || above.bottom-p.top >= 1.5*p.size || p.left <= cells[len(cells)-2].bounds().right || len(*open) > cellLines {
			break
		}
		*open = append(*open, p)
	}
	return tableRow{cells, pieces[start].of, pieces[end-1].of}, end
}

// level reports whether the cells line up as a row's do, and not as the foot of one column and the head of the next.
func (r tableRow) level() bool {
	first, slack := r.cells[0].bounds(), 0.7*r.cells[0][0].size
	return len(r.cells) <= maxColumns && !slices.ContainsFunc(r.cells, func(c cell) bool {
		b := c.bounds()
		up, down := b.top-first.top, first.bottom-b.bottom
		return len(c) > cellLines || up > slack && math.Abs(up-down) > 2*slack && (len(r.cells) == 2 || math.Abs(down) > slack)
	})
}

// isBrokenInto reports whether the row that opens the next page is the rest of this one.
func (r tableRow) isBrokenInto(next tableRow) bool {
	first, _ := utf8.DecodeRuneInString(next.cells[0][0].words[0].text)
	own, _ := utf8.DecodeRuneInString(r.cells[0][0].words[0].text)
	return next.slot() == nil && next.page() > r.page() && len(next.cells) <= len(r.cells) && unicode.IsLower(first) && unicode.IsUpper(own)
}

// takeRest adds the pieces that go on with a row's cells on the next page, and returns how many it took.
func (r *tableRow) takeRest(pieces []piece, sure, underHeader bool) int {
	for n, p := range pieces {
		i := slices.IndexFunc(r.cells, func(c cell) bool { return math.Abs(c[len(c)-1].left-p.left) < 1 || sure && c.bounds().right > p.left })
		if sure && i < 0 {
			i = len(r.cells) - 1
		}
		if !sure {
			first, _ := utf8.DecodeRuneInString(p.words[0].text)
			switch {
			case i < 0, p.size != r.cells[i][0].size, i+1 < len(r.cells) && p.right > r.cells[i+1].bounds().left:
				return n
			case n > 0 && !p.under(pieces[n-1].line), n == 0 && len(r.cells[i]) == 1 && i == 0 && !unicode.IsLower(first) && !underHeader:
				return n
			case n == 0 && opensRow(pieces):
				return 0
			}
		}
		r.cells[i], r.to = append(slices.Clip(r.cells[i]), p), p.of
	}
	return len(pieces)
}

// opensRow reports whether the first pieces are a cell with another beside it.
func opensRow(pieces []piece) bool {
	for i := 1; i < len(pieces) && i <= cellLines; i++ {
		if !pieces[i].under(pieces[i-1].line) || pieces[i].left > pieces[i-1].right {
			return cell{pieces[i-1]}.beside(pieces[i])
		}
	}
	return false
}

// under reports whether a line is the next of the same cell.
func (l *line) under(above *line) bool {
	return l.page == above.page && l.size == above.size && l.top < above.top && above.bottom-l.top < 0.45*l.size
}

// findTables returns each run of two rows or more, by the place of its first line. One row alone is a line with a tab in it.
func findTables(lines []*line) map[int][]tableRow {
	var pieces []piece
	for i, l := range lines {
		for _, part := range l.pieces() {
			pieces = append(pieces, piece{part, i})
		}
	}
	tables := map[int][]tableRow{}
	for rows := findRows(pieces); len(rows) > 0; {
		n := 1
		for n < len(rows) && rows[n].follows(rows[n-1]) {
			n++
		}
		if n > 1 {
			tables[rows[0].from] = rows[:n]
		}
		rows = rows[n:]
	}
	return tables
}

func (r tableRow) follows(above tableRow) bool {
	// The last page of a text in two columns looks like a row, and so may the page before it.
	return r.from == above.to+1 && (r.slot() != nil || r.page() == above.page() || len(r.cells) > 2 || len(r.cells[0])+len(above.cells[0]) < 8)
}

// taggedColumns returns how many cells the tags give each row, or 0 if they differ, as where cells are merged.
func taggedColumns(rows []tableRow) int {
	first := rows[0].slot()
	if first == nil || slices.ContainsFunc(rows, func(r tableRow) bool { return r.slot() == nil || r.slot().columns != first.columns }) {
		return 0
	}
	return first.columns
}

// grid puts each cell in the column that its tag gives, or else in that of the fullest row that it overlaps most.
func (o *outliner) grid(rows []tableRow) [][][]Block {
	columns := slices.MaxFunc(rows, func(a, b tableRow) int { return len(a.cells) - len(b.cells) }).cells
	tagged := taggedColumns(rows)
	var grid [][][]Block
	for _, row := range rows {
		cells := make([][]Block, max(len(columns), tagged))
		at := -1
		for n, c := range row.cells {
			overlap := func(column int) float64 {
				a, b := c.bounds(), columns[column].bounds()
				return min(a.right, b.right) - max(a.left, b.left)
			}
			for at++; at+len(row.cells)-n < len(columns) && overlap(at+1) > overlap(at); {
				at++
			}
			var lines []*line
			for _, p := range c {
				lines = append(lines, p.line)
			}
			text := o.join(lines)
			// A column this narrow breaks even a number, and $4 0 would be read as two.
			if len(c) > 1 && c.bounds().with(columns[at].bounds()).width() < 2.2*c[0].size {
				text = strings.Join(strings.Fields(text), "")
			}
			column := at
			if tagged > 0 {
				column = c[0].slot().column
			}
			cells[column] = []Block{{Text: text, Page: c[0].page, Pictured: anyPictured(lines)}}
		}
		grid = append(grid, cells)
	}
	return grid
}
