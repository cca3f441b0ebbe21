package words

import (
	"unicode"
	"unicode/utf8"
)

// asciiQuarters is a table because a branch at each space is mispredicted, and every prompt passes through it.
var asciiQuarters = func() (table [utf8.RuneSelf]byte) {
	for r := range rune(utf8.RuneSelf) {
		if table[r] = 2; r == ' ' || unicode.IsLetter(r) {
			table[r] = 1
		}
	}
	return table
}()

// Tokens estimates how many model tokens text takes. It decides what fits in a prompt.
func Tokens(text string) int {
	quarters := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			quarters += int(asciiQuarters[r])
		case r < 0x0E00:
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// LikelyTokens errs a little high, for budgets and for replies that give no count.
func LikelyTokens(text string) int {
	sevenths := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			sevenths += 2
		case isIdeograph(r):
			sevenths += 7
		default:
			sevenths += 4
		}
	}
	return (sevenths + 6) / 7
}

// FewestTokens is about what the most compact tokenizer needs: one token a word, one for two
// Chinese characters, and none for punctuation or white space, long runs of which merge.
func FewestTokens(text string) int {
	words, unspaced, run := 0, 0, 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			// With no branch on the letter, which a processor cannot foresee.
			inWord := int(asciiInWord[r])
			words += inWord & ((run&15 - 1) >> 4)
			run = (run + 1) * inWord
		case isIdeograph(r):
			unspaced++
			run = 0
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if run%16 == 0 {
				words++
			}
			run++
		default:
			run = 0
		}
	}
	return words + unspaced/2
}

func isIdeograph(r rune) bool {
	return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

var asciiInWord = func() (table [utf8.RuneSelf]uint8) {
	for r := range rune(utf8.RuneSelf) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			table[r] = 1
		}
	}
	return table
}()
