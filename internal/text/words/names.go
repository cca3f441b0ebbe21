package words

import (
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// NameKey is equal for two spellings of one name, such as already_refunded, alreadyRefunded and Already Refunded.
// Facts, tags, masks, columns and exhibits are all matched by it. Dots part a path and stay, as does
// a separator that does not join two words: A- is not A, and 1-12 is not 11-2.
func NameKey(name string) string {
	runes := []rune(Fold(name))
	separates := func(r rune) bool { return r == ' ' || r == '_' || unicode.Is(unicode.Pd, r) }
	var key strings.Builder
	var last rune
	for i, r := range runes {
		switch {
		case !separates(r):
			if i > 0 && separates(runes[i-1]) && unicode.IsDigit(last) && unicode.IsDigit(r) {
				key.WriteByte('-')
			}
			key.WriteRune(r)
			last = r
		case r != ' ' && r != '_' && (i == 0 || i == len(runes)-1):
			key.WriteByte('-')
		}
	}
	return key.String()
}

// SameName reports whether two names are spellings of one.
func SameName(a, b string) bool { return a == b || NameKey(a) == NameKey(b) }

// Nearest returns the known name that is fewest edits away, and their number.
func Nearest(name string, known []string) (string, int) {
	name = strings.ToLower(name)
	best, fewest := "", 0
	for _, candidate := range known {
		if edits := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); best == "" || edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best, fewest
}
