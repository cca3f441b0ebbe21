// Package render writes results, debates and events for a person at a terminal.
package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/rivo/uniseg"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/caseview"
)

// Safe spells out every character that could drive a terminal or reorder a line. It keeps line feeds.
func Safe(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case drivesTerminal(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func drivesTerminal(r rune) bool {
	return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// JSON encodes a value on one line. It escapes all that Safe does, some of which JSON would let stand.
func JSON(value any) (string, error) {
	var out strings.Builder
	encoded, err := exactjson.Marshal(value)
	for _, r := range string(encoded) + "\n" {
		if drivesTerminal(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String(), err
}

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// page collects lines. All text goes through line, so none can start a line of its own.
type page struct{ strings.Builder }

func (p *page) line(depth int, format string, args ...any) {
	margin := strings.Repeat("  ", depth)
	text := strings.TrimRight(Safe(fmt.Sprintf(format, args...)), " \n")
	_, _ = p.WriteString(margin + strings.ReplaceAll(text, "\n", "\n"+margin+"  | ") + "\n")
}

// labelled leaves out a line that has no text.
func (p *page) labelled(depth int, label, text string) {
	if text != "" {
		p.line(depth, "%s: %s", label, text)
	}
}

func (p *page) gap() { _ = p.WriteByte('\n') }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// column pads text to a width in terminal cells.
func column(text string, width int) string {
	text = Safe(oneLine(text))
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text))+2)
}

// pairs lists a map in the order of its keys.
func pairs[V any](values map[string]V) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, key+" "+caseview.Written(values[key]))
	}
	return strings.Join(parts, ", ")
}

func joinSet(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
