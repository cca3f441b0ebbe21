package evidence

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/text/words"
)

var (
	// maskedRun is [masked], or the part of it that is left at either end of a quote.
	maskedRun = regexp.MustCompile(`(?:\[|^)masked(?:\]|$)|^\]|\[$`)
)

// Contains reports whether the source exists and holds the quote's words, folded
// and in order. It applies none of Resolve's other rules, and so suits a citation
// that was verified under earlier ones. The quote may end in … where it was
// clipped, may be a fact written "name: value", and [masked] in it stands for any text.
func (s *Set) Contains(source, quote string) bool {
	found := s.lookUp(source)
	// Where an exhibit is cut depends on what is masked in it, so a passage stands for the whole.
	if whole, ok := s.exactly(words.WholeID(source)); ok && strings.HasPrefix(source, evidenceKind) {
		found = append(found, whole)
	} else if len(found) != 1 {
		return false
	}
	squeezed := squeeze(quote)
	for _, p := range found {
		if _, held := p.spelling(quote); held {
			return true
		}
		text := squeeze(p.whole().Text)
		for _, wanted := range append(factValues(p.source().ID, squeezed, squeeze), squeezed) {
			if text != "" && inOrder(text, wanted) {
				return true
			}
		}
	}
	return false
}

// squeeze folds text and drops its spaces. Letters are taken apart, since a clip may fall before an accent.
func squeeze(text string) string {
	return norm.NFD.String(strings.ReplaceAll(words.Fold(text), " ", ""))
}

func inOrder(text, quote string) bool {
	if clipped := strings.TrimSuffix(quote, "…"); clipped != "" {
		quote = clipped
	}
	for _, piece := range maskedRun.Split(quote, -1) {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}
