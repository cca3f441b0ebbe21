package words

import (
	"regexp"
	"slices"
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

// The shapes of names that several formats share.
var (
	// IsName is for what a user names: a playbook, a model, a webhook.
	IsName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`).MatchString
	// IsSubjectToken is for a name as it stands in a NATS subject.
	IsSubjectToken = regexp.MustCompile(`^[a-z0-9_-]{1,200}$`).MatchString
	// IsIdentifier is for an environment variable or an argument.
	IsIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString
	// IsPath is for the dotted path of a fact.
	IsPath = regexp.MustCompile(`^\w+(\.\w+)*$`).MatchString
)

var passageNumber = regexp.MustCompile(`#\d+$`)

// WholeID takes a passage's id, such as evidence:report#2, to that of the source that it is cut from.
func WholeID(id string) string { return passageNumber.ReplaceAllString(id, "") }
