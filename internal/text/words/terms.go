package words

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

var stopWords = setOf(`a about above after again against all also am an and any are as at be because been before being
	below between both but by can cannot could did do does doing down during each few for from further had has have having
	he her here hers herself him himself his how i if in into is it its itself just may me might more most must my myself
	no nor not of off on once only or other ought our ours ourselves out over own s same shall she should so some such than
	that the their theirs them themselves then there these they this those through to too under until up upon us very was
	we were what when where which while who whom why will with would you your yours yourself yourselves`)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Terms returns the content words of text in order: folded, stemmed and without
// English stop words. Numbers stay whole, and Chinese gives overlapping pairs of characters.
func Terms(text string) []string {
	var terms []string
	var run []rune
	endRun := func() {
		if len(run) == 1 {
			terms = append(terms, string(run))
		}
		for i := 1; i < len(run); i++ {
			terms = append(terms, string(run[i-1:i+1]))
		}
		run = run[:0]
	}
	stemmer := snowballstem.NewEnv("")
	for _, atom := range Atoms(text) {
		if Unspaced(first(atom)) {
			run = append(run, []rune(atom)...)
			continue
		}
		endRun()
		for word := range strings.SplitSeq(atom, "-") {
			switch base, _, _ := strings.Cut(word, "'"); {
			case stopWords[base] || strings.HasSuffix(word, "n't"):
			case strings.ContainsFunc(word, unicode.IsNumber):
				terms = append(terms, word)
			case isLetter(first(word)):
				terms = append(terms, stem(stemmer, word))
			}
		}
	}
	endRun()
	return terms
}

func stem(stemmer *snowballstem.Env, word string) string {
	// The stemmer copies the word at each edit, and nothing this long is English.
	if len(word) > 40 {
		return word
	}
	stemmer.SetCurrent(word)
	english.Stem(stemmer)
	return stemmer.Current()
}

var (
	negating = setOf(`not no never cannot without unless except neither nor none nobody nothing nowhere non
		不 未 无 無 非 没 沒 勿 否 莫 毋`)
	// These hold a negating character and negate nothing.
	notNegating = strings.NewReplacer("非常", ",", "非洲", ",", "南非", ",", "未来", ",", "无论", ",", "无线", ",", "不论", ",",
		"不管", ",", "不仅", ",", "不但", ",", "不锈", ",", "没收", ",", "是否", ",", "能否", ",")
)

// Negations counts the negating words in English or Chinese text.
func Negations(text string) int {
	// 没收到 is "did not receive", though 没收 alone is "confiscate".
	atoms := Atoms(notNegating.Replace(strings.ReplaceAll(text, "没收到", "未收到")))
	count := 0
	for i, atom := range atoms {
		if atom == "no" && i+2 < len(atoms) && atoms[i+1] == "." && isDigit(first(atoms[i+2])) {
			continue
		}
		if head, _, _ := strings.Cut(atom, "-"); negating[head] || strings.HasSuffix(atom, "n't") {
			count++
		}
	}
	return count
}
