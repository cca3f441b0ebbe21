package caseview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Picture is a page that a model may be shown, and that none has seen yet.
type Picture struct {
	Exhibit ledger.Evidence
	Page    int
}

// Pictures lists the pages that wait for a model that can see, each once.
func (d View) Pictures() (pictures []Picture) {
	listed := map[string]bool{}
	d.eachUnread(func(item ledger.Evidence, pages []int, cause ledger.UnreadCause) {
		if cause == ledger.Unseen && !listed[item.Original.Hash] {
			listed[item.Original.Hash] = true
			for _, page := range pages {
				pictures = append(pictures, Picture{item, page})
			}
		}
	})
	return pictures
}

// unread lists the exhibits that nobody has read in full.
func (d View) unread() (all []ledger.Unread) {
	d.eachUnread(func(item ledger.Evidence, pages []int, cause ledger.UnreadCause) {
		// An attachment's id is its file's name, which may hold a masked value.
		all = append(all, ledger.Unread{Exhibit: d.Mask(item.ID), Pages: ranges(pages), Cause: cause})
	})
	for _, item := range d.Case.Evidence {
		if !slices.Contains(d.book.Diffs, item.ID) && !strings.HasPrefix(item.Text, gitHeader[1:]) || ledger.CurrentID(item.ID) != item.ID || d.masksExhibit(item.ID) {
			continue
		}
		for _, name := range binariesIn(item.Text) {
			all = append(all, ledger.Unread{Exhibit: d.Mask(item.ID), File: d.Mask(name), Cause: ledger.BinaryChange})
		}
	}
	return all
}

// eachUnread passes over a masked exhibit, which the playbook means nobody to read.
func (d View) eachUnread(visit func(item ledger.Evidence, pages []int, cause ledger.UnreadCause)) {
	for _, item := range d.Case.Seeing(d.ledger.Sights).Evidence {
		var pages []int
		for _, page := range item.Pages() {
			if page.Unread() {
				pages = append(pages, page.Number)
			}
		}
		switch {
		case pages == nil || d.masksExhibit(ledger.CurrentID(item.ID)):
		case !item.Original.Viewable():
			visit(item, pages, ledger.OtherFormat)
		// A value can be blanked in a text, and not in a picture.
		case slices.ContainsFunc(d.book.Mask, func(entry string) bool { return !strings.HasPrefix(entry, "evidence.") }):
			visit(item, pages, ledger.Masked)
		case !slices.ContainsFunc(pages, func(page int) bool {
			return !slices.Contains(d.ledger.Sights, ledger.Sight{Hash: item.Original.Hash, Page: page})
		}):
			visit(item, pages, ledger.Illegible)
		default:
			visit(item, pages, ledger.Unseen)
		}
	}
}

// ranges writes ascending page numbers as "1-3, 7".
func ranges(pages []int) string {
	var parts []string
	for first, i := 0, 0; i < len(pages) && pages[i] > 0; i++ {
		switch {
		case i+1 < len(pages) && pages[i+1] == pages[i]+1:
			continue
		case first == i:
			parts = append(parts, fmt.Sprint(pages[i]))
		default:
			parts = append(parts, fmt.Sprintf("%d-%d", pages[first], pages[i]))
		}
		first = i + 1
	}
	return strings.Join(parts, ", ")
}

// isEncoded reports an exhibit that is binary data written as text. A diff may well change such data.
func (d View) isEncoded(item ledger.Evidence) bool {
	return !slices.Contains(d.book.Diffs, ledger.CurrentID(item.ID)) && words.Encoded(item.Text)
}

// legible adds to a case what has been seen in its pictures. It takes away encoded data that an amendment has replaced.
func (d View) legible(c ledger.Case) ledger.Case {
	replaced := func(item ledger.Evidence) bool { return ledger.CurrentID(item.ID) != item.ID && d.isEncoded(item) }
	if slices.ContainsFunc(c.Evidence, replaced) {
		c.Evidence = slices.DeleteFunc(slices.Clone(c.Evidence), replaced)
	}
	return c.Seeing(d.ledger.Sights)
}

func (d View) encoded() (problems []ledger.Problem) {
	for _, item := range d.Case.Evidence {
		if ledger.CurrentID(item.ID) == item.ID && d.isEncoded(item) {
			name := "evidence." + item.ID
			problems = append(problems, ledger.Problem{Fields: []string{name}, Message: name + " holds encoded data, such as base64, which is not evidence: send the file itself"})
		}
	}
	return problems
}

// checkExhibits adds to a report, and to its form, the exhibits that must be given again.
func (d View) checkExhibits(report *ledger.GateReport) {
	report.Unread = d.unread()
	for _, item := range d.Case.Evidence {
		if slices.ContainsFunc(d.ledger.Sights, func(s ledger.Sight) bool { return s.Hash == item.Original.Hash && s.Text != "" }) {
			report.Seen = append(report.Seen, d.Mask(item.ID))
		}
	}
	_, _, problems := d.withDiffs()
	if problems = append(problems, d.encoded()...); len(problems) == 0 {
		return
	}
	var wanted gate.Spec
	for _, problem := range problems {
		wanted.Evidence = append(wanted.Evidence, gate.Need{ID: strings.TrimPrefix(problem.Fields[0], "evidence.")})
	}
	report.Problems = append(report.Problems, problems...)
	if asking, err := gate.Compile(wanted); err == nil {
		report.Form = gate.JoinForms(report.Form, asking.Check(ledger.Case{}, time.Time{}).Form)
	}
}
