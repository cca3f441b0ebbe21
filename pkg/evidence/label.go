package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/gavel/gavel/internal/text/words"
)

// style is how a line spells its number.
type style int

const (
	unnumbered style = iota
	declared         // Article 5, § 3.2, 第五条, or a number in a heading or in bold
	dotted           // 3.2
	listed           // 3. or 3) or 3、
	bare             // 3 Faulty goods
)

// line is one line of a policy.
type line struct {
	// n is its line in the file, or its place among the lines where the file has none.
	n, page int
	text    string
	indent  int
	// level is that of a heading, and 0 for any other line.
	level int
	// code is set in a fenced block, bold when the line begins in bold, and link when it is only a link within the page.
	code, bold, link bool
	// opens is set when the format says that the line begins a paragraph.
	opens bool
	// contents is set on an entry of a table of contents.
	contents bool
	// cut is set when something of the line is hidden, and afterGap when a clause before it may be.
	cut, afterGap bool
	// pictured is set on the line next to a picture.
	pictured bool

	style  style
	number string
	// mark follows a listed number, and title follows that.
	mark, title string
	// labelRunes is the length of the number with its keyword and mark.
	labelRunes int
}

var (
	labelPattern = regexp.MustCompile(`^(?:> *)*(?:[-*+] +)?(\*\*|__)?(?:第 *(` + anyNumber + `) *[条條](?:之(` + chineseNumber + `))?` +
		`|((?i:article|section|clause) +|§ *)?(` + arabicNumber + `))(?:\*\*|__)?([.):、]?)(?:\*\*|__)?(.*)$`)
	// referenceTail follows a clause number in the middle of a sentence.
	referenceTail = regexp.MustCompile(`^(?:[,;、)]|的|规定|所[述称列]|[和及或至]第|第.{1,3}[款项])`)
	dottedDate    = regexp.MustCompile(`^(?:[0-9]{4}\.[0-9]+\.[0-9]+|[0-9]+\.[0-9]+\.[0-9]{4})$`)
)

func (l *line) readLabel(content string) {
	// The label is at the start, so the rest of a long line need not be searched.
	m := labelPattern.FindStringSubmatch(strings.Map(plainSpace, width.Fold.String(words.Clip(content, 80))))
	if m == nil {
		return
	}
	emphasis, chinese, insert, keyword, number, mark, rest := m[1], m[2], m[3], m[4], m[5], m[6], m[7]
	next, _ := utf8.DecodeRuneInString(rest)
	title := strings.TrimLeft(rest, " -–—")
	if chinese != "" {
		if number = clauseNumber(chinese); insert != "" {
			number += "." + clauseNumber(insert)
		}
	} else if rest != "" && next != ' ' && !words.Unspaced(next) && !strings.ContainsRune("(【", next) && (mark == "" || !unicode.IsUpper(next)) {
		return
	}
	isDotted := strings.Contains(number, ".")
	marked := l.level > 0 || l.bold || emphasis != ""
	switch {
	case referenceTail.MatchString(rest) || dottedDate.MatchString(number):
		return
	case chinese != "" || keyword != "":
		l.style = declared
	case mark == "" && measure.MatchString(strings.ToLower(rest)) && (startsLower(title) || next != ' ' && !isDotted || currency(title)):
		return
	case marked && (isDotted || mark != "" || len(number) <= 2):
		l.style = declared
	case isDotted:
		l.style = dotted
	case mark == "":
		l.style = bare
	case mark != ":":
		l.style = listed
	default:
		return
	}
	l.number, l.mark, l.title = number, mark, title
	l.labelRunes = utf8.RuneCountInString(m[0]) - utf8.RuneCountInString(rest)
}

func plainSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}

// currency reports whether text starts with a unit that no clause would start with.
func currency(text string) bool {
	return slices.ContainsFunc([]string{"USD", "EUR", "GBP", "CNY", "RMB", "%", "元", "公斤", "千克", "小时", "倍", "万元"},
		func(unit string) bool { return strings.HasPrefix(text, unit) })
}

func startsLower(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(r)
}

func levels(number string) []int {
	var parts []int
	for part := range strings.SplitSeq(strings.TrimRight(number, "abcdef"), ".") {
		// A part too long for an int reads as the largest, which follows nothing.
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

// follows also allows for the numbers of clauses that are hidden.
func (l line) follows(previous string) bool {
	return follows(l.number, previous) || l.afterGap && slices.Compare(levels(l.number), levels(previous)) > 0
}

// follows reports whether number can come straight after previous: after 3.2 come 3.2.1, 3.3, 4 and 4.1.
func follows(number, previous string) bool {
	now, before := levels(number), levels(previous)
	for i, n := range now {
		was := 0
		if i < len(before) {
			was = before[i]
		}
		if n != was {
			return n == was+1 && !slices.ContainsFunc(now[i+1:], func(deeper int) bool { return deeper > 1 })
		}
	}
	return false
}
