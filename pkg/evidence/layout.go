package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// layout tells a source's own words from the headings around them.
type layout struct {
	// headings are those that the source stands under, outermost first, and then its own title.
	headings []string
	// own is the offset of its own words, or of its number if it has one.
	own int
	// body is the offset of what follows its number and title.
	body int
	// hollow is set when it has nothing but headings.
	hollow bool
}

var (
	wholeNumber = regexp.MustCompile(`^` + arabicNumber + `$`)
	// markedHeadings are those that SplitPolicy puts above a paragraph, after the title of a numbered policy.
	markedHeadings = regexp.MustCompile(`^(?:[^#\n].*\n)?(# .*(?:\n##+ .*)*)(?:\n|$)`)
	// placeID ends the id of a paragraph that is named by its place.
	placeID = regexp.MustCompile(`[:-]p[0-9]+$`)
	// runInTitle begins "Late fees. A fee is due" and "【退货】商品".
	runInTitle = regexp.MustCompile(`^[\s\p{Zs}]*(?:([^.\n]+)\.\s|【([^】\n]+)】)`)
)

// numberOf returns the number in a clause's id, and "" for any other id.
func numberOf(id string) string {
	if number, ok := strings.CutPrefix(id, policyKind); ok && wholeNumber.MatchString(number) {
		return number
	}
	return ""
}

// qualifier is the section in the id of a clause whose number comes again elsewhere.
var qualifier = regexp.MustCompile(`^policy:(?:.*/|[IVXL]+\.)`)

// labelOf is numberOf for a clause whose id may begin with its section.
func labelOf(id string) string { return numberOf(qualifier.ReplaceAllString(id, policyKind)) }

// layOut works from the sources alone, because a stored playbook keeps nothing else of its policy.
func layOut(sources []Source) []layout {
	layouts := make([]layout, len(sources))
	for n, source := range sources {
		switch {
		case source.Lead > 0 && source.Lead <= len(source.Text):
			layouts[n] = layout{own: source.Lead, body: source.Lead}
		case source.Within != "" && !source.Alias:
		case source.Alias && source.Within == "":
			// It was a table of contents.
			layouts[n] = layout{body: len(source.Text), hollow: true}
		case labelOf(source.ID) != "" && !source.Alias, numberOf(source.ID) != "":
			layouts[n] = layOutClause(source, sourceAt(sources, n+1))
		case strings.HasPrefix(source.ID, policyKind):
			layouts[n] = layOutParagraph(sources, layouts, n)
		}
	}
	markBareTitles(sources, layouts)
	markListsOfHeadings(sources, layouts)
	dropDocumentTitle(sources, layouts)
	return layouts
}

func sourceAt(sources []Source, n int) Source {
	if n < 0 || n >= len(sources) {
		return Source{}
	}
	return sources[n]
}

