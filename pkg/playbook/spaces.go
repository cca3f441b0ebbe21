package playbook

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// oddSpace is a character that looks like a space or like nothing, and that YAML takes for text.
const oddSpace = `([\x{A0}\x{1680}\x{2000}-\x{200D}\x{202F}\x{205F}\x{2060}\x{3000}\x{FEFF}])`

var (
	// misplacedSpace finds one in the indentation, after a list's dash, or on either side of a key's colon.
	misplacedSpace = regexp.MustCompile(`^[ -]*` + oddSpace + `|(?:^[ -]*|[{,] *)[\w.-]+(?::` + oddSpace + `|` + oddSpace + `:)|[{\[,] *` + oddSpace + `\w+:`)
	quotedOrRemark = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|(?:^| )#.*`)
	opensText      = regexp.MustCompile(`[:-] +[|>][-+\d]* *$`)
	spaceNames     = map[string]string{
		"\u00a0": "a no-break space", "\u202f": "a narrow no-break space", "\u3000": "an ideographic space",
		"\u200b": "a zero-width space", "\ufeff": "a byte-order mark",
	}
)

// checkSpaces names the characters that come along when YAML is copied from a page or a document.
func (s *source) checkSpaces(text string) bool {
	textBeyond := -1
	for i, line := range strings.Split(text, "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if textBeyond >= 0 && (indent > textBeyond || indent == len(line)) {
			continue
		}
		line = quotedOrRemark.ReplaceAllString(line, "")
		if textBeyond = -1; opensText.MatchString(line) {
			textBeyond = indent
		}
		if match := misplacedSpace.FindStringSubmatch(line); match != nil {
			odd := cmp.Or(match[1:]...)
			s.failAt(i+1, fmt.Sprintf("this line has %s (%U), which YAML does not take for a space: use ordinary spaces",
				cmp.Or(spaceNames[odd], "an unusual space"), []rune(odd)[0]))
		}
	}
	return len(s.faults) == 0
}
