package words

import (
	"regexp"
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
