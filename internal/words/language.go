package words

import (
	"strings"
	"unicode"
)

var scripts = []struct {
	language string
	letters  *unicode.RangeTable
}{
	{"Chinese", unicode.Han}, {"Japanese", unicode.Hiragana}, {"Japanese", unicode.Katakana}, {"Korean", unicode.Hangul},
	{"Russian", unicode.Cyrillic}, {"Arabic", unicode.Arabic}, {"Hebrew", unicode.Hebrew}, {"Greek", unicode.Greek},
	{"Thai", unicode.Thai}, {"Hindi", unicode.Devanagari}, {"Bengali", unicode.Bengali}, {"Tamil", unicode.Tamil},
}

// Language names the language of text by its script. It returns "" for Latin
// script and for one it does not know.
func Language(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		return ""
	}
	// Spaced scripts are counted in words and the others in characters.
	counts := map[string]int{}
	latin, inside := 0, false
	for _, r := range text {
		letter := unicode.IsLetter(r)
		if letter && (!inside || Unspaced(r)) {
			if language := languageOf(r); language != "" {
				counts[language]++
			} else {
				latin++
			}
		}
		inside = (letter || unicode.IsMark(r)) && !Unspaced(r)
	}
	// Japanese is written largely in Chinese characters, but never without kana.
	if counts["Japanese"]*5 > counts["Chinese"] {
		counts["Japanese"] += counts["Chinese"]
	}
	best := ""
	for _, script := range scripts {
		if counts[script.language] > counts[best] {
			best = script.language
		}
	}
	// English turns up in other languages' cases as ids, field names and whole
	// exhibits, so a minority is enough once it is more than a name or an address.
	if n := counts[best]; n < latin && (n < 12 || n*5 < latin) {
		return ""
	}
	switch {
	case best == "Russian" && strings.ContainsAny(text, "їєґЇЄҐ"):
		return "Ukrainian"
	case best == "Arabic" && strings.ContainsAny(text, "ٹڈڑںے"):
		return "Urdu"
	case best == "Arabic" && strings.ContainsAny(text, "پچژگی"):
		return "Persian"
	}
	return best
}

func languageOf(r rune) string {
	if r > unicode.MaxLatin1 {
		for _, script := range scripts {
			if unicode.Is(script.letters, r) {
				return script.language
			}
		}
	}
	return ""
}
