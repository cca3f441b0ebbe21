package words

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In 3，30天 the wide comma parts two numbers, which folding its width would join.
var wideComma = regexp.MustCompile(`[0-9０-９](?:，[0-9０-９]+)+`)

// Atoms folds text and cuts it into the pieces that change meaning when cut
// further: whole words (can't, non-refundable), whole numbers (-3.2, 三十, 3万),
// and single Chinese characters and punctuation marks. White space is dropped.
func Atoms(text string) []string {
	if strings.Contains(text, "，") {
		text = wideComma.ReplaceAllStringFunc(text, partNumbers)
	}
	text = Fold(text)
	atoms := make([]string, 0, len(text)/4)
	for start := 0; start < len(text); {
		if text[start] == ' ' {
			start++
			continue
		}
		end := atomEnd(text, start)
		atoms = append(atoms, text[start:end])
		start = end
	}
	return atoms
}

func partNumbers(run string) string {
	for _, group := range strings.Split(run, "，")[1:] {
		if utf8.RuneCountInString(group) != 3 {
			return strings.ReplaceAll(run, "，", ", ")
		}
	}
	return run
}

func atomEnd(text string, start int) int {
	last, size := utf8.DecodeRuneInString(text[start:])
	end := start + size
	switch {
	case isNumeral(last):
		return len(text) - len(strings.TrimLeftFunc(text[start:], isNumeral))
	case !inWord(last) && !opensNumber(text[:start], last, text[end:]):
		return end
	}
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if !inWord(r) && !joins(last, r, text[end+size:]) {
			break
		}
		last, end = r, end+size
	}
	if isDigit(last) {
		return len(text) - len(strings.TrimLeft(text[end:], "百千万萬亿億"))
	}
	return end
}

// opensNumber tells the sign in -5 and the point in .5 from the dash in 3-5 and the stop in no.5.
func opensNumber(before string, mark rune, after string) bool {
	if mark != '-' && mark != '−' && mark != '.' || !isDigit(first(after)) {
		return false
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || strings.ContainsRune(" (:=$€£¥", previous)
}

func joins(last, mark rune, after string) bool {
	next := first(after)
	switch mark {
	case '.', ',':
		return isDigit(last) && isDigit(next)
	case '-':
		return isLetter(last) && isLetter(next)
	case '\'':
		possessive := next == 's' && !isLetter(first(after[1:]))
		return isLetter(last) && isLetter(next) && !possessive
	}
	return false
}

func first(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
func isLetter(r rune) bool { return unicode.IsLetter(r) && !Unspaced(r) }
func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !Unspaced(r)
}
