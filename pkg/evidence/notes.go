package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	noteReference = regexp.MustCompile(`\[\^[^\]\s]+\]`)
	noteStart     = regexp.MustCompile(`^(\[\^[^\]\s]+\]):`)
	// tableNote is a note that was typed under a table.
	tableNote = regexp.MustCompile(`^(\*{1,3}|[†‡¹²³⁴⁵]|\^[0-9]+|\^{1,3}) ?[^*^\s]`)
	tableMark = regexp.MustCompile(`\*{1,3}|[†‡¹²³⁴⁵]|\^[0-9]+|\^{1,3}`)
)

// notes holds the text of each footnote by its mark.
type notes map[string]string

// takeNotes takes out the footnotes that the text refers to, and numbers them in the order of their first use, as a reader sees them.
func takeNotes(lines []line) ([]line, notes) {
	defined, marks := map[string]bool{}, map[string]string{}
	for _, l := range lines {
		if m := noteStart.FindStringSubmatch(l.text); m != nil && !l.code {
			defined[m[1]] = true
		}
	}
	if len(defined) == 0 {
		return lines, nil
	}
	for _, l := range lines {
		for _, mark := range noteReference.FindAllString(l.text, -1) {
			if defined[mark] && marks[mark] == "" && !l.code && !noteStart.MatchString(l.text) {
				marks[mark] = "[^" + strconv.Itoa(len(marks)+1) + "]"
			}
		}
	}
	var kept []line
	found, open := notes{}, ""
	for i, l := range lines {
		m := noteStart.FindStringSubmatch(l.text)
		l.text = noteReference.ReplaceAllStringFunc(l.text, func(mark string) string {
			if marks[mark] == "" || l.code {
				return mark
			}
			return marks[mark]
		})
		switch {
		case m != nil && marks[m[1]] != "" && !l.code:
			open = marks[m[1]]
			found[open] = strings.TrimSpace(found[open] + " " + l.text)
		case open != "" && l.text == "":
			kept = append(kept, l)
		case open != "" && m == nil && !l.opens && l.level == 0 && (l.indent >= 4 || lines[i-1].text != "" && l.style == unnumbered):
			found[open] += " " + strings.TrimSpace(l.text)
		default:
			open, kept = "", append(kept, l)
		}
	}
	return kept, found
}

// notesIn finds the notes that stand in a text, to go with any part of it.
func notesIn(text string) notes {
	found, table := notes{}, false
	for l := range strings.SplitSeq(text, "\n") {
		if m := noteStart.FindStringSubmatch(l); m != nil {
			found[m[1]] = l
		} else if m := tableNote.FindStringSubmatch(l); m != nil && table {
			// Each of several tables may have a note with this mark.
			found[m[1]] = strings.TrimSpace(found[m[1]] + "\n" + l)
		} else if l != "" {
			table = isRow(l)
		}
	}
	return found
}

// addTo ends a text with the notes that it refers to and lacks.
func (n notes) addTo(text string) string {
	if len(n) == 0 {
		return text
	}
	marks := noteReference.FindAllString(text, -1)
	for l := range strings.Lines(text) {
		if isRow(l) {
			marks = append(marks, tableMark.FindAllString(noteReference.ReplaceAllString(l, ""), -1)...)
		}
	}
	var lacking []string
	for _, mark := range marks {
		if note := n[mark]; note != "" && !slices.Contains(lacking, note) && !strings.Contains(text, note) {
			lacking = append(lacking, note)
		}
	}
	if lacking == nil {
		return text
	}
	return text + "\n\n" + strings.Join(lacking, "\n")
}
