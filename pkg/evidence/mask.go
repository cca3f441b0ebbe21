package evidence

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	masked = "[masked]"
	// A value with this many digits is an account or a telephone number: it is
	// blanked even inside a longer one, as after a country code.
	identifierDigits = 7
)

// Mask blanks, in text, the values of the facts that mask lists, as the case gives them and as any of the
// gate's values do. It is for text outside the sources, such as the question.
func Mask(text string, c ledger.Case, mask []string, values ...map[string]any) string {
	return newMasker(c, mask, values...).blank(text)
}

type masker struct {
	paths   []string
	written ledger.Written
	secrets map[secret]bool
	// numbers are the digits of the masked telephone and account numbers.
	numbers []string
}

func newMasker(c ledger.Case, paths []string, values ...map[string]any) *masker {
	m := &masker{paths: paths, written: c.Written, secrets: map[secret]bool{}}
	if len(paths) > 0 {
		for _, group := range append([]map[string]any{c.Facts}, values...) {
			for key, value := range group {
				m.collect(key, value)
			}
		}
	}
	return m
}

func (m *masker) covers(path string) bool {
	return slices.ContainsFunc(m.paths, func(hidden string) bool { return words.Under(path, hidden) })
}

// opened unpacks a list or an object that a table holds as JSON text, if the mask reaches into it.
func (m *masker) opened(path string, value any) any {
	text, _ := value.(string)
	if text = strings.TrimSpace(text); strings.IndexAny(text, "[{") != 0 ||
		!slices.ContainsFunc(m.paths, func(hidden string) bool { return words.Under(hidden, path) || words.Under(path, hidden) }) {
		return generic(value)
	}
	return decoded(text, value)
}

func (m *masker) collect(path string, value any) {
	switch v := m.opened(path, value).(type) {
	case nil, bool:
		// Blanking every "true" would give the value away.
	case map[string]any:
		for key, inner := range v {
			m.collect(path+"."+key, inner)
		}
	case []any:
		for _, item := range v {
			m.collect(path, item)
		}
	default:
		if m.covers(path) {
			m.learn(path, norm.NFC.String(m.describe(path, path, v)))
		}
	}
}

// skeleton folds text and drops the accents and marks that people vary when they write a
// name or a number. offsets gives, for each of its bytes, the character in text that it came from.
func skeleton(text string) (bones string, offsets []int) {
	var out []byte
	for i, r := range text {
		if r = words.FoldRune(r); r < 0 || strings.ContainsRune(" _()+,'", r) || unicode.Is(unicode.Pd, r) {
			continue
		}
		if r >= utf8.RuneSelf && unicode.Is(unicode.Latin, r) {
			r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		}
		for out = utf8.AppendRune(out, r); len(offsets) < len(out); {
			offsets = append(offsets, i)
		}
	}
	return string(out), offsets
}

// span is the start and the end of some text.
type span [2]int

func (m *masker) blank(text string) string { return m.replace(text, masked, m.secrets) }

// blankID hides a name or a number that an exhibit's id or a fact's key holds.
func (m *masker) blankID(id string) string {
	identifying := maps.Clone(m.secrets)
	maps.DeleteFunc(identifying, func(s secret, _ bool) bool { return !s.identifies })
	return m.replace(id, "masked", identifying)
}

