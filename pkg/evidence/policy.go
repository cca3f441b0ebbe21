package evidence

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/document"
)

// SplitPolicy is Split for a file that has yet to be read.
func SplitPolicy(fileName, text string) ([]Source, error) {
	doc, err := document.Read(context.Background(), fileName, []byte(text))
	if err != nil {
		return nil, err
	}
	return Split(doc, nil)
}

// Split cuts a policy into clauses, with the numbers and words that its reader sees, whatever
// its format. A numbered clause has an id such as policy:3.2, and other text is named by its
// headings, as in policy:abroad/fees. Each begins with the headings above it and ends with its
// footnotes, so that it can be read alone. Their items, such as policy:3.2(a), and their aliases come after them all.
//
// Names that the earlier files of the same policy have taken are avoided. It is an error for the
// document to have no text, or a page that is a scan, or to use a number twice in one section.
func Split(doc *document.Document, earlier []Source) ([]Source, error) {
	if err := requireRead(doc); err != nil {
		return nil, err
	}
	written := readLines(doc)
	typed := doc.Format == document.Markdown || doc.Format == document.Text
	lines, notes := takeNotes(withoutContents(written))
	o := newOutline(markBoldHeadings(lines, typed))
	if err := o.qualifyNumbers(doc.Name, typed); err != nil {
		return nil, err
	}
	n := newNamer(doc.Name, o, notes, earlier)
	if n.addAll(); len(n.clauses) == 0 {
		return nil, fmt.Errorf("%s has no text", doc.Name)
	}
	if typed {
		n.addPlaces(newOutline(written))
	}
	return n.withPictures(written), nil
}

// PictureNote ends a clause that has a picture, and each of its items.
const PictureNote = "[A picture goes with this clause. Nobody has read it.]"

func (n *namer) withPictures(lines []line) []Source {
	pictured := map[string]bool{}
	for i, l := range lines {
		if !l.pictured {
			continue
		}
		// A section's clause begins below its heading.
		if next := slices.IndexFunc(lines[i+1:], func(l line) bool { return l.text != "" }); l.level > 0 && next >= 0 && lines[i+1+next].level == 0 {
			l = lines[i+1+next]
		}
		pictured[n.holder(l.n)] = true
	}
	all := slices.Concat(n.clauses, n.inner)
	for i, source := range all {
		if pictured[source.ID] || pictured[source.Within] {
			all[i].Text += "\n" + PictureNote
		}
	}
	return all
}

// requireRead refuses a policy of which any part is unknown, since that part may be the exception to the rest.
func requireRead(doc *document.Document) error {
	if doc.OpenComment > 0 {
		return fmt.Errorf("%s:%d: this comment is never closed, so it hides the rest of the policy: end it with -->", doc.Name, doc.OpenComment)
	}
	var pages []string
	for _, page := range doc.Pages {
		if page.Unread || page.Scan {
			pages = append(pages, strconv.Itoa(page.Number))
		}
	}
	const mostNamed, remedy = 10, "use the file that it was made from, or retype it"
	switch {
	case pages == nil:
		return nil
	case doc.Format != document.PDF:
		return fmt.Errorf("%s has a picture or an embedded file in place of text: %s", doc.Name, remedy)
	case len(pages) == len(doc.Pages):
		return fmt.Errorf("%s is a scan, or its text cannot be read: %s", doc.Name, remedy)
	case len(pages) > mostNamed:
		pages = append(pages[:mostNamed], fmt.Sprintf("and %d more", len(pages)-mostNamed))
	}
	return fmt.Errorf("%s: page %s: it is a picture, or its text cannot be read: take it out if it states nothing, or else %s", doc.Name, strings.Join(pages, ", "), remedy)
}

// withoutContents drops a table of contents, and its title.
func withoutContents(lines []line) []line {
	var kept []line
	for i, l := range lines {
		if l.contents {
			continue
		}
		if len(l.text) < 30 && contentsHeading.MatchString(strings.TrimSpace(l.text)) {
			// Its entries may be gone already, where the format marks them.
			next := slices.IndexFunc(lines[i+1:], func(l line) bool { return l.text != "" })
			if next >= 0 && (lines[i+1+next].contents || lines[i+1+next].level > 0 && (l.level == 0 || lines[i+1+next].level <= l.level)) {
				continue
			}
		}
		kept = append(kept, l)
	}
	return kept
}

// boldLevel is that of a heading that is only set in bold, and is below every other.
const boldLevel = 7

// markBoldHeadings finds the short bold lines that stand alone. Markdown has
// headings of its own, so there a bold line ends no clause unless another follows it.
func markBoldHeadings(lines []line, typed bool) []line {
	first := !slices.ContainsFunc(lines, func(l line) bool { return l.level == 1 })
	for i, l := range lines {
		alone := (i == 0 || lines[i-1].text == "") && i+2 < len(lines) && lines[i+1].text == ""
		if l.bold && alone && l.level == 0 && l.style == unnumbered && titleLike(l.text) && !itemLabel.MatchString(l.text) && (!typed || opensWithNumber(lines[i+1:]) || first) {
			if lines[i].level, lines[i].text = boldLevel, strings.TrimSpace(l.text); first {
				lines[i].level = 1
			}
		}
		first = first && l.text == ""
	}
	return lines
}
