package reader

import (
	_ "embed"
	"slices"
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
	name         = 1
	unknownWord  = 3
	foreignWord  = 4

	// foreignRun is the weight at which neighbouring words are a foreign clause,
	// and foreignSentence that at which a whole sentence is foreign. Half will do if a word is plainly so.
	foreignRun      = 9
	foreignSentence = 4
)

var lexicon = sync.OnceValue(func() map[string]int {
	weights := map[string]int{}
	for weight, words := range map[int]string{englishWord: englishWords, sharedWord: sharedWords, foreignWord: foreignWords} {
		for word := range strings.FieldsSeq(words) {
			weights[word] = weight
		}
	}
	return weights
})

// IsEnglish reports whether a model that knows only English can read all of text. It is false if the text
// has a word in another script, a sentence or clause in another language, or only unfamiliar words.
// Codes and numbers do not count against it, nor do names and the odd rare word among English ones.
func IsEnglish(text string) bool {
	text = norm.NFKC.String(text)
	if hasOtherScript(text) {
		return false
	}
	all := sentences(text)
	return !slices.ContainsFunc(all, isForeign) && !nothingFamiliar(slices.Concat(all...))
}

// sentences returns the words of each sentence and line.
func sentences(text string) (all [][]string) {
	for line := range strings.Lines(text) {
		var words []string
		for field := range strings.FieldsSeq(line) {
			words = append(words, wordsIn(field)...)
			if strings.ContainsAny(field[len(field)-1:], ".!?") {
				all, words = append(all, words), nil
			}
		}
		all = append(all, words)
	}
	return all
}

// nothingFamiliar catches a text such as "Wasserschaden", which could pass for a name. Abbreviations do not count.
func nothingFamiliar(words []string) bool {
	strange := false
	for _, word := range words {
		weight := weigh(strings.ToLower(word), false)
		if weight == englishWord {
			return false
		}
		strange = strange || (weight >= unknownWord && !isUpper(word))
	}
	return strange
}

func isUpper(word string) bool { return word == strings.ToUpper(word) }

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
	hasLowerCase := slices.ContainsFunc(sentence, func(word string) bool { return word == strings.ToLower(word) })
	shouted := len(sentence) > 2 && !slices.ContainsFunc(sentence, func(word string) bool { return !isUpper(word) })
	run, total, needed := 0, 0, foreignSentence
	for i, word := range sentence {
		lower := strings.ToLower(word)
		// A capital marks a name, unless it only opens the sentence or every letter is one.
		opens := i == 0 && hasLowerCase && !isUpper(word)
		weight := weigh(lower, word != lower && !opens && !shouted)
		run, total = max(0, run+weight), total+weight
		if run >= foreignRun {
			return true
		}
		if weight == foreignWord {
			needed = foreignSentence / 2
		}
	}
	return total >= needed
}

func weigh(word string, isName bool) int {
	weight, known := lexicon()[word]
	switch {
	case weight == englishWord && len(word) <= 3 && word != "the" && word != "and":
		return shortEnglish
	case known && weight != foreignWord:
		return weight
	case isName:
		return name
	case known || len(word) > utf8.RuneCountInString(word): // It has accents.
		return foreignWord
	}
	return unknownWord
}
