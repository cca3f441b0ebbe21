package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

var bullet = regexp.MustCompile(`^[\s>]*[-*+•] `)

func (l line) listed() bool { return bullet.MatchString(l.text) || itemLabel.MatchString(l.text) }

// topicsOf joins each paragraph with the list, table or listing that follows it. Formats differ on whether a blank line comes between.
func topicsOf(pieces []piece) [][]line {
	var topics [][]line
	for _, p := range pieces {
		if len(p.lines) == 0 {
			continue
		}
		first := p.lines[0]
		if n := len(topics); n > 0 {
			last := topics[n-1][len(topics[n-1])-1]
			if first.listed() || isRow(first.text) || first.code || first.indent > topics[n-1][0].indent+1 || tableNote.MatchString(first.text) && slices.ContainsFunc(topics[n-1], func(l line) bool { return isRow(l.text) }) ||
				strings.HasSuffix(last.text, ":") || strings.HasSuffix(last.text, "：") {
				topics[n-1] = append(append(topics[n-1], line{}), p.lines...)
				continue
			}
		}
		topics = append(topics, append([]line(nil), p.lines...))
	}
	return topics
}

// passage is a part of a section.
type passage struct {
	start line
	text  string
}

// packTopics cuts a section between topics, and within one only if it is long by itself.
func packTopics(topics [][]line) []passage {
	var passages []passage
	room := 0
	for _, topic := range topics {
		text := unwrap(topic)
		size := words.Tokens(strings.Join(strings.Fields(text), " "))
		switch {
		case size <= room:
			passages[len(passages)-1].text += "\n\n" + text
			room -= size
		case size <= 2*passageTokens:
			passages, room = append(passages, passage{topic[0], text}), passageTokens-size
		default:
			rest := topic
			for _, part := range cutBetweenRows(text, passageTokens) {
				passages = append(passages, passage{rest[0], strings.TrimSpace(part)})
				// A repeated header makes this an estimate of the next part's line.
				for left := len(part); len(rest) > 1 && (left > len(rest[0].text) || rest[0].text == ""); rest = rest[1:] {
					left -= len(rest[0].text) + 1
				}
			}
			room = 0
		}
	}
	return passages
}

// wrappedRunes is the shortest line that may have ended only for lack of room.
const wrappedRunes = 45

// unwrap writes each sentence on one line, and a list without blank lines, so that every format is cut in the same places.
func unwrap(lines []line) string {
	var text strings.Builder
	for i, l := range lines {
		if i > 0 {
			above := lines[i-1]
			first, _ := utf8.DecodeRuneInString(strings.TrimSpace(l.text))
			switch {
			case l.text == "" && i+1 < len(lines) && lines[i+1].listed():
				continue
			case l.text == "" || l.opens || l.code || above.code || l.listed() || isRow(l.text) || isRow(above.text) || utf8.RuneCountInString(above.text) < wrappedRunes:
				text.WriteByte('\n')
			case words.Unspaced(first):
				l.text = strings.TrimSpace(l.text)
			default:
				l.text = " " + strings.TrimSpace(l.text)
			}
		}
		text.WriteString(l.text)
	}
	return strings.TrimSpace(text.String())
}
