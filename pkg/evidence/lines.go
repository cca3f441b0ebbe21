package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/document"
)

var (
	underline    = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	plainHeading = regexp.MustCompile(`^(?:第` + anyNumber + `[编章节](?:[\s\p{Zs}].*)?|(?i:chapter|part) [0-9]+|(?i:chapter|part|article) [IVXL]+)(?:[.:]? [^a-z][^.。]*)?$`)
	// bold finds what Markdown does not: stars in plain text, or between Chinese punctuation and a word.
	bold = regexp.MustCompile(`\*\*([^*\s](?:[^*]*[^*\s])?)\*\*`)
)

// readLines finds the headings, the tables, and the lines that begin with what may be a clause number.
func readLines(doc *document.Document) []line {
	var lines []line
	for i, b := range doc.Blocks {
		if b.Kind == document.Margin || b.Kind == document.Contents {
			continue
		}
		if b.Apart && i > 0 {
			lines = append(lines, line{n: cmp.Or(b.Line, len(lines)+2) - 1})
		}
		// Only in text may a line's end be that of a wrapped line.
		opens := b.Line == 0
		for text := range strings.SplitSeq(b.Text, "\n") {
			l := readLine(text, b)
			l.n, l.opens, opens, b.Bold = cmp.Or(b.Line, len(lines)+1), opens, false, false
			lines = append(lines, l)
		}
	}
	lines = dropEmptied(lines)
	readUnderlines(lines)
	markContents(lines)
	return readTables(lines)
}

func readLine(text string, b document.Block) line {
	content := strings.TrimLeftFunc(text, unicode.IsSpace)
	l := line{
		text: text, indent: utf8.RuneCountInString(text[:len(text)-len(content)]), page: b.Page,
		code: b.Kind == document.Code, bold: b.Bold, link: b.Link, cut: b.Cut, pictured: b.Pictured,
	}
	if l.code {
		return l
	}
	if b.Kind == document.Heading {
		l.level = b.Level
	} else if plainHeading.MatchString(content) {
		l.level, l.text = 2, content
	}
	l.readLabel(content)
	if strings.Contains(l.text, "**") {
		l.text = bold.ReplaceAllString(l.text, "$1")
	}
	return l
}

// dropEmptied removes the lines of which all is hidden, or all but the number of a clause that has no other line.
func dropEmptied(lines []line) []line {
	var kept []line
	// next is the place in kept of the following line with any text.
	next := -1
	for i, l := range slices.Backward(lines) {
		ends := next < 0 || kept[next].level > 0 || kept[next].style != unnumbered
		if l.cut && l.level == 0 && (!hasWords(l.text) || l.style != unnumbered && !hasWords(l.title) && ends) {
			if next >= 0 {
				kept[next].afterGap = true
			}
			// One blank line is enough where there was one on each side.
			if n := len(kept); i > 0 && lines[i-1].text == "" && !lines[i-1].cut && n > 0 && kept[n-1].text == "" && kept[n-1].level == 0 {
				kept = kept[:n-1]
			}
			continue
		}
		if kept = append(kept, l); l.text != "" {
			next = len(kept) - 1
		}
	}
	slices.Reverse(kept)
	return kept
}

func readUnderlines(lines []line) {
	for i, l := range lines {
		rule := strings.TrimSpace(l.text)
		if l.code || l.level > 0 || !underline.MatchString(rule) {
			continue
		}
		lines[i].text = ""
		if i == 0 || lines[i-1].text == "" || i > 1 && lines[i-2].text != "" || words.EndsSentence(lines[i-1].text) {
			continue
		}
		// Under columns, a rule is that of a table's header.
		if above := &lines[i-1]; i+1 < len(lines) && above.style == unnumbered && hasColumns(above.text) && hasColumns(lines[i+1].text) {
			lines[i].text = rule
		} else {
			if above.level = 2; rule[0] == '=' {
				above.level = 1
			}
			above.readLabel(strings.TrimSpace(above.text))
		}
	}
}
