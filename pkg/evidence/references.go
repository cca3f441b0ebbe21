package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

// Patterns over folded text.
const (
	arabicNumber  = `[0-9]+(?:\.[0-9]+)*(?:[a-f]\b)?`
	chineseNumber = `[零〇一二两三四五六七八九十百千万]+`
	anyNumber     = `(?:` + arabicNumber + `|` + chineseNumber + `)`
)

var (
	numberPattern = regexp.MustCompile(anyNumber)
	// referencePattern finds "clause 3.2" in groups 1 and 2, and 第3.2、4.1条 in groups 3 and 4.
	referencePattern = regexp.MustCompile(`(\b(?:(?:sub-?)?(?:clause|section)|article)s? ?(?:no\. ?|#)?|§+ ?|\bpolicy(?:: ?| )|条款:?|政策)(` + arabicNumber + `)` +
		`|(第?)(` + anyNumber + `(?:[、,和及与或至]第?` + anyNumber + `)*(?:条之` + chineseNumber + `|[条條]))`)
	nextInList = regexp.MustCompile(`^(?:\([a-z0-9]+\))?( ?(?:,? ?(?:and|or|&|to|through)|[,/\-–、和及与或至]) ?)(` + arabicNumber + `)`)
	// measure follows an amount or the start of a date, and never a clause number.
	measure = regexp.MustCompile(`^(?: ?[%$€£¥]|,[0-9]{3}|[-/][0-9]+[-/][0-9]|[天日月年元块个件倍次折万米]|小时|公斤|千克|` +
		`[ -]?(?:(?:day|week|month|year|hour|minute|dollar|euro|pound|time|litre|liter)s?|working|business|percent|yuan|usd|eur|gbp|cny|rmb|kg|cm|mm|ml)\b)`)
	// countedThing follows 第一条 where that means "the first" of something else.
	countedThing = regexp.MustCompile(`^(?:件|消息|信息|短信|留言|评论|评价|记录|证据|理由|意见|回复|建议|质疑)`)

	documentAfter  = regexp.MustCompile(`^(?:\([a-z0-9]+\))* of (?:[\pL0-9']+ ){0,6}?(code|act|law|regulations?|directive|statute|contract|agreement|manual|warranty|policy)\b`)
	documentBefore = regexp.MustCompile(`(?:法|法典|条例|合同|协议|说明书)》?$|\b(?:code|act|law|gdpr),? $`)
)

// reference is a clause number that a text names.
type reference struct {
	number string
	// doubtful is a number after "clause 3.2," which may be an amount.
	doubtful bool
	// foreign is said to belong to a law or another document.
	foreign bool
}

// ClausesNamed returns the policy id of each clause number that prose names,
// once each and in order, whether or not the policy has that clause. It leaves
// out references to another document that the case's own evidence holds, and
// sections that have no words of their own to cite. It returns nil when there is no policy.
func (s *Set) ClausesNamed(prose string) []string {
	if len(s.parts[0].sources) == 0 {
		return nil
	}
	var ids []string
	var inCase map[string]bool
	seen := map[string]bool{}
	for _, ref := range references(prose) {
		id := policyKind + ref.number
		_, exists := s.exactly(id)
		if seen[id] || ref.doubtful && !exists || !ref.foreign && s.clausesOfSection(ref.number) != nil {
			continue
		}
		if ref.foreign || !exists {
			if inCase == nil {
				inCase = s.numbersInCase()
			}
			if inCase[ref.number] {
				continue
			}
		}
		ids, seen[id] = append(ids, id), true
	}
	return ids
}

// clausesOfSection returns what stands under a number that is only a heading, and nil for any other.
func (s *Set) clausesOfSection(number string) []Source {
	policy := s.parts[0]
	if n, exists := policy.names().exact[policyKind+number]; exists && !policy.layouts()[n].hollow {
		return nil
	}
	return policy.where(func(n int) bool { return policy.within(n, number) })
}

// numbersInCase returns the clause numbers that the case's own evidence names.
func (s *Set) numbersInCase() map[string]bool {
	numbers := map[string]bool{}
	for _, p := range s.places() {
		if source := p.source(); p.part != s.parts[0] && IsEvidence(source.ID) {
			for _, ref := range references(source.Text) {
				numbers[ref.number] = numbers[ref.number] || !ref.doubtful
			}
		}
	}
	return numbers
}

// referenceKeywords holds a word of every reference that is not in Chinese.
var referenceKeywords = []string{"clause", "section", "article", "policy", "§"}

