// Package words holds the text helpers that citation checks, retrieval and the stop signals share.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	segments "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Split cuts text into words, white space and punctuation, with each Chinese
// character alone. Joining the tokens gives the text back.
func Split(text string) []string {
	var tokens []string
	for iter := segments.FromString(text); iter.Next(); {
		tokens = append(tokens, iter.Value())
	}
	return tokens
}

// Fold evens out white space, width, case and quotation marks. It stops short
// of compatibility forms, which would turn 10² into 102.
func Fold(text string) string {
	if folded, ascii := foldASCII(text); ascii {
		return folded
	}
	var out strings.Builder
	out.Grow(len(text))
	var last rune
	spaced := false
	for _, r := range norm.NFC.String(text) {
		switch r = FoldRune(r); r {
		case -1:
		case ' ':
			spaced = last != 0
		default:
			if spaced && !Unspaced(last) && !Unspaced(r) {
				out.WriteByte(' ')
			}
			out.WriteRune(r)
			last, spaced = r, false
		}
	}
	// Half-width kana carry their voicing as a separate mark.
	return norm.NFC.String(out.String())
}

// foldASCII is Fold for the commonest text, which needs no tables.
func foldASCII(text string) (folded string, ascii bool) {
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		switch {
		case c >= utf8.RuneSelf || c == 0:
			return "", false
		case c == ' ' || '\t' <= c && c <= '\r':
			if len(out) == 0 || out[len(out)-1] == ' ' {
				continue
			}
			c = ' '
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		case c == '"':
			c = '\''
		}
		out = append(out, c)
	}
	return strings.TrimSuffix(string(out), " "), true
}

// FoldRune folds one character: any white space to ' ', any quotation mark to
// an apostrophe, and a character of no width to -1.
func FoldRune(r rune) rune {
	if r >= utf8.RuneSelf {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		if plain := width.LookupRune(r).Folded(); plain != 0 {
			r = plain
		}
	}
	switch {
	case r >= 'a' && r <= 'z':
		return r
	case unicode.IsSpace(r):
		return ' '
	case r == '"' || r >= utf8.RuneSelf && unicode.Is(unicode.Quotation_Mark, r):
		return '\''
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// Unspaced reports whether r is of a script in which spaces do not mark off words.
func Unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// Clip cuts text to at most runes characters, of which the last is … when it was cut.
func Clip(text string, runes int) string {
	if runes <= 0 {
		return ""
	}
	count, cut := 0, 0
	for i := range text {
		if count++; count == runes {
			cut = i
		} else if count > runes {
			return text[:cut] + "…"
		}
	}
	return text
}
