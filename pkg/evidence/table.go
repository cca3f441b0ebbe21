package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

var (
	tableRule = regexp.MustCompile(`^[\s>|+:=-]*[-=][\s|+:=-]*$`)
	bar       = regexp.MustCompile(`\\\||\|`)
	columnGap = regexp.MustCompile(`[ \x{3000}]*(?:\t|   |\x{3000}{2})[\s\x{3000}]*`)
)

func isRow(text string) bool { return strings.HasPrefix(text, "|") }

func hasColumns(text string) bool { return columnGap.MatchString(strings.TrimSpace(text)) }

// readTables writes each row of a table as "| a | b |", and drops the rules between rows.
func readTables(lines []line) []line {
	var out []line
	for len(lines) > 0 {
		rows, used := barredTable(lines)
		if used == 0 {
			rows, used = alignedTable(lines)
		}
		if used == 0 {
			rows, used = lines[:1], 1
		}
		out, lines = append(out, rows...), lines[used:]
	}
	return out
}

func asRow(l line, cells []string) line {
	for i, cell := range cells {
		cells[i] = strings.Join(strings.Fields(cell), " ")
	}
	return line{n: l.n, page: l.page, pictured: l.pictured, text: "| " + strings.Join(cells, " | ") + " |"}
}

func (l line) couldBeRow() bool { return l.text != "" && l.level == 0 && !l.code && !l.contents }

// barredTable reads the Markdown table that lines begin with, if they do.
func barredTable(lines []line) (rows []line, used int) {
	ruled := len(lines) > 1 && strings.Contains(lines[1].text, "|") && tableRule.MatchString(lines[1].text)
	if !ruled && !isRow(strings.TrimSpace(lines[0].text)) {
		return nil, 0
	}
	for ; used < len(lines) && lines[used].couldBeRow(); used++ {
		text := strings.TrimLeft(lines[used].text, " \t>")
		if used == 1 && ruled || strings.Contains(text, "+--") && tableRule.MatchString(text) {
			continue
		}
		if !strings.Contains(text, "|") {
			break
		}
		var cells []string
		text, start := strings.TrimPrefix(text, "|"), 0
		for _, m := range bar.FindAllStringIndex(text, -1) {
			if m[1]-m[0] == 1 {
				cells, start = append(cells, text[start:m[0]]), m[1]
			}
		}
		if start < len(text) {
			cells = append(cells, text[start:])
		}
		rows = append(rows, asRow(lines[used], cells))
	}
	return rows, used
}

// alignedTable reads a plain-text table: a header, and rows with as many columns that are no sentences.
func alignedTable(lines []line) (rows []line, used int) {
	if !lines[0].couldBeRow() || lines[0].style != unnumbered {
		return nil, 0
	}
	header := columnGap.Split(strings.TrimSpace(lines[0].text), -1)
	first, _ := utf8.DecodeRuneInString(header[0])
	if len(header) < 2 || !unicode.IsLetter(first) || len(header[0]) <= len("a.") || words.EndsSentence(lines[0].text) {
		return nil, 0
	}
	numbered := false
	for ; used < len(lines) && lines[used].couldBeRow(); used++ {
		l := lines[used]
		if used == 1 && tableRule.MatchString(l.text) {
			continue
		}
		cells := columnGap.Split(strings.TrimSpace(l.text), -1)
		if len(cells) != len(header) || words.EndsSentence(l.text) {
			break
		}
		rows, numbered = append(rows, asRow(l, cells)), numbered || l.style != unnumbered
	}
	if len(rows) < 2 || len(header) == 2 && !numbered {
		return nil, 0
	}
	return rows, used
}

// cutBetweenRows is cutPassages for text that may hold tables. No row is cut,
// and each piece of a table begins with its header.
func cutBetweenRows(text string, limit int) []string {
	lines := slices.Collect(strings.Lines(text))
	if !slices.ContainsFunc(lines, isRow) || words.Tokens(text) <= limit {
		return cutPassages(text, limit)
	}
	pieces := []string{""}
	add := func(header, part string) {
		last := &pieces[len(pieces)-1]
		if strings.TrimSpace(*last) != "" && strings.TrimSpace(part) != "" && words.Tokens(*last+part) > limit {
			pieces = append(pieces, header+part)
		} else {
			*last += part
		}
	}
	for len(lines) > 0 {
		n := slices.IndexFunc(lines, func(l string) bool { return isRow(l) != isRow(lines[0]) })
		if n < 0 {
			n = len(lines)
		}
		block := lines[:n]
		if lines = lines[n:]; !isRow(block[0]) {
			for _, passage := range cutPassages(strings.Join(block, ""), limit) {
				add("", passage)
			}
			continue
		}
		head := 1
		if n > 1 && tableRule.MatchString(block[1]) {
			head++
		}
		add("", strings.Join(block[:min(head+1, n)], ""))
		for _, row := range block[min(head+1, n):] {
			add(strings.Join(block[:head], ""), row)
		}
	}
	return pieces
}
