package document

import (
	"regexp"
	"strings"
)

var (
	hardSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u200b", "")
	// margin is the start of a line, up to the text of its heading or item.
	margin     = regexp.MustCompile(`(?m)^(?:[ \t\x{a0}\x{202f}\x{200b}]|(?:#{1,6}|[-*+>]|[0-9]+[.)])[ \x{a0}\x{202f}])+`)
	colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	starBox    = regexp.MustCompile(`(?m)^\*{10,}\n(?:\* .* \*\n)+\*{10,}$`)
	boxSides   = regexp.MustCompile(`(?m)^\*+ {0,2}| *\*$`)
)

// tidy removes what a word processor, a terminal or a decoration puts in the way of a line's number.
func tidy(policy string) string {
	policy = colourCode.ReplaceAllString(policy, "")
	if strings.ContainsAny(policy, "\u00a0\u202f\u200b") {
		policy = margin.ReplaceAllStringFunc(policy, hardSpaces.Replace)
	}
	if strings.Contains(policy, "****") {
		policy = starBox.ReplaceAllStringFunc(policy, func(box string) string { return boxSides.ReplaceAllString(box, "") })
	}
	return policy
}
