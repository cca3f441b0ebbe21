package words

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	dataURL = regexp.MustCompile(`(?i)\bdata:[\w.+/-]*(?:;[\w.=-]+)*;base64,[\w+/=-]{16}`)
	// fileStart is how PDF, PNG, JPEG, GIF, WebP and zip files begin, in base64 and in hexadecimal.
	fileStart = regexp.MustCompile(`(?:^|[^\w+/])(?:JVBERi0|iVBORw0KGg|/9j/[24]|R0lGOD|UklGR|UEsDB|(?i:255044462d|89504e47|ffd8ff[de]))[\w+/-]{24}`)
)

// Encoded reports whether a text is binary data, as it is or as base64 or hexadecimal, or has a whole file in it that way.
// A hash, a key or a link among words is none of these.
func Encoded(text string) bool {
	const (
		// shortestRun is longer than any word, and shorter than a line of wrapped base64.
		shortestRun = 56
		// leastHex is longer than a SHA-512.
		leastMixed, leastHex = 56, 160
	)
	if strings.HasPrefix(strings.TrimSpace(text), "%PDF-") {
		return true
	}
	var mixed, hex, binary, all int
	for field := range strings.FieldsSeq(text) {
		all += len(field)
		for _, r := range field {
			if r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\x1b' {
				binary++
			}
		}
		if len(field) < shortestRun {
			continue
		}
		if dataURL.MatchString(field) || fileStart.MatchString(field) {
			return true
		}
		switch field = strings.Trim(field, `"'=,`); {
		case strings.Trim(field, "0123456789abcdefABCDEF") == "" && strings.ContainsAny(field, "0123456789") && strings.ContainsAny(field, "abcdefABCDEF"):
			hex += len(field)
		case isBase64(field):
			mixed += len(field)
		}
	}
	return binary >= 8 && 20*binary > all || (mixed >= leastMixed || hex >= leastHex) && 5*(mixed+hex) > 4*all
}

// isBase64 tells base64 from a path or a long name, which have fewer capitals.
func isBase64(field string) bool {
	capitals := 0
	for _, r := range field {
		if r >= unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`+/_-\`, r) {
			return false
		}
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return 6*capitals > len(field) && strings.Trim(field, field[:1]) != ""
}
