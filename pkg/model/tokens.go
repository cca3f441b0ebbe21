package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/pkg/ledger"
)

// tokens is one request's count. input includes cached and written.
type tokens struct {
	input, cached, written, output int
}

// usage is the count as one call.
func (t tokens) usage(price Price) ledger.Usage {
	return ledger.Usage{Calls: 1, InputTokens: t.input, CachedTokens: t.cached, OutputTokens: t.output, Cost: price.of(t)}
}

// likelyTokens errs a little high, for budgets and for replies that give no count.
func likelyTokens(text string) int {
	sevenths := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			sevenths += 2
		case isUnspaced(r):
			sevenths += 7
		default:
			sevenths += 4
		}
	}
	return (sevenths + 6) / 7
}

// fewestTokens is about what the most compact tokenizer needs: one token a word, one for two
// Chinese characters, and none for punctuation or white space, long runs of which merge.
func fewestTokens(text string) int {
	words, unspaced, run := 0, 0, 0
	for _, r := range text {
		switch {
		case r == ' ':
			run = 0
		case r >= utf8.RuneSelf && isUnspaced(r):
			unspaced++
			run = 0
		case 'a' <= r && r <= 'z' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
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

func isUnspaced(r rune) bool {
	return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// isLooping reports a text that ends in white space or in one passage over and over. A higher
// cap would only buy more of it.
func isLooping(text string) bool {
	const blankTail, longestPassage, leastRepeats, leastSpan = 64, 400, 4, 120
	if len(text)-len(strings.TrimRightFunc(text, unicode.IsSpace)) >= blankTail {
		return true
	}
	for period := 1; period <= longestPassage; period++ {
		span := max(period*leastRepeats, leastSpan)
		if span > len(text) {
			return false
		}
		if tail := text[len(text)-span:]; tail[period:] == tail[:span-period] {
			return true
		}
	}
	return false
}
