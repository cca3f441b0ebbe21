package words

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// tie marks a place inside a number, and is an atom of its own.
const tie = "\uE000"

var (
	hardSpaces = strings.NewReplacer(tie, " ", "&nbsp;", "\u00a0", "&#160;", "\u00a0", "&thinsp;", "\u2009", "&#8239;", "\u202f")
	// leadingGroup ends with the 1 of 1 500, and trailingGroup begins with its 500 or with a fraction.
	leadingGroup  = regexp.MustCompile(`(?:^|[^0-9.,:/-]|[^0-9][.,:/-]|^-)[0-9]{1,3}$`)
	trailingGroup = regexp.MustCompile(`^(?:[0-9]{3}(?:[^0-9]|$)|[0-9]/[0-9](?:[^0-9/]|$))`)
	wrappedGroup  = regexp.MustCompile(`\pL [0-9]{1,3}\n[0-9]{3} \p{Ll}`)
)

// Piece is an atom of a text that is quoted.
type Piece struct {
	Text string
	// Tied is set when it goes on with the number before it, so that a quote may not part them.
	Tied bool
}

// Pieces is Atoms with every dash as a hyphen. It also knows the numbers that
// take several atoms: 1 500, 1/2, 10:30, 3-5, -$50, twenty five and 1.5 million.
func Pieces(text string) []Piece {
	atoms := Atoms(tieNumbers(evenDashes(hardSpaces.Replace(text))))
	pieces := make([]Piece, 0, len(atoms))
	tied := false
	for i, atom := range atoms {
		if atom == tie {
			tied = true
			continue
		}
		pieces, tied = append(pieces, Piece{Text: atom, Tied: tied || i > 0 && tiedWord(atoms, i)}), false
	}
	return pieces
}

// tiedWord reports whether atom i goes on with a number in words.
func tiedWord(atoms []string, i int) bool {
	scale := func(word string) bool { return word == "hundred" || englishScales[word] > 0 }
	small := func(word string) int { head, _, _ := strings.Cut(word, "-"); return smallNumbers[head] }
	previous, atom := atoms[i-1], atoms[i]
	switch {
	case !isLetter(first(atom)):
		return false
	case scale(atom):
		return scale(previous) || small(previous) > 0 || isDigit(first(previous))
	case atom == "and":
		return scale(previous) && i+1 < len(atoms) && small(atoms[i+1]) > 0
	}
	n := small(atom)
	return n > 0 && (scale(previous) || previous == "and" && i > 1 && scale(atoms[i-2]) || n < 10 && smallNumbers[previous] >= 20)
}

// evenDashes sets off with spaces a dash that, as a hyphen, would join two words or make a number negative.
func evenDashes(text string) string {
	if !strings.ContainsAny(text, "‐‑‒–—―−") {
		return text
	}
	var out strings.Builder
	var last rune
	for i, r := range text {
		switch {
		case strings.ContainsRune("—―", r) && !unicode.IsDigit(last), r == '–' && isLetter(last):
			out.WriteString(" - ")
		case strings.ContainsRune("‐‑‒–—―−", r):
			out.WriteByte('-')
		default:
			_, size := utf8.DecodeRuneInString(text[i:])
			out.WriteString(text[i : i+size])
		}
		last = r
	}
	return out.String()
}

func tieNumbers(text string) string {
	const near = 16
	var out strings.Builder
	last, written := ' ', 0
	for i, r := range text {
		previous := last
		if last = r; !unicode.IsDigit(previous) && r != '-' || unicode.IsDigit(r) {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		next, nextSize := utf8.DecodeRuneInString(text[i+size:])
		before, after := text[max(0, i-near):i], text[i+size:min(len(text), i+size+near)]
		ends := []int{i, i + size}
		switch {
		case !unicode.IsDigit(previous):
			if !unicode.IsSpace(previous) || !unicode.Is(unicode.Sc, next) || !isDigit(first(text[i+size+nextSize:])) {
				continue
			}
			ends = []int{i + size, i + size + nextSize}
		case !unicode.IsDigit(next):
			continue
		case strings.ContainsRune("-/:⁄", r):
		case r == '\n' && !wrappedGroup.MatchString(before+"\n"+after), !strings.ContainsRune(" \n\u00a0\u2007\u2009\u202f'’", r),
			!leadingGroup.MatchString(width.Fold.String(before)), !trailingGroup.MatchString(width.Fold.String(after)):
			continue
		}
		for _, end := range ends {
			out.WriteString(text[written:end] + tie)
			written = end
		}
	}
	return out.String() + text[written:]
}
