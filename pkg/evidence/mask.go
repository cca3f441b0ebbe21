package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	masked = "[masked]"
	// A value with this many digits is an account or a telephone number: it is
	// blanked even inside a longer one, as after a country code.
	identifierDigits = 7
)

// Mask blanks, in text, the values of the case's facts that mask lists. It is
// for text that reaches a model outside the sources, such as the question.
func Mask(text string, c ledger.Case, mask []string) string {
	return newMasker(mask, c.Facts).blank(text)
}

type masker struct {
	paths []string
	// secrets are the skeletons of the masked values.
	secrets map[string]bool
}

func newMasker(paths []string, facts ...map[string]any) masker {
	m := masker{paths: paths, secrets: map[string]bool{}}
	if len(paths) > 0 {
		for _, group := range facts {
			for key, value := range group {
				m.collect(key, value)
			}
		}
	}
	return m
}

func (m masker) covers(path string) bool {
	return slices.ContainsFunc(m.paths, func(hidden string) bool {
		rest, ok := strings.CutPrefix(path, hidden)
		return ok && (rest == "" || rest[0] == '.')
	})
}

func (m masker) collect(path string, value any) {
	switch v := generic(value).(type) {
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
		if !m.covers(path) {
			return
		}
		if secret, _ := skeleton(norm.NFC.String(m.describe(path, v))); strings.ContainsFunc(secret, wordCharacter) {
			m.secrets[secret] = true
		}
	}
}

// skeleton folds text and drops the marks that people vary when they write a
// name or a number. offsets gives, for each of its bytes, the character in text that it came from.
func skeleton(text string) (bones string, offsets []int) {
	var out []byte
	for i, r := range text {
		if r = words.FoldRune(r); r >= 0 && !strings.ContainsRune(" -()+,", r) {
			for out = utf8.AppendRune(out, r); len(offsets) < len(out); {
				offsets = append(offsets, i)
			}
		}
	}
	return string(out), offsets
}

func (m masker) blank(original string) string {
	if len(m.secrets) == 0 {
		return original
	}
	text := norm.NFC.String(original)
	bones, offsets := skeleton(text)
	// All are found before any is replaced, so that overlapping values leave nothing behind.
	var spans [][2]int
	for secret := range m.secrets {
		for from := 0; ; from++ {
			i := strings.Index(bones[from:], secret)
			if i < 0 {
				break
			}
			from += i
			start, last := offsets[from], offsets[from+len(secret)-1]
			_, size := utf8.DecodeRuneInString(text[last:])
			end := last + size
			// 59.9 is also written 59.90.
			if strings.Contains(secret, ".") && countDigits(secret) == len(secret)-1 {
				end = len(text) - len(strings.TrimLeft(text[end:], "0０"))
			}
			if standsAlone(text, start, end) || countDigits(secret) >= identifierDigits {
				spans = append(spans, [2]int{start, end})
			}
		}
	}
	if len(spans) == 0 {
		return original
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			out.WriteString(text[done:span[0]] + masked)
		}
		done = max(done, span[1])
	}
	return out.String() + text[done:]
}

// standsAlone reports whether text[start:end] is not part of a longer word or number.
func standsAlone(text string, start, end int) bool {
	cuts := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return spacedLetter(before) && spacedLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
	}
	return !cuts(start) && !cuts(end)
}

func countDigits(text string) int {
	count := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			count++
		}
	}
	return count
}
