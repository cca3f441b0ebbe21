package ledger

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Who acts is a name, and this file alone says when two names are one person. Each way in gives the name that it
// knows: a token's, a signed-in account's, or else one that was typed.

const maxPersonBytes = 100

// Person returns what two spellings of one name share. It sets aside case, spaces, Unicode forms and invisible characters.
func Person(name string) string {
	const blankBraille = '\u2800'
	visible := strings.Map(func(r rune) rune {
		if r == blankBraille || unicode.In(r, unicode.White_Space, unicode.C, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	// Turkish has an i without a dot, and a capital with one.
	return norm.NFKC.String(strings.NewReplacer("ı", "i", "i\u0307", "i").Replace(norm.NFKD.String(cases.Fold().String(visible))))
}

// SamePerson reports whether two names are one person's. Nobody is the same as an unknown person.
func SamePerson(a, b string) bool {
	person := Person(a)
	return person != "" && person == Person(b)
}

// CheckPerson refuses what cannot go on record as a person's name.
func CheckPerson(name string) error {
	if len(name) > maxPersonBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || Person(name) == "" {
		return Invalid("by", "a name is needed: printable text of up to %d bytes", maxPersonBytes)
	}
	return nil
}
