package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// longRunBytes is longer than any word or number that a person writes.
const longRunBytes = 200

// reading is a text made ready for matching quotes against.
type reading struct {
	// text is folded, and keeps a space only where losing it would join two words or two numbers.
	text string
	// edges are the offsets, ascending, at which a quote may begin or end.
	edges []int
}

func read(text string) reading {
	pieces := words.Pieces(text)
	var out strings.Builder
	edges := make([]int, 1, len(pieces)+1)
	var last rune
	for _, piece := range pieces {
		atom := piece.Text
		next, _ := utf8.DecodeRuneInString(atom)
		if piece.Tied && len(edges) > 1 {
			edges = edges[:len(edges)-1]
		}
		if spacedLetter(last) && spacedLetter(next) || unicode.IsDigit(next) && (unicode.IsDigit(last) || strings.ContainsRune(".,", last)) {
			if out.WriteByte(' '); !piece.Tied {
				edges = append(edges, out.Len())
			}
		}
		out.WriteString(atom)
		edges = append(edges, out.Len())
		last, _ = utf8.DecodeLastRuneInString(atom)
	}
	return reading{text: out.String(), edges: edges}
}

func spacedLetter(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsMark(r)) && !words.Unspaced(r)
}

func wordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// holds reports whether quote occurs in r without cutting a word or a number.
func (r reading) holds(quote reading) bool {
	for from := 0; quote.text != ""; from++ {
		i := strings.Index(r.text[from:], quote.text)
		if i < 0 {
			break
		}
		if from += i; r.edge(from) && (r.edge(from+len(quote.text)) || r.longRun(from+len(quote.text))) {
			return true
		}
	}
	return false
}

func (r reading) edge(offset int) bool {
	_, ok := slices.BinarySearch(r.edges, offset)
	return ok
}

// longRun reports whether offset is so far into a word or a number that a quote had to be clipped inside it.
func (r reading) longRun(offset int) bool {
	i, _ := slices.BinarySearch(r.edges, offset)
	return i > 0 && offset-r.edges[i-1] >= longRunBytes
}
