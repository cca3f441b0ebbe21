package unigram

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// normalizer is a step of tokenizer.json that rewrites text before it is split.
type normalizer struct {
	Type        string
	Normalizers []normalizer
	StripLeft   bool   `json:"strip_left"`
	StripRight  bool   `json:"strip_right"`
	Charsmap    []byte `json:"precompiled_charsmap"`
	Pattern     struct{ Regex, String string }
	Content     string
}

func (n normalizer) compile() (func(string) string, error) {
	switch n.Type {
	case "Sequence", "":
		steps := make([]func(string) string, len(n.Normalizers))
		for i, step := range n.Normalizers {
			var err error
			if steps[i], err = step.compile(); err != nil {
				return nil, err
			}
		}
		return func(text string) string {
			for _, step := range steps {
				text = step(text)
			}
			return text
		}, nil
	case "Strip":
		return n.strip, nil
	case "Replace":
		pattern, err := regexp.Compile(n.Pattern.Regex + regexp.QuoteMeta(n.Pattern.String))
		return func(text string) string { return pattern.ReplaceAllLiteralString(text, n.Content) }, err
	case "Precompiled":
		chars, err := parseCharMap(n.Charsmap)
		return chars.apply, err
	}
	return nil, fmt.Errorf("the normalizer %q is not supported", n.Type)
}

func (n normalizer) strip(text string) string {
	if n.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if n.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// charMap is SentencePiece's table of replacements: a double-array trie over bytes,
// whose leaves point at zero-terminated strings.
type charMap struct {
	trie         []uint32
	replacements string
}

func parseCharMap(data []byte) (charMap, error) {
	if len(data) >= 4 {
		size, rest := int64(binary.LittleEndian.Uint32(data)), data[4:]
		if size >= 4 && size <= int64(len(rest)) {
			m := charMap{make([]uint32, size/4), string(rest[size:])}
			_, err := binary.Decode(rest, binary.LittleEndian, m.trie)
			return m, err
		}
	}
	return charMap{}, errors.New("precompiled_charsmap is cut short")
}

// apply follows Hugging Face, not SentencePiece: a grapheme of under six bytes is replaced whole
// if the table has any prefix of it, and other graphemes a character at a time.
func (m charMap) apply(text string) string {
	var out strings.Builder
	for state := -1; text != ""; {
		var grapheme string
		grapheme, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replacement, ok := m.shortestPrefix(grapheme); ok && len(grapheme) < 6 {
			out.WriteString(replacement)
			continue
		}
		for _, r := range grapheme {
			if replacement, ok := m.shortestPrefix(string(r)); ok {
				out.WriteString(replacement)
			} else {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

// shortestPrefix returns the replacement for the shortest prefix of text that has one.
func (m charMap) shortestPrefix(text string) (string, bool) {
	const isValue, hasLeaf, wideOffset, label = 1 << 31, 1 << 8, 1 << 9, 0xff
	unit := func(at uint32) uint32 {
		if int64(at) >= int64(len(m.trie)) {
			return isValue | isValue>>1 // Matches no byte, and points at no replacement.
		}
		return m.trie[at]
	}
	offset := func(u uint32) uint32 { return u >> 10 << (u & wideOffset >> 6) }
	at := offset(unit(0))
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		u := unit(at)
		if u&(isValue|label) != uint32(text[i]) {
			break
		}
		at ^= offset(u)
		if u&hasLeaf != 0 {
			start := min(int(unit(at)&^isValue), len(m.replacements))
			replacement, _, ok := strings.Cut(m.replacements[start:], "\x00")
			return replacement, ok
		}
	}
	return "", false
}
