package evidence

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

// headingRunes is the longest heading that is repeated above each clause under it.
const headingRunes = 120

var markdownFile = regexp.MustCompile(`(?i)\.(?:md|markdown|mdown|mkd|mdx)$`)

// SplitPolicy cuts a policy into clauses, with the numbers and words that its
// reader sees: a file named as Markdown is read as it is rendered. A numbered
// clause has an id such as policy:3.2. Text outside any has paragraph ids made
// from the file's name, such as policy:returns-p1. Each source begins with the
// headings above it, so that it can be read alone. A paragraph has no number
// to show where they end, so its headings are marked with #.
//
// It is an error for the text to be empty or not UTF-8, to use a number twice, or to leave a comment open.
func SplitPolicy(fileName, text string) ([]Source, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s is not UTF-8 text: save the policy as Markdown or plain text in UTF-8", fileName)
	}
	page, openComment := render(tidy(text), markdownFile.MatchString(fileName))
	if openComment > 0 {
		return nil, fmt.Errorf("%s:%d: this comment is never closed, so it hides the rest of the policy: end it with -->", fileName, openComment)
	}
	lines := readLines(page)
	numbers := newNumbering(lines)
	title := titleLine(lines)
	doc := outline{stem: fileStem(fileName)}
	starts := make([]bool, len(lines))
	for i := range lines {
		starts[i] = numbers.startsClause(i)
	}
	firstUse := map[string]int{}
	for i, l := range lines {
		switch {
		case starts[i]:
			if first, used := firstUse[l.number]; used {
				return nil, fmt.Errorf("%s:%d: clause %s is already on line %d: give each clause its own number", fileName, l.n, l.number, first)
			}
			firstUse[l.number] = l.n
			doc.startClause(l)
		case l.n == title:
			doc.title = l.text
			if !slices.Contains(starts, true) {
				doc.root = []string{l.text}
			}
		case l.level > 0 && utf8.RuneCountInString(l.text) <= headingRunes:
			doc.addHeading(l, lines[i+1:])
		default:
			doc.addText(l)
		}
	}
	doc.leave(1)
	if doc.title != "" {
		doc.begin("")
		doc.finish()
	}
	if len(doc.sources) == 0 {
		return nil, fmt.Errorf("%s has no text", fileName)
	}
	return doc.sources, nil
}

// titleLine finds the heading that names the whole document, which is not worth repeating on every clause.
func titleLine(lines []line) int {
	title := 0
	for _, l := range lines {
		switch {
		case title == 0 && l.level == 1:
			title = l.n
		case title == 0 && l.text != "", l.level == 1:
			return 0
		}
	}
	return title
}

func fileStem(fileName string) string {
	base := path.Base(strings.ReplaceAll(fileName, `\`, "/"))
	parts := strings.FieldsFunc(words.Fold(strings.TrimSuffix(base, path.Ext(base))), func(r rune) bool { return !wordCharacter(r) })
	return strings.Join(append(parts, ""), "-")
}

// outline gathers lines into sources.
type outline struct {
	stem       string
	sources    []Source
	paragraphs int
	headings   []heading
	// title waits to join the first source: alone, it could be cited and say nothing.
	title string
	// root is the title of a policy without numbers, where a rule may name it like any heading.
	root []string

	// The source being gathered. Its id is empty for a paragraph.
	id    string
	level int
	body  []string
	// above counts the lines of body that are its title and headings.
	above int
}

type heading struct {
	level int
	text  string
	// kept is set once some source holds the text.
	kept bool
}

func (o *outline) startClause(l line) {
	o.finish()
	if l.level > 0 {
		o.leave(l.level)
	}
	o.id, o.level = policyKind+l.number, l.level
	o.begin(l.text)
	if l.level > 0 && utf8.RuneCountInString(l.text) <= headingRunes {
		o.headings = append(o.headings, heading{level: l.level, text: l.text, kept: true})
	}
}

func (o *outline) addHeading(l line, rest []line) {
	if o.id != "" && o.level > 0 && l.level > o.level && !opensWithNumber(rest) {
		o.addText(l)
		return
	}
	o.leave(l.level)
	if l.text != "" {
		o.headings = append(o.headings, heading{level: l.level, text: l.text})
	}
}

func opensWithNumber(lines []line) bool {
	for _, l := range lines {
		if l.text != "" {
			return l.style == dotted || l.style == declared
		}
	}
	return false
}

func (o *outline) addText(l line) {
	switch {
	case l.text == "" && o.id == "":
		o.finish()
	case len(o.body) == 0:
		o.begin(l.text)
	default:
		o.body = append(o.body, l.text)
	}
}

func (o *outline) begin(text string) {
	if o.title != "" {
		o.body, o.title = append(o.body, o.title), ""
	}
	for i := range o.headings {
		o.body = append(o.body, o.headings[i].text)
		o.headings[i].kept = true
	}
	if o.above = len(o.body); text != "" {
		o.body = append(o.body, strings.TrimSpace(text))
	}
}

// leave closes the headings at this level and below. One with nothing under it becomes a paragraph.
func (o *outline) leave(level int) {
	o.finish()
	for n := len(o.headings); n > 0 && o.headings[n-1].level >= level; n-- {
		if !o.headings[n-1].kept {
			o.begin("")
			o.finish()
		}
		o.headings = o.headings[:n-1]
	}
}

func (o *outline) finish() {
	text := strings.TrimSpace(strings.Join(o.body, "\n"))
	if o.id != "" {
		o.sources = append(o.sources, Source{ID: o.id, Text: text})
	} else if text != "" {
		o.addParagraph()
	}
	o.id, o.level, o.body = "", 0, nil
}

// addParagraph adds a source for each passage of the paragraph, each under the paragraph's headings.
func (o *outline) addParagraph() {
	var marked strings.Builder
	if o.root == nil && o.above > len(o.headings) {
		marked.WriteString(o.body[0] + "\n")
	}
	path := slices.Clone(o.root)
	for _, h := range o.headings {
		path = append(path, h.text)
	}
	for depth, text := range path {
		marked.WriteString(strings.Repeat("#", depth+1) + " " + strings.TrimSpace(text) + "\n")
	}
	skip := len(strings.Join(o.body[:o.above], "\n"))
	for _, passage := range cutBetweenRows(strings.Join(o.body, "\n"), passageTokens) {
		own := passage[min(skip, len(passage)):]
		skip -= len(passage) - len(own)
		o.paragraphs++
		id := fmt.Sprintf("%s%sp%d", policyKind, o.stem, o.paragraphs)
		o.sources = append(o.sources, Source{ID: id, Text: strings.TrimSpace(marked.String() + strings.TrimSpace(own))})
	}
}
