package evidence

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// titleTokens is the longest line that its look alone can show to be a title.
const titleTokens = 14

var (
	// statement finds what makes a short line a rule or part of a sentence, and not the name of one.
	statement = regexp.MustCompile(`(?i)\b(?:is|are|was|were|be|has|have|must|may|shall|will|can|cannot|do|does)\b|` +
		`\b(?:the|a|an|of|in|to|for|by|and|or|with|from|on|at)$|^no |[,，:：] ?[^\pL ]|[，|$€£¥%]|,$|[0-9] *\pL|[不应须可]`)
	question = regexp.MustCompile(`(?i)^(?:what|who|when|where|how|why)\b|[?？]$`)
)

func hasWords(text string) bool { return strings.ContainsFunc(text, wordCharacter) }

func endsStatement(text string) bool {
	text = strings.TrimSpace(text)
	return words.EndsSentence(text) && !strings.HasSuffix(text, "?") && !strings.HasSuffix(text, "？")
}

// titleLike reports whether text is one short line that names a subject and says nothing of it.
func titleLike(text string) bool {
	text = strings.TrimLeft(strings.TrimSpace(text), " -–—:")
	first, _ := utf8.DecodeRuneInString(text)
	if !unicode.IsLetter(first) || unicode.IsLower(first) || strings.Contains(text, "\n") || words.Tokens(text) > titleTokens || endsStatement(text) {
		return false
	}
	return question.MatchString(text) || !statement.MatchString(text)
}

// titleCase reports whether text is like a title, and has a capital on each long word.
func titleCase(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if startsLower(word) && len(word) > len("with") {
			return false
		}
	}
	return titleLike(text)
}
