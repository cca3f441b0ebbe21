package words

import (
	"slices"
	"strings"
)

// afterNegation holds what starts a new clause, and so ends a negation's reach. A comma does not: "no liquid, impact or repair".
var afterNegation = setOf(`. ; ! ? — but yet though although since after because when while until then so i we he she they my
	。 ； ！ ？ 但`)

// Mentions looks in text for words or phrases. It reports whether any stands there plainly, and
// whether any stands after a negation in its clause. A word may have an English -s, -ed or -ing.
func Mentions(text string, phrases []string) (affirmed, denied bool) {
	atoms := Atoms(text)
	negated := make([]bool, len(atoms)+1)
	for i, atom := range atoms {
		ends := afterNegation[atom] || i > 0 && atoms[i-1] == "," && (atom == "it" || atom == "the")
		negated[i] = negated[i] && !ends
		negated[i+1] = negated[i] || Negations(atom) > 0 && !strings.Contains(atom, "-")
	}
	for _, phrase := range phrases {
		wanted := Atoms(phrase)
		for i := 0; len(wanted) > 0 && i+len(wanted) <= len(atoms); i++ {
			if slices.EqualFunc(atoms[i:i+len(wanted)], wanted, inflects) {
				affirmed, denied = affirmed || !negated[i], denied || negated[i]
			}
		}
	}
	return affirmed, denied
}

// inflects is narrower than a stemmer, which takes "customer" for "custom".
func inflects(word, base string) bool {
	if strings.Contains(word, "-") && word != base {
		return slices.ContainsFunc(strings.Split(word, "-"), func(part string) bool { return inflects(part, base) })
	}
	last := base[len(base)-1:]
	ending, ok := strings.CutPrefix(word, strings.TrimRight(base, "ey"))
	if last == "e" || last == "y" {
		return word == base || ok && slices.Contains([]string{last + "s", last + "ed", last + "ing", "ed", "ing", "ies", "ied"}, ending)
	}
	return ok && slices.Contains([]string{"", "s", "es", "ed", "ing", last + "ed", last + "ing"}, ending)
}