func (m *masker) replace(original, with string, secrets map[secret]bool) string {
	if len(secrets) == 0 {
		return original
	}
	text := norm.NFC.String(original)
	bones, offsets := skeleton(text)
	// All are found before any is replaced, so that overlapping values leave nothing behind.
	spans := m.findNumbers(text)
	for s := range secrets {
		for from := 0; ; from++ {
			i := strings.Index(bones[from:], s.bones)
			if i < 0 {
				break
			}
			from += i
			last := offsets[from+len(s.bones)-1]
			_, size := utf8.DecodeRuneInString(text[last:])
			if at := s.widen(text, span{offsets[from], last + size}); s.standsAt(text, at, bones[:from]) {
				spans = append(spans, at)
			}
		}
	}
	if len(spans) == 0 {
		return original
	}
	slices.SortFunc(spans, func(a, b span) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for _, at := range spans {
		if at[0] >= done {
			out.WriteString(text[done:at[0]] + with)
		}
		done = max(done, at[1])
	}
	return out.String() + text[done:]
}

var (
	writtenNumber = regexp.MustCompile(`\p{Nd}(?:[\p{Zs}\p{Pd}()（）./·]{0,3}\p{Nd})+`)
	noCents       = regexp.MustCompile(`^[.,]00?\b`)
	endingWords   = regexp.MustCompile(`(?:end(?:ing|s)(?:in|with)?|digits(?:are)?|\*|xx|•|…|\.\.\.|尾号[为是]?):?$`)
	linkWords     = regexp.MustCompile(`(?:is|was|[:=?是为])*$`)
	formOfAddress = regexp.MustCompile(`^(?:先生|女士|小姐|太太|老师|医生|经理|总|某|さん|様)`)
	// What stands before and after a month, and after may or will as a verb.
	beforeMonth = regexp.MustCompile(`(?i)(?:\d(?:st|nd|rd|th|\.)?(?: of)?|\b(?:in|since|until|during|last|next|this|early|late|mid|end of))[ -]$`)
	afterMonth  = regexp.MustCompile(`^,?[ -]\d`)
	afterVerb   = regexp.MustCompile(`^ (?:I|we|you|he|she|it|they|the|this|that|my|our|your|be|not)\b`)
)

// findNumbers finds a number by its last digits, however they are grouped and whatever code comes before them.
func (m *masker) findNumbers(text string) (spans []span) {
	if len(m.numbers) == 0 {
		return nil
	}
	for _, run := range writtenNumber.FindAllStringIndex(text, -1) {
		var places []span
		for i, r := range text[run[0]:run[1]] {
			if digitsOf(string(r)) != "" {
				places = append(places, span{run[0] + i, run[0] + i + utf8.RuneLen(r)})
			}
		}
		digits := digitsOf(text[run[0]:run[1]])
		for _, number := range m.numbers {
			for end := identifierDigits; end <= len(digits); end++ {
				shared := 0
				for shared < min(end, len(number)) && digits[end-1-shared] == number[len(number)-1-shared] {
					shared++
				}
				if shared >= identifierDigits {
					spans = append(spans, span{places[end-shared][0], places[end-1][1]})
				}
			}
		}
	}
	return spans
}

// widen takes in the zeros of 59.90 for 59.9, and of 52,000.00 for 52000.
func (s secret) widen(text string, at span) span {
	if !amountLike.MatchString(s.bones) {
		return at
	}
	if strings.Contains(s.bones, ".") {
		at[1] = len(text) - len(strings.TrimLeft(text[at[1]:], "0０"))
	}
	at[1] += len(noCents.FindString(text[at[1]:min(len(text), at[1]+4)]))
	return at
}

// standsAt reports whether an occurrence is the secret. earlier is the skeleton of the text before it.
func (s secret) standsAt(text string, at span, earlier string) bool {
	const near = 80
	before, after := text[max(0, at[0]-near):at[0]], text[at[1]:min(len(text), at[1]+near)]
	earlier = earlier[max(0, len(earlier)-near):]
	if countDigits(s.bones) >= identifierDigits {
		return true
	}
	if s.reach == asEnding {
		return endingWords.MatchString(earlier) && !cuts(text, at[1])
	}
	if cuts(text, at[0]) || cuts(text, at[1]) {
		return false
	}
	switch s.reach {
	case labelled:
		return s.label != "" && (strings.HasSuffix(earlier, s.label) || strings.HasSuffix(linkWords.ReplaceAllString(earlier, ""), s.label))
	case titled:
		return formOfAddress.MatchString(after)
	case asName:
		month := slices.Contains(monthWords, s.bones) && (beforeMonth.MatchString(before) || afterMonth.MatchString(after))
		verb := slices.Contains([]string{"may", "will", "can", "do"}, s.bones) && afterVerb.MatchString(after)
		return capitalised(text[at[0]:]) && !month && !verb
	}
	return true
}

// cuts reports whether a place is inside a word, a number or a date.
func cuts(text string, at int) bool {
	before, sizeBefore := utf8.DecodeLastRuneInString(text[:at])
	after, sizeAfter := utf8.DecodeRuneInString(text[at:])
	earlier, _ := utf8.DecodeLastRuneInString(text[:at-sizeBefore])
	later, _ := utf8.DecodeRuneInString(text[at+sizeAfter:])
	joins := func(left, mark, right rune) bool {
		return unicode.IsDigit(left) && strings.ContainsRune(".,:/-", mark) && unicode.IsDigit(right)
	}
	return spacedLetter(before) && spacedLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after) ||
		joins(earlier, before, after) || joins(before, after, later)
}
