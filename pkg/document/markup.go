package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

var (
	// A bracket after a word is an index in code, as in rows[i](x).
	link       = regexp.MustCompile(`(^|[^\w\]])!?\[([^\[\]]*)\](?:\((?:[^()\s]|\([^()\s]*\))*(?: +"[^"]*")?\)|\[[^\[\]]*\])`)
	autoLink   = regexp.MustCompile(`<(https?://[^<>\s]+|[^<>\s@]+@[^<>\s]+)>`)
	lineMarks  = regexp.MustCompile(`(?m)^[ \t]*(?:(?:#{1,6}|[-*+•]|>+)[ \t]+|>+$)+`)
	tableLine  = regexp.MustCompile(`(?m)^\|.*`)
	stress     = regexp.MustCompile("\\\\.|\\*+|_+|`+")
	typedDash  = regexp.MustCompile(`([\pL.,] ?)---?( ?\pL)`)
	typography = strings.NewReplacer("——", "—", "…", "...", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", `\|`, "|")
)

// WithoutMarkup returns the words that a reader sees in text that may be
// Markdown. It is no parser: an exhibit may as well be code or a log, and a quote
// is a fragment, so it drops only what cannot change a word or a number.
func WithoutMarkup(text string) string {
	if !strings.ContainsAny(text, "[<#-*+•>|\\_`&—…ﬀﬁﬂﬃﬄ") {
		return text
	}
	text = lineMarks.ReplaceAllString(text, "")
	text = tableLine.ReplaceAllStringFunc(text, func(row string) string { return strings.ReplaceAll(row, "|", "  ") })
	text = autoLink.ReplaceAllString(link.ReplaceAllString(text, "$1$2"), "$1")
	text = htmlTag.ReplaceAllStringFunc(text, func(tag string) string {
		switch name := strings.ToLower(htmlTag.FindStringSubmatch(tag)[2]); {
		case name == "sup" || name == "sub":
			return tag
		case slices.Contains(inlineElements, name):
			return ""
		case slices.Contains(blockElements, name):
			return "  "
		}
		return tag
	})
	return typography.Replace(typedDash.ReplaceAllString(unescape(withoutStress(text)), "$1—$2"))
}

// withoutStress drops the marks of emphasis and code, but not those of 2*3, 2 * 3 or order_id.
func withoutStress(text string) string {
	var out strings.Builder
	written := 0
	for _, m := range stress.FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:m[0]])
		after, _ := utf8.DecodeRuneInString(text[m[1]:])
		inWord := func(r rune) bool { return unicode.IsLetter(r) && !words.Unspaced(r) || unicode.IsDigit(r) }
		if text[m[0]] == '\\' || inWord(before) && inWord(after) || unicode.IsSpace(before) && unicode.IsSpace(after) {
			continue
		}
		out.WriteString(text[written:m[0]])
		written = m[1]
	}
	return out.String() + text[written:]
}
