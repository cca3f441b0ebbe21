package document

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n", "\ufeff", "")

func (d *Document) readText(data []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := lineBreaks.Replace(string(data))
	switch {
	case err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) || strings.HasPrefix(text, `{\rtf`):
		return fail(ErrUnsupported, "save it as one of them")
	case len(text) > maxTextBytes:
		return errTooMuchText()
	}
	d.Pages = []Page{{Text: text}}
	for n, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) != "" {
			d.Blocks = append(d.Blocks, Block{Text: line, Line: n + 1})
		}
	}
	return nil
}
