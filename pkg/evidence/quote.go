package evidence

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/words"
)

// reading is a text made ready for matching quotes against.
type reading struct {
	// text is folded, and keeps a space only where losing it would join two words or two numbers.
	text string
	// edges are the offsets, ascending, at which a quote may begin or end.
	edges []int
}

func read(text string) reading {
	atoms := words.Atoms(text)
	var out strings.Builder
	edges := make([]int, 1, len(atoms)+1)
	var last rune
	for _, atom := range atoms {
		next, _ := utf8.DecodeRuneInString(atom)
		if spacedLetter(last) && spacedLetter(next) || unicode.IsDigit(next) && (unicode.IsDigit(last) || strings.ContainsRune(".,", last)) {
			out.WriteByte(' ')
			edges = append(edges, out.Len())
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
		if from += i; r.edge(from) && r.edge(from+len(quote.text)) {
			return true
		}
	}
	return false
}

func (r reading) edge(offset int) bool {
	_, ok := slices.BinarySearch(r.edges, offset)
	return ok
}

type lazyReading struct {
	once sync.Once
	reading
}

// reading covers the whole of an exhibit, so that a quote may run across its passages.
func (p place) reading() reading {
	lazy := &p.part.readings[p.n]
	lazy.once.Do(func() { lazy.reading = read(p.whole().Text) })
	return lazy.reading
}
