package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

// readObject reads the object that starts text, and returns it as valid JSON with its length in
// text. It mends only slips with one possible meaning: single quotes, bare keys, trailing commas,
// raw line breaks and Python's constants. General repair libraries also close cut-off strings and
// guess at stray quotes, which yields answers that the model never gave.
func readObject(text string) (object []byte, length int, ok bool) {
	depth := 0
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '"' || c == '\'':
			var read int
			object, read = appendString(object, text[i:])
			i += read
		case isWordByte(c):
			start := i
			for i < len(text) && isWordByte(text[i]) {
				i++
			}
			word := text[start:i]
			if strings.HasPrefix(strings.TrimLeft(text[i:], " "), ":") {
				word = `"` + word + `"`
			} else if constant, known := pythonWords[word]; known {
				word = constant
			}
			object = append(object, word...)
		case c == '}' || c == ']':
			object = append(bytes.TrimSuffix(bytes.TrimRight(object, " \t\r\n"), []byte(",")), c)
			i++
			if depth--; depth == 0 {
				return object, i, json.Valid(object)
			}
		default:
			if c == '{' || c == '[' {
				depth++
			}
			object = append(object, c)
			i++
		}
	}
	return nil, 0, false
}

// appendString copies the quoted string that starts text, and says how many bytes it read.
func appendString(out []byte, text string) ([]byte, int) {
	out = append(out, '"')
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			return append(out, '"'), i + 1
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\'' {
				out = append(out, '\\')
			}
			out = append(out, text[i])
		case c == '"':
			out = append(out, '\\', '"')
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return out, len(text)
}

func isWordByte(c byte) bool {
	return c == '_' || ('0' <= c && c <= '9') || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}
