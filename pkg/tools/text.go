package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/exactjson"
)

// null is how a missing SQL value reads.
const null = "NULL"

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// compactJSON drops white space and needless escapes, and keeps key order and
// digits. Text written as \u5f20 could be neither quoted nor masked.
func compactJSON(data []byte) (string, bool) {
	var compact bytes.Buffer
	if json.Compact(&compact, data) != nil {
		return "", false
	}
	return jsonString.ReplaceAllStringFunc(compact.String(), func(literal string) string {
		var text string
		if !strings.Contains(literal, `\`) || json.Unmarshal([]byte(literal), &text) != nil {
			return literal
		}
		plain, _ := exactjson.Marshal(text) // It is a string.
		return string(plain)
	}), true
}

// table writes rows as "column: value" lines, with a blank line between rows.
type table struct {
	text     strings.Builder
	maxBytes int
}

func (t *table) add(columns, values []string) error {
	separator := "\n\n"
	for i, column := range columns {
		if t.text.Len() > 0 {
			t.text.WriteString(separator)
		}
		separator = "\n"
		t.text.WriteString(cell(column) + ": " + values[i])
		if t.text.Len() > t.maxBytes {
			return errTooLarge
		}
	}
	return nil
}

func (t *table) String() string { return cmp.Or(t.text.String(), "no rows") }

// cell quotes text that could pass for another line or for a missing value.
func cell(text string) string {
	breaksLine := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
	switch {
	case !isText(text):
		return fmt.Sprintf("(%d bytes of binary data)", len(text))
	case strings.TrimSpace(text) == "" || text == null || strings.ContainsFunc(text, breaksLine):
		return strconv.QuoteToGraphic(text)
	}
	return text
}
