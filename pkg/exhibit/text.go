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
	switch {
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
	switch zero := bytes.IndexByte(data, 0); {
	case zero >= 0 && !strings.HasPrefix(mediaTypeOf(bytes.ReplaceAll(data[:min(len(data), sampleBytes)], []byte{0}, nil)), "text/"):
		return ""
	case zero >= 0:
		return []string{"utf-16be", "utf-16le"}[zero%2]
	case utf8.Valid(data):
		return "utf-8"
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
