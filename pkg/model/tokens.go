package model

import (
	"strings"
	"unicode"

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
