package words

import (
	"slices"
	"strings"
	"unicode"
)

// PathKey is NameKey for a path whose dots may have been lost, as when customer.phone heads a column as Customer Phone.
func PathKey(path string) string { return NameKey(strings.ReplaceAll(path, ".", " ")) }

// Under reports whether a dotted path is another, or lies within it, however either is spelt.
func Under(path, outer string) bool {
	key := PathKey(outer)
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		if PathKey(path[:end]) == key {
			return true
		}
	}
	return false
}

// NearMiss reports whether a name looks like a slip for another that it does not spell.
// The longer the name, the more it may differ. Names that differ in a number, as line1 and line2 do, are meant to.
func NearMiss(name, meant string) bool {
	a, b := []rune(PathKey(name)), []rune(PathKey(meant))
	digits := func(key []rune) string {
		return string(slices.DeleteFunc(slices.Clone(key), func(r rune) bool { return !unicode.IsDigit(r) }))
	}
	if len(b) < 5 || len(a) > len(b)+2 || len(a) < len(b)-2 || digits(a) != digits(b) {
		return false
	}
	_, edits := Nearest(string(a), []string{string(b)})
	slices.Sort(a)
	slices.Sort(b)
	swapped := slices.Equal(a, b)
	return edits == 1 || edits == 2 && (swapped || len(b) >= 12)
}
