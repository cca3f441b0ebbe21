package evidence

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/gavel/gavel/internal/text/words"
)

// passageTokens is the most that one passage of an exhibit takes.
const passageTokens = 300

func passageID(id string, n int) string {
	if n == 1 {
		return id
	}
	return id + "#" + strconv.Itoa(n)
}

// cutPassages cuts text between sentences, or between the words of a long
// sentence, into pieces of about limit tokens at most. They join back into text.
func cutPassages(text string, limit int) []string {
	if words.Tokens(text) <= limit {
		return []string{text}
	}
	var passages []string
	start, end, tokens := 0, 0, 0
	add := func(piece string) {
		size := words.Tokens(piece)
		if tokens > 0 && tokens+size > limit && strings.TrimSpace(piece) != "" {
			passages = append(passages, text[start:end])
			start, tokens = end, 0
		}
		end, tokens = end+len(piece), tokens+size
	}
	for iter := sentences.FromString(text); iter.Next(); {
		if sentence := iter.Value(); words.Tokens(sentence) <= limit {
			add(sentence)
		} else {
			for sentence != "" {
				n := pieceEnd(sentence, limit)
				add(sentence[:n])
				sentence = sentence[n:]
			}
		}
	}
	return append(passages, text[start:])
}

// pieceEnd returns the offset after the first space or Chinese comma, or after limit characters with neither.
func pieceEnd(text string, limit int) int {
	end := 0
	for count := 0; end < len(text) && count < limit; count++ {
		r, size := utf8.DecodeRuneInString(text[end:])
		if end += size; unicode.IsSpace(r) || strings.ContainsRune("，、；", r) {
			break
		}
	}
	return end
}
