package exhibit

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
)

var errEncoding = errors.New("it is not UTF-8, and its encoding cannot be told: save it as UTF-8")

// decode reads plain text in the encoding that it declares or plainly has.
func decode(data []byte) (string, error) {
	encoding, name, marked := charset.DetermineEncoding(data[:min(len(data), 3)], "")
	if !marked {
		if name = guessEncoding(data); name == "" && bytes.IndexByte(data, 0) < 0 {
			return "", errEncoding
		}
		if encoding, _ = charset.Lookup(name); encoding == nil {
			return "", ErrFormat
		}
	}
	text, err := encoding.NewDecoder().String(string(data))
	switch text = strings.ReplaceAll(text, "\x00", " "); {
	case err != nil, strings.ContainsFunc(text, isBinary):
		return "", ErrFormat
	case name != "utf-8" && strings.ContainsRune(text, utf8.RuneError):
		return "", errEncoding
	}
	return text, nil
}

// isBinary allows for a terminal's log, and for the mark with which DOS ends a file.
func isBinary(r rune) bool {
	return r < ' ' && !unicode.IsSpace(r) && !strings.ContainsRune("\a\b\x1a\x1b", r)
}

func guessEncoding(data []byte) string {
	const sampleBytes, sure = 64 << 10, 30
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch most, fewest := max(zeros[0], zeros[1]), min(zeros[0], zeros[1]); {
	// Western text in UTF-16 has a zero in every other byte. An export that pads with zeros has them in both.
	case 4*most > len(data) && 10*fewest < most && most == zeros[0]:
		return "utf-16be"
	case 4*most > len(data) && 10*fewest < most:
		return "utf-16le"
	case utf8.Valid(data):
		return "utf-8"
	case most > 0:
		return ""
	case onlyAccents(data):
		return "windows-1252"
	}
	start := max(0, bytes.IndexFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })-sampleBytes/2)
	best, err := chardet.NewTextDetector().DetectBest(data[start:min(len(data), start+sampleBytes)])
	if err != nil || best.Confidence < sure {
		return ""
	}
	return best.Charset
}

// onlyAccents reports whether the few bytes outside ASCII stand alone, as a € or an é does in Western text. They are too few to go by.
func onlyAccents(data []byte) bool {
	high, paired := 0, 0
	for i, b := range data {
		if b >= utf8.RuneSelf {
			if high++; i > 0 && data[i-1] >= utf8.RuneSelf {
				paired++
			}
		}
	}
	return 4*paired < high && high <= max(6, len(data)/25)
}
