package console

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/text/words"
)

// span is the bytes of a source that one citation quotes.
type span struct {
	start, end int
	anchor     string
}

// folded is a text as quotes are matched against it, with the way back to the original.
type folded struct {
	original, text string
	// starts and ends hold, for each byte of text, the bounds of the character that it came from.
	starts, ends []int
	loose        bool
}

// unread is markup with letters in it that a reader does not see: a link's address, a tag or an entity.
var unread = regexp.MustCompile(`\]\([^()]*\)|</?[a-zA-Z][^<>@:]*>|&#?\w+;`)

func fold(original string) folded { return foldAs(original, false) }

// foldAs keeps only letters and digits if it is loose, since a quote verifies in spite of other dashes and of markup.
func foldAs(original string, loose bool) folded {
	f, form, seen := folded{original: original, loose: loose}, norm.NFC, original
	if loose {
		form, seen = norm.NFKC, unread.ReplaceAllStringFunc(original, func(markup string) string { return strings.Repeat(" ", len(markup)) })
	}
	var text []byte
	for start := 0; start < len(seen); {
		end := start + max(1, form.NextBoundaryInString(seen[start:], true))
		for _, r := range form.String(seen[start:end]) {
			if r = words.FoldRune(r); r != -1 && r != ' ' && (!loose || unicode.In(r, unicode.L, unicode.M, unicode.N)) {
				text = utf8.AppendRune(text, r)
			}
		}
		for len(f.starts) < len(text) {
			f.starts, f.ends = append(f.starts, start), append(f.ends, end)
		}
		start = end
	}
	f.text = string(text)
	return f
}

// find returns where a quote stands, preferring a place where it cuts no word or number. It is empty if there is none.
func (f folded) find(quote string) (found span) {
	wanted := foldAs(strings.TrimSuffix(quote, "…"), f.loose).text
	for from := 0; wanted != ""; from++ {
		i := strings.Index(f.text[from:], wanted)
		if i < 0 {
			break
		}
		from += i
		here := span{start: f.starts[from], end: f.ends[from+len(wanted)-1]}
		if !f.cuts(here.start) && !f.cuts(here.end) {
			return here
		}
		if found.end == 0 {
			found = here
		}
	}
	return found
}

// place is find for a quote that is known to be there, if perhaps with other marks.
func (f folded) place(quote string) span {
	if found := f.find(quote); found.end > 0 {
		return found
	}
	return foldAs(f.original, true).find(quote)
}

func (f folded) cuts(offset int) bool {
	inWord := func(r rune) bool { return unicode.IsDigit(r) || unicode.IsLetter(r) && !words.Unspaced(r) }
	before, _ := utf8.DecodeLastRuneInString(f.original[:offset])
	after, _ := utf8.DecodeRuneInString(f.original[offset:])
	return inWord(before) && inWord(after)
}

// run is a stretch of a source that the same citations quote.
type run struct {
	Text string
	// Starts are the anchors of the citations that begin here, and Within those of all that cover it.
	Starts, Within []string
}

// runsOf cuts a text wherever a span begins or ends, since spans may overlap.
func runsOf(text string, spans []span) []run {
	cuts := []int{0, len(text)}
	for _, s := range spans {
		cuts = append(cuts, s.start, s.end)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	var runs []run
	for i, start := range cuts[:len(cuts)-1] {
		r := run{Text: text[start:cuts[i+1]]}
		for _, s := range spans {
			if s.start == start {
				r.Starts = append(r.Starts, s.anchor)
			}
			if s.start <= start && start < s.end {
				r.Within = append(r.Within, s.anchor)
			}
		}
		runs = append(runs, r)
	}
	return runs
}
