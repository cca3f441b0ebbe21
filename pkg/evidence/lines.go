package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	atxHeading   = regexp.MustCompile(`^ {0,3}(#{1,6})(?:[ \t]+(.*?)(?:[ \t]+#+)?)?$`)
	underline    = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	plainHeading = regexp.MustCompile(`^(?:第` + anyNumber + `[编章节](?:[\s\p{Zs}].*)?|(?i:chapter|part) [0-9]+|(?i:chapter|part|article) [IVXL]+)(?:[.:]? [^a-z][^.。]*)?$`)
	// bold finds what Markdown does not: stars in plain text, or between Chinese punctuation and a word.
	bold = regexp.MustCompile(`\*\*([^*\s](?:[^*]*[^*\s])?)\*\*`)
)

// readLines finds the headings, the tables, and the lines that begin with what may be a clause number.
func readLines(page []pageLine) []line {
	var lines []line
	for i, shown := range page {
		text := shown.margin + shown.text
		cut := strings.Contains(text, "\x00")
		// A tag may break a line, and then one with no words is only what the tags left.
		tagged := strings.Contains(text, "\n")
		for text := range strings.SplitSeq(strings.ReplaceAll(text, "\x00", ""), "\n") {
			if !tagged || hasWords(text) {
				l := readLine(text, shown)
				l.n, l.cut = i+1, cut
				lines = append(lines, l)
			}
		}
	}
	lines = dropEmptied(lines)
	readUnderlines(lines)
	markContents(lines)
	return readTables(lines)
}

func readLine(text string, shown pageLine) line {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	content := strings.TrimLeftFunc(text, unicode.IsSpace)
	l := line{
		text: text, indent: utf8.RuneCountInString(text[:len(text)-len(content)]),
		code: shown.code, bold: shown.bold, link: shown.linkEnd > 0 && shown.linkEnd == len(shown.text),
	}
	if l.code {
		return l
	}
	if m := atxHeading.FindStringSubmatch(text); m != nil && (!shown.escaped || strings.Contains(shown.margin, "#")) {
		l.level, l.text, content = len(m[1]), m[2], m[2]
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
		if i == 0 || lines[i-1].text == "" || i > 1 && lines[i-2].text != "" || endsSentence(lines[i-1].text) {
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