// splitLabel cuts a line such as "3.2 Early faults" into its number and the rest.
func splitLabel(text string) (number, rest string) {
	text = strings.TrimSpace(text)
	l := line{level: 1}
	l.readLabel(text)
	for range l.labelRunes {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	return l.number, text
}

func layOutClause(clause, next Source) layout {
	var l layout
	number := labelOf(clause.ID)
	for text := range strings.Lines(clause.Text) {
		found, rest := splitLabel(text)
		if text := strings.TrimSpace(text); found != number {
			l.headings = append(l.headings, text)
		} else {
			l.readTitle(clause, next, text, rest)
			return l
		}
		l.own += len(text)
	}
	return layout{}
}

// readTitle looks at a clause's first line, of which rest follows the number.
func (l *layout) readTitle(clause, next Source, first, rest string) {
	end := l.own + strings.Index(clause.Text[l.own:], first) + len(first)
	below := strings.TrimSpace(clause.Text[end:])
	l.body = end - len(rest)
	// The next source repeats a line only if it is a heading.
	repeated := strings.HasPrefix(next.Text, first+"\n") || strings.Contains(next.Text, "\n"+first+"\n")
	heads := below != "" && !startsLower(below) || below == "" && strings.HasPrefix(next.ID, clause.ID+".")
	runIn := runInTitle.FindStringSubmatch(clause.Text[l.body:])
	switch {
	case repeated && numberOf(next.ID) != "" && !endsStatement(first), heads && titleLike(rest):
		l.headings, l.body = append(l.headings, first), end
	case heads && below == "" && titleCase(strings.TrimSuffix(rest, ".")):
		l.headings, l.body = append(l.headings, strings.TrimSuffix(first, ".")), end
	case runIn != nil && (runIn[2] != "" || titleCase(runIn[1])):
		l.headings, l.body = append(l.headings, strings.TrimSpace(runIn[1]+runIn[2])), l.body+len(runIn[0])
	}
	l.hollow = !hasWords(clause.Text[l.body:])
}

// markBareTitles settles a clause such as "5 Reserved": it is a title if most of its section's clauses begin with one.
func markBareTitles(sources []Source, layouts []layout) {
	titled := map[string]int{}
	section := func(n int) string { return sources[n].ID[:strings.LastIndex(sources[n].ID, ".")+1] }
	var bare []int
	for n, source := range sources {
		if numberOf(source.ID) == "" {
			continue
		}
		l := layouts[n]
		_, title := splitLabel(source.Text[l.own:l.body])
		switch {
		case hasWords(title):
			titled[section(n)]++
		case titleLike(source.Text[l.body:]):
			bare = append(bare, n)
			fallthrough
		default:
			titled[section(n)]--
		}
	}
	for _, n := range bare {
		if titled[section(n)] >= 0 {
			layouts[n].body, layouts[n].hollow = len(sources[n].Text), true
		}
	}
}

// dropDocumentTitle removes the title from the headings of a file's first
// clause, since the others do not repeat it. It shows by closing alone: what is
// under it goes on, or no heading takes its place.
func dropDocumentTitle(sources []Source, layouts []layout) {
	for n := 1; n < len(sources); n++ {
		first, second := layouts[n-1].headings, layouts[n].headings
		if numberOf(sources[n-1].ID) == "" || layouts[n-1].own == 0 || len(first) == 0 || n > 1 && slices.Contains(layouts[n-2].headings, first[0]) {
			continue
		}
		if layouts[n].own == 0 || len(first) > 1 && len(second) > 0 && second[0] == first[1] {
			layouts[n-1].headings = first[1:]
		}
	}
}

func layOutParagraph(sources []Source, layouts []layout, n int) layout {
	var l layout
	paragraph, previous := sources[n], sourceAt(sources, n-1)
	marked, end := markedAbove(paragraph)
	for heading := range strings.Lines(marked) {
		l.headings = append(l.headings, strings.TrimSpace(strings.TrimLeft(heading, "#")))
	}
	unmarked := unmarkedHeadings(paragraph.Text[end:], marked, previous, sourceAt(sources, n+1))
	if marked != "" && !placeID.MatchString(paragraph.ID) {
		// A section has all of its headings marked.
		unmarked = ""
	}
	sameFile := fileOf(previous.ID) == fileOf(paragraph.ID)
	switch before, _ := markedAbove(previous); {
	case unmarked == "" && sameFile && before == marked:
		l.headings = layouts[n-1].headings
	case marked == "" && (!placeID.MatchString(paragraph.ID) || strings.HasSuffix(paragraph.ID, "p1") && !sameFile && opensNumbered(sources[n:])):
		// This is the policy's title, which its clauses do not repeat.
	default:
		for heading := range strings.Lines(unmarked) {
			l.headings = append(l.headings, strings.TrimSpace(heading))
		}
	}
	l.own = end + len(unmarked)
	l.body, l.hollow = l.own, !hasWords(paragraph.Text[l.own:])
	return l
}

func markedAbove(paragraph Source) (headings string, end int) {
	m := markedHeadings.FindStringSubmatch(paragraph.Text)
	if m == nil {
		return "", 0
	}
	return m[1], len(m[0])
}

// opensNumbered reports whether the paragraphs that sources begin with lead to a numbered clause.
func opensNumbered(sources []Source) bool {
	i := slices.IndexFunc(sources, func(source Source) bool { return fileOf(source.ID) != fileOf(sources[0].ID) })
	return i >= 0 && numberOf(sources[i].ID) != ""
}

// fileOf returns what the ids of one file's paragraphs begin with.
func fileOf(id string) string { return strings.TrimRight(id, "0123456789") }

// unmarkedHeadings returns the lines at the start of a paragraph that only
// their look shows to be headings, as in plain text.
func unmarkedHeadings(text, under string, previous, next Source) string {
	end, guesses := 0, 0
	for heading := range strings.Lines(text) {
		above := text[:end+len(heading)]
		shared := under == "" && strings.HasSuffix(above, "\n") && !strings.Contains(heading, "|") && !endsStatement(heading) &&
			(strings.HasPrefix(previous.Text, above) || strings.HasPrefix(next.Text, above))
		if !shared {
			if !titleLike(heading) || startsLower(text[len(above):]) {
				break
			}
			guesses++
		}
		end = len(above)
	}
	switch {
	case guesses > 2:
		// So many short lines are a list.
		return ""
	case end < len(text):
		return text[:end]
	}
	// A short line that stands alone may be all that a heading says, or an item of a list.
	last := text[strings.LastIndex(text, "\n")+1:]
	before, _ := markedAbove(previous)
	after, _ := markedAbove(next)
	leadsOn := next.ID != "" && (after == under || under == "")
	afterProse := previous.ID == "" || before != under || strings.HasSuffix(previous.Text, ".") || strings.HasSuffix(previous.Text, "。")
	if guesses == 1 && titleCase(last) && leadsOn && afterProse && words.Negations(last) == 0 {
		return text
	}
	return ""
}
