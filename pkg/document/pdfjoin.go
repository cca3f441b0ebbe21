package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// speller joins lines. Only the document's own spelling tells "re-/fund" from "well-/known".
type speller struct {
	// known holds the words that stand whole within a line, and inner those with a word on each side, which no narrow column has cut.
	known, inner map[string]bool
	// hyphenates is set when the document breaks words at the ends of lines.
	hyphenates bool
}

func bareWord(text string) string {
	return strings.ToLower(strings.TrimFunc(hyphens.Replace(text), func(r rune) bool { return !unicode.IsLetter(r) }))
}

func (l *line) lastWord() string { return l.words[len(l.words)-1].text }

// broken reports whether a line ends in a hyphen after a letter.
func (l *line) broken() bool {
	stem := strings.TrimRight(l.lastWord(), "-\u00ad\u2010")
	if stem == "" && len(l.words) > 1 && !l.words[len(l.words)-1].spaced {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(stem)
	return stem != l.lastWord() && wordCharacter(last)
}

func newSpeller(lines []*line) *speller {
	s := &speller{known: map[string]bool{}, inner: map[string]bool{}}
	count, compounds, broken := 0, 0, 0
	for i, l := range lines {
		if l.broken() {
			broken++
		}
		for n, w := range l.words {
			if count++; strings.Contains(strings.Trim(w.text, "-"), "-") {
				compounds++
			}
			if (n > 0 || i == 0 || !lines[i-1].broken()) && (n < len(l.words)-1 || !l.broken()) {
				s.known[bareWord(w.text)] = true
			}
			if n > 0 && n < len(l.words)-1 && w.left-l.words[n-1].right < l.size/2 && l.words[n+1].left-w.right < l.size/2 {
				s.inner[bareWord(w.text)] = true
			}
		}
	}
	// Without hyphenation, a hyphen ends a line about as often as it joins two words.
	s.hyphenates = broken >= 3 && broken*count > 5*compounds*len(lines)
	for i := 1; i < len(lines) && !s.hyphenates; i++ {
		head, tail := bareWord(lines[i-1].lastWord()), bareWord(lines[i].words[0].text)
		s.hyphenates = lines[i-1].broken() && head != "" && s.known[head+tail] && !s.known[head+"-"+tail]
	}
	return s
}

// breaksWord reports whether the hyphen that ends a line is there only because the line ends.
func (s *speller) breaksWord(above, l *line) bool {
	ending := textOfWords(above.words[max(0, len(above.words)-2):], above.size)
	head, tail := bareWord(ending[strings.LastIndex(ending, " ")+1:]), bareWord(l.words[0].text)
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(ending, "-"))
	first, _ := utf8.DecodeRuneInString(l.words[0].text)
	switch {
	case !unicode.IsLetter(last) || !unicode.IsLetter(first) || s.known[head+"-"+tail]:
		return false
	// Browsers break a word with a hyphen of their own.
	case s.known[head+tail], !strings.HasSuffix(above.lastWord(), "-"):
		return true
	}
	compound := len(head) > 3 && len(tail) > 3 && s.known[head] && s.known[tail] || strings.Contains(head, "-") && (s.known[tail] || s.inner[head[strings.LastIndex(head, "-")+1:]]) || head == "non" || head == "self"
	return s.hyphenates && !compound && unicode.IsLower(last) == unicode.IsLower(first)
}

// cutsWord reports whether a line is the start of a word that was too long for its column, and was cut with no hyphen.
func (s *speller) cutsWord(above, l *line) bool {
	last, _ := utf8.DecodeLastRuneInString(above.lastWord())
	first, _ := utf8.DecodeRuneInString(l.words[0].text)
	if len(above.words) > 1 || !unicode.IsLetter(last) || !unicode.IsLower(first) {
		return false
	}
	head, tail := bareWord(above.lastWord()), bareWord(l.words[0].text)
	head = head[strings.LastIndex(head, "/")+1:]
	return !s.inner[head] && (s.known[head+tail] || !s.inner[tail] && slices.Contains([]string{"y", "e", "s", "d", "ng", "ed"}, tail))
}

func unspaced(r rune) bool {
	return words.Unspaced(r) || r >= '\u3001' && r <= '\u303f' || r >= '\uff01' && r <= '\uff60'
}

// join writes the lines of a paragraph as one. Before what may be a clause's number it keeps the break, for the sense to settle.
func (s *speller) join(lines []*line) string {
	var text []byte
	for i, l := range lines {
		shown := l.text()
		if i > 0 {
			last, _ := utf8.DecodeLastRuneInString(lines[i-1].lastWord())
			first, _ := utf8.DecodeRuneInString(shown)
			switch above := lines[i-1]; {
			case above.broken() && text[len(text)-1] == '-':
				if s.breaksWord(above, l) {
					text = text[:len(text)-1]
				} else if next := l.words[0].text; next == "and" || next == "or" {
					text = append(text, ' ')
				}
			case s.cutsWord(above, l):
			case l.marked() && hasWords(l.opening()):
				text = append(text, '\n')
			case !unspaced(last) && !unspaced(first) && (!strings.ContainsRune("/—–", last) || len(above.lastWord()) <= 3 && !hasWords(above.lastWord())):
				text = append(text, ' ')
			}
		}
		text = append(text, shown...)
	}
	return string(text)
}

func unspacedPair(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return unspaced(last) && unspaced(first) && (!wordCharacter(last) || !wordCharacter(first))
}
