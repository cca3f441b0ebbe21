package words

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// EndsSentence reports whether text ends in a stop, a colon or a semicolon, inside any closing marks.
func EndsSentence(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `"'”’)）*_`))
	return strings.ContainsRune(".!?:;。！？：；", r)
}

var referenceLead = regexp.MustCompile(`(?i)(?:\b(?:clauses?|sections?|articles?|paragraphs?|see|under|in|of|to|than|by|within|version|day)|§|条款|[见照据按第])$`)

// LeadsToNumber reports whether a number after this text would be part of its sentence.
func LeadsToNumber(text string) bool { return referenceLead.MatchString(text[max(0, len(text)-40):]) }

var hedging = regexp.MustCompile(`(?i)\b(?:may|might|could|possibly|perhaps|potentially|depend(?:s|ing)? on|subject to|no guarantees?|` +
	`(?:cannot|can't) (?:be )?(?:guarantee|rule|certain|sure)\w*|not (?:legal|professional|financial) advice|consult (?:a|an|your)|` +
	`case.by.case|for reference only|at (?:its|their|your) (?:own )?(?:discretion|risk))\b|` +
	`可能|或许|也许|视情况|酌情|仅供参考|不排除|不保证|无法保证|不构成|建议咨询|具体情况`)

// The month, and "may not" as a prohibition, hedge nothing.
var notHedging = regexp.MustCompile(`\bMay\b|(?i:\b(?:may|could) not\b)|尽可能|不可能`)

// hedgeStems holds a part of each English hedge. They rule most sentences out far sooner than the patterns do.
var hedgeStems = strings.Fields("may might could possibl perhaps potential depend subject guarantee can advice consult case reference discretion risk")

// Hedged reports whether an English or Chinese sentence holds a reservation.
func Hedged(sentence string) bool {
	if folded, ascii := foldASCII(sentence); ascii && !slices.ContainsFunc(hedgeStems, func(stem string) bool { return strings.Contains(folded, stem) }) {
		return false
	}
	return hedging.MatchString(notHedging.ReplaceAllString(sentence, ""))
}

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
