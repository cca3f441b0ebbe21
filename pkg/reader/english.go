package reader

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Written by lexicon/make_lexicon.py.
var (
	//go:embed lexicon/english.txt
	englishWords string
	//go:embed lexicon/shared.txt
	sharedWords string
	//go:embed lexicon/foreign.txt
	foreignWords string
)

// How much a word speaks for another language.
const (
	englishWord  = -3
	shortEnglish = -1 // Many languages have "in" or "was".
	sharedWord   = 1
	unknownName  = 1
	unknownWord  = 3
	foreignWord  = 4

	// foreignRun is the weight at which neighbouring words are a foreign clause,
	// and foreignSentence that at which a whole sentence is foreign.
	foreignRun      = 9
	foreignSentence = 4
)

var lexicon = sync.OnceValue(func() map[string]int8 {
	weights := map[string]int8{}
	for words, weight := range map[string]int8{englishWords: englishWord, sharedWords: sharedWord, foreignWords: foreignWord} {
		for word := range strings.FieldsSeq(words) {
			weights[word] = weight
		}
	}
	return weights
})

// IsEnglish reports whether a model that knows only English can read all of text. It is false if the text
// has a word in another script, or a sentence or clause in another language. Names, codes, numbers and
// the odd rare word do not count against it, so it is true for text with no words.
func IsEnglish(text string) bool {
	text = norm.NFKC.String(text)
	if hasOtherScript(text) {
		return false
	}
	for line := range strings.Lines(text) {
		var sentence []string
		for field := range strings.FieldsSeq(line) {
			sentence = append(sentence, wordsIn(field)...)
			if strings.ContainsAny(field[len(field)-1:], ".!?") {
				if isForeign(sentence) {
					return false
				}
				sentence = sentence[:0]
			}
		}
		if isForeign(sentence) {
			return false
		}
	}
	return true
}

// hasOtherScript lets a lone Greek letter pass, as in "5 μm".
func hasOtherScript(text string) bool {
	afterGreek := false
	for _, r := range text {
		other := r >= utf8.RuneSelf && unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common)
		if other && (afterGreek || !unicode.Is(unicode.Greek, r)) {
			return true
		}
		afterGreek = other
	}
	return false
}

// wordsIn returns the words in a run of text without spaces, leaving out codes and addresses.
func wordsIn(field string) (words []string) {
	if strings.Contains(field, "://") || strings.Contains(field, "@") {
		return nil
	}
	for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if utf8.RuneCountInString(word) > 1 && !strings.ContainsFunc(word, unicode.IsDigit) {
			words = append(words, word)
		}
	}
	return words
}

func isForeign(sentence []string) bool {
	run, total := 0, 0
	for i, word := range sentence {
		weight := weigh(word, i == 0)
		run, total = max(0, run+weight), total+weight
		if run >= foreignRun {
			return true
		}
	}
	return total >= foreignSentence
}

func weigh(word string, first bool) int {
	lower := strings.ToLower(word)
	weight, known := lexicon()[lower]
	switch {
	case weight == englishWord && len(word) <= 3 && lower != "the" && lower != "and":
		return shortEnglish
	case known && (weight != foreignWord || word == lower || first):
		return int(weight)
	case word != lower:
		return unknownName
	}
	return unknownWord
}
