package evidence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// A reach says which occurrences of a secret are the secret.
type reach int

const (
	// anywhere is every occurrence that is not part of a longer word or number.
	anywhere reach = iota
	// asName is one that is written as a name, for a name that is also a word.
	asName
	// labelled is one that follows its field's name, for a value such as No, whose blanking would undo the evidence.
	labelled
	// titled is a Chinese surname before a form of address.
	titled
	// asEnding is a long number's last digits, given as such.
	asEnding
)

// secret is one way in which a masked value may be written.
type secret struct {
	// bones is its skeleton, and label that of its field's name.
	bones, label string
	reach        reach
	// identifies is set for what points to a person, which even an id must not show.
	identifies bool
}

var (
	answerWords = strings.Fields("yes no none nil null true false unknown other not never n/a na ok high low medium normal good bad new old " +
		"all some any one two on off in out the and of 是 否 无 有 没有 不是 未知")
	// monthWords and nameWords are names that are also everyday words.
	monthWords = strings.Fields("january february march april may june july august september october november december")
	nameWords  = strings.Fields("will can do he so an bill mark grant rose hope joy grace faith art pat sue rob jack frank chase drew ray dawn " +
		"brown white black green gray grey long short young little small price cash case day page king hall hill wood stone bell " +
		"park cook baker ward west north south best power law lane field glass box post read love rich sharp strong wall")
	// nameFillers are the parts of a name that name nobody.
	nameFillers = strings.Fields("mr mrs ms miss dr prof sir jr sr de da di du la le el al van von der den bin ibn ltd inc llc gmbh co company")

	namesPerson = regexp.MustCompile(`name|姓名|名字|氏名`)
	phoneLike   = regexp.MustCompile(`^[+(]*\d[\d ()./-]*\d`)
	amountLike  = regexp.MustCompile(`^-?(\d+)(?:\.(\d+))?$`)
	umlauts     = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss")
)

// learn adds the ways in which a masked value may recur.
func (m *masker) learn(path, value string) {
	label, _ := skeleton(path[strings.LastIndexByte(path, '.')+1:])
	named := namesPerson.MatchString(words.PathKey(path))
	add := func(text string, r reach, identifies bool) {
		for _, form := range []string{text, umlauts.Replace(strings.ToLower(text))} {
			if bones, _ := skeleton(form); strings.ContainsFunc(bones, wordCharacter) {
				m.secrets[secret{bones, label, r, identifies}] = true
			}
		}
	}
	value = strings.TrimSpace(value)
	if dates := dateForms(value); dates != nil {
		for _, form := range append(dates, value) {
			add(form, anywhere, false)
		}
		return
	}
	add(value, reachOf(value, named), named || countDigits(value) >= identifierDigits || strings.Contains(value, "@"))
	for _, form := range amountForms(value) {
		add(form, anywhere, false)
	}
	if digits := digitsOf(phoneLike.FindString(words.Fold(value))); len(digits) >= identifierDigits && !strings.Contains(amountLike.FindString(value), ".") {
		m.numbers = append(m.numbers, digits)
	}
	if digits := digitsOf(value); len(digits) > identifierDigits {
		add(digits[len(digits)-4:], asEnding, false)
	}
	if local, _, mail := strings.Cut(value, "@"); mail && strings.ContainsAny(local, "._0123456789") {
		add(local, anywhere, true)
	}
	// The lines of an address are quoted apart.
	for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		if len(strings.Fields(line)) > 1 && countDigits(line) > 0 {
			add(line, anywhere, false)
		}
	}
	for _, part := range nameParts(value, named) {
		r := reachOf(part, true)
		if r == anywhere && !named {
			r = asName
		}
		add(part, r, named)
	}
	if han := []rune(value); named && len(han) > 1 && len(han) <= 4 && unicode.Is(unicode.Han, han[0]) {
		add(string(han[:1]), titled, true)
		add(string(han[:2]), titled, true)
		add(string(han[len(han)-2:]), anywhere, true)
	}
}

func reachOf(value string, named bool) reach {
	word := strings.TrimRight(words.Fold(value), ".")
	first, size := utf8.DecodeRuneInString(word)
	switch nameWord := slices.Contains(nameWords, word) || slices.Contains(monthWords, word); {
	case slices.Contains(answerWords, word), size == len(word) && (!named || !words.Unspaced(first)):
		return labelled
	case nameWord && (named || word != "may" && word != "will"):
		return asName
	case nameWord:
		return labelled
	}
	return anywhere
}

// nameParts returns the words of a value that is a name by its field or by its capitals. Those of a sentence are no secrets.
func nameParts(value string, named bool) []string {
	const mostParts = 6
	parts := strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.-·", r) })
	if len(parts) < 2 || len(parts) > mostParts || countDigits(value) > 0 || strings.Contains(value, "@") {
		return nil
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return slices.Contains(nameFillers, words.Fold(part)) })
	if !named && slices.ContainsFunc(parts, func(part string) bool { return !capitalised(part) }) {
		return nil
	}
	return parts
}

func capitalised(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return !unicode.IsLower(first)
}

// dateForms returns the usual ways to write a value that is a date.
func dateForms(value string) (forms []string) {
	layouts := []string{time.DateOnly, "2006/1/2", "2006/01/02", "2006.1.2", "2006.01.02", "2006-1-2", "2006年1月2日", "2006年01月02日",
		"2 January 2006", "02 January 2006", "2 Jan 2006", "02 Jan 2006", "January 2, 2006", "Jan 2, 2006", "Jan. 2, 2006",
		"2/1/2006", "02/01/2006", "1/2/2006", "01/02/2006", "2.1.2006", "02.01.2006", "02-01-2006", "01-02-2006", "02/01/06", "01/02/06", "02.01.06"}
	for _, read := range append(layouts, time.RFC3339) {
		date, err := time.Parse(read, value)
		if err != nil {
			continue
		}
		for _, layout := range layouts {
			forms = append(forms, date.Format(layout))
		}
		for _, ordinal := range []string{"st", "nd", "rd", "th"} {
			day, month, year := fmt.Sprint(date.Day(), ordinal), date.Month(), date.Year()
			forms = append(forms, fmt.Sprintf("%s %s %d", day, month, year), fmt.Sprintf("%s of %s %d", day, month, year), fmt.Sprintf("%s %s %d", month, day, year))
		}
		break
	}
	return forms
}

// amountForms returns a number as it is written where a comma marks decimals and a point thousands.
func amountForms(value string) []string {
	parts := amountLike.FindStringSubmatch(value)
	if parts == nil || len(parts[1]) < 4 && parts[2] == "" {
		return nil
	}
	grouped, cents := parts[1], parts[2]
	for at := len(grouped) - 3; at > 0; at -= 3 {
		grouped = grouped[:at] + "." + grouped[at:]
	}
	if cents == "" {
		return []string{grouped}
	}
	cents += strings.Repeat("0", max(0, 2-len(cents)))
	return []string{parts[1] + "," + cents, grouped + "," + cents}
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r = words.FoldRune(r); r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, text)
}

func countDigits(text string) int { return len(digitsOf(text)) }
