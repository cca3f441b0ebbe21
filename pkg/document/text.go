package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n", "\ufeff", "")

func (d *Document) readText(data []byte) error {
	data, _, err := transform.Bytes(utf.BOMOverride(transform.Nop), data)
	text := lineBreaks.Replace(string(data))
	switch {
	case err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) || strings.HasPrefix(text, `{\rtf`):
		return fail(ErrUnsupported, "save it as one of them")
	case len(text) > maxTextBytes:
		return errTooMuchText()
	}
	d.Pages = []Page{{Text: text}}
	lines, openComment := render(tidy(text), d.Format == Markdown)
	d.OpenComment = openComment
	apart := true
	for i, shown := range lines {
		text := shown.margin + shown.text
		cut := strings.Contains(text, "\x00")
		// A tag may break a line, and then one with no words is only what the tags left.
		tagged := strings.Contains(text, "\n")
		for text := range strings.SplitSeq(strings.ReplaceAll(text, "\x00", ""), "\n") {
			switch text = strings.TrimRightFunc(text, unicode.IsSpace); {
			case tagged && !hasWords(text):
			case text == "" && !cut:
				apart = true
			default:
				b := shown.block(text)
				b.Line, b.Cut, b.Apart = i+1, cut, apart
				d.Blocks, apart = append(d.Blocks, b), false
			}
		}
	}
	return nil
}

var (
	atxHeading = regexp.MustCompile(`^ {0,3}(#{1,6})(?:[ \t]+(.*?)(?:[ \t]+#+)?)?$`)
	itemStart  = regexp.MustCompile(`^(\s*)(?:[-*+]|[0-9]+[.)])\s`)
)

func (l shownLine) block(text string) Block {
	b := Block{Text: text, Bold: l.bold, Link: l.linkEnd > 0 && l.linkEnd == len(l.text)}
	if l.code {
		b.Kind = Code
	} else if m := atxHeading.FindStringSubmatch(text); m != nil && (!l.escaped || strings.Contains(l.margin, "#")) {
		b.Kind, b.Level, b.Text = Heading, len(m[1]), m[2]
	} else if m := itemStart.FindStringSubmatch(text); m != nil {
		b.Kind, b.Level = Item, 1+(len(m[1])+1)/3
	} else if strings.HasPrefix(text, "|") {
		b.Kind = Row
	} else if strings.HasPrefix(text, "[^") && strings.Contains(text, "]:") {
		b.Kind = Note
	}
	return b
}
