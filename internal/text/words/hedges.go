package words

import (
	"regexp"
	"slices"
	"strings"
)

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