// findReferences runs referencePattern, which is slow, only from the word that holds a keyword to a few words after it.
func findReferences(text string) (matches [][]int) {
	if strings.Contains(text, "条") || strings.Contains(text, "條") || strings.Contains(text, "政策") {
		return referencePattern.FindAllStringSubmatchIndex(text, -1)
	}
	const longestReference = 3 // clause no. 3.2
	start, end, left := 0, 0, 0
	for word := range strings.SplitAfterSeq(text, " ") {
		if slices.ContainsFunc(referenceKeywords, func(keyword string) bool { return strings.Contains(word, keyword) }) {
			if left == 0 {
				start = end
			}
			left = longestReference
		}
		if end += len(word); left == 0 {
			continue
		}
		if left--; left == 0 || !strings.HasSuffix(word, " ") {
			matches = append(matches, referencesBetween(text, start, end)...)
		}
	}
	return matches
}

func referencesBetween(text string, start, end int) [][]int {
	matches := referencePattern.FindAllStringSubmatchIndex(text[start:end], -1)
	for _, m := range matches {
		for i := range m {
			if m[i] >= 0 {
				m[i] += start
			}
		}
	}
	return matches
}

func references(prose string) []reference {
	text := words.Fold(prose)
	var all []reference
	for _, m := range findReferences(text) {
		var found []reference
		rest := text[m[1]:]
		if m[2] >= 0 {
			found, rest = listAfterKeyword(text[m[2]:m[3]], text[m[4]:m[5]], rest)
		} else if !countedThing.MatchString(rest) {
			found = chineseList(text[m[8]:m[9]], m[7] > m[6])
		}
		document := documentAfter.FindStringSubmatch(rest)
		foreign := document != nil && document[1] != "policy" || documentBefore.MatchString(text[max(0, m[0]-16):m[0]])
		for _, ref := range found {
			ref.foreign = foreign
			all = append(all, ref)
		}
	}
	return all
}

// listAfterKeyword reads "3.2, 3.3 and 4.1", given its first number, and returns the text after it.
func listAfterKeyword(keyword, number, rest string) ([]reference, string) {
	// "Under the policy 30 is the limit" names no clause.
	loose := slices.Contains([]string{"policy ", "policy: ", "政策"}, keyword)
	if measure.MatchString(rest) || loose && !strings.Contains(number, ".") {
		return nil, rest
	}
	plural := strings.HasSuffix(strings.TrimSpace(keyword), "s") || strings.HasPrefix(keyword, "§§")
	found := []reference{{number: number, doubtful: keyword == "policy " || keyword == "政策"}}
	for closed := false; ; {
		m := nextInList.FindStringSubmatch(rest)
		if m == nil || measure.MatchString(rest[len(m[0]):]) {
			return found, rest
		}
		comma := strings.TrimSpace(m[1]) == ","
		alike := strings.Contains(m[2], ".") == strings.Contains(number, ".")
		if comma && closed || !alike && !plural {
			return found, rest
		}
		// A second place of decimals, as in 59.90, is far likelier in an amount.
		sure := alike && (plural || !comma && len(m[2]) <= len(number))
		found = append(found, reference{number: m[2], doubtful: !sure})
		closed, rest = strings.Contains(m[1], "and") || strings.Contains(m[1], "or"), rest[len(m[0]):]
	}
}

// chineseList reads 3.2、4.1条 or 五条之一. Without 第 before it, 三条 is a count and only a dotted number is a clause.
func chineseList(list string, ordinal bool) []reference {
	numbers := numberPattern.FindAllString(list, -1)
	if n := len(numbers); strings.Contains(list, "之") {
		numbers = append(numbers[:n-2], clauseNumber(numbers[n-2])+"."+clauseNumber(numbers[n-1]))
	}
	// In 59.9,第3.2条 the list starts at 第.
	if i := strings.Index(list, "第"); !ordinal && i >= 0 {
		return chineseList(list[i+len("第"):], true)
	}
	var found []reference
	for _, number := range numbers {
		if ordinal || strings.Contains(number, ".") {
			found = append(found, reference{number: clauseNumber(number)})
		}
	}
	return found
}

// clauseNumber writes a Chinese numeral in digits, and leaves any other number as it is.
func clauseNumber(number string) string {
	if n, ok := words.ChineseNumber(number); ok {
		return strconv.Itoa(n)
	}
	return number
}
