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
	if err := checkEffort(text, d.Format == Markdown); err != nil {
		return err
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

// The parser cannot be stopped, and its time grows with the square of the nesting of a line,
// of the brackets in a line and of the stars in a paragraph. These bound the sum of each, to seconds.
const (
	maxLines           = 500_000
	maxNestingSquared  = 20_000 * 20_000
	maxBracketsSquared = 20_000 * 20_000
	maxStarsSquared    = 50_000 * 50_000
)

func checkEffort(text string, markdown bool) error {
	if strings.Count(text, "\n") > maxLines {
		return fail(ErrTooLarge, "it has over %d lines", maxLines)
	}
	var nesting, brackets, stars, inParagraph int64
	for line := range strings.Lines(text) {
		marks := line[:len(line)-len(strings.TrimLeft(line, " \t>-*+0123456789.)"))]
		depth := int64(strings.Count(marks, ">") + strings.Count(marks, " ") + strings.Count(marks, "\t"))
		if nesting += depth * depth; !markdown {
			continue
		} else if strings.TrimSpace(line) == "" {
			inParagraph = 0
		}
		opened, marked := int64(strings.Count(line, "[")+strings.Count(line, "<")), int64(strings.Count(line, "*")+strings.Count(line, "_"))
		brackets, stars, inParagraph = brackets+opened*opened, stars+marked*(2*inParagraph+marked), inParagraph+marked
	}
	if nesting > maxNestingSquared || brackets > maxBracketsSquared || stars > maxStarsSquared {
		return fail(ErrTooSlow, "it has tens of thousands of marks of Markdown in one line or paragraph")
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
