package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// longestIndent bounds the look back over white space, and with it the time to read a runaway reply.
const longestIndent = 128

var (
	pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}
	// Models mix the two kinds of quote around one key.
	curlyKey = regexp.MustCompile(`^["“”„‘’]([\pL\pN_-]{1,64})["“”‘’] ?:`)
)

// curlyAhead spares most keys the regular expression. Every curly quote starts with the same byte.
func curlyAhead(text string) bool {
	const longestKey = 64*utf8.UTFMax + 2
	return strings.IndexByte(text[:min(len(text), longestKey)], "“"[0]) >= 0
}

// readObject reads the object that starts text, and returns it as valid JSON with its length in
// text. It mends only slips with one possible meaning: single or curly quotes, bare keys, trailing
// commas, raw line breaks and Python's constants. General repair libraries also close cut-off strings and
// guess at stray quotes, which yields answers that the model never gave.
func readObject(text string) (object []byte, length int, ok bool) {
	var open []byte
	for i := 0; i < len(text); {
		var key []string
		if expectsKey(object, open) && text[i] > ' ' && curlyAhead(text[i:]) {
			key = curlyKey.FindStringSubmatch(text[i:])
		}
		switch c := text[i]; {
		case key != nil:
			object = append(appendJSON(object, key[1]), ':')
			i += len(key[0])
		case strings.HasPrefix(text[i:], "“"):
			inner, closed := curlyString(text[i:])
			quoted := "'" + strings.ReplaceAll(inner, "'", `\'`) + "'"
			var read int
			if object, read = appendString(object, quoted); !closed || read < len(quoted) {
				return nil, 0, false
			}
			i += len("“") + len(inner) + len("”")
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
			if open = open[:len(open)-1]; len(open) == 0 {
				return object, i, json.Valid(object)
			}
		default:
			if c == '{' || c == '[' {
				open = append(open, c)
			}
			object = append(object, c)
			i++
		}
	}
	return nil, 0, false
}

func expectsKey(object, open []byte) bool {
	if len(open) == 0 || open[len(open)-1] != '{' {
		return false
	}
	last := bytes.TrimRight(object[max(len(object)-longestIndent, 0):], " \t\r\n")
	return len(last) > 0 && (last[len(last)-1] == '{' || last[len(last)-1] == ',')
}

// curlyString gives what lies between the curly quote that starts text and its partner.
func curlyString(text string) (inner string, closed bool) {
	depth := 0
	for i, r := range text {
		switch r {
		case '“':
			depth++
		case '”':
			if depth--; depth == 0 {
				return text[len("“"):i], true
			}
		}
	}
	return "", false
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
