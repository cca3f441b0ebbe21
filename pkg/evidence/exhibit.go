package evidence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Origin says whose words a passage of a file is. It is empty for the file's own.
type Origin string

const (
	// Seen is what a model made of a picture.
	Seen Origin = "seen"
	// Unread is a note that stands for what nobody has read.
	Unread Origin = "unread"
)

const seenNote = "[Seen in a picture by a model, which may have erred or left things out] "

// passagesOf cuts an exhibit's text, as masked, so that no passage spans two pages or two origins.
func passagesOf(item ledger.Evidence, masked string) (passages []Source) {
	if item.Text = masked; strings.Count(masked, ledger.PageBreak)+1 != item.Original.Pages {
		item.Original.Pages = 0 // A masked value ran over the end of a page, and no page is better than a wrong one.
	}
	add := func(text string, page int, origin Origin, note string) {
		for _, piece := range cutPassages(text, passageTokens) {
			passages = append(passages, Source{Text: note + piece, Page: page, Origin: origin})
		}
	}
	for _, page := range item.Pages() {
		if text := strings.TrimSpace(page.Text); text != "" {
			add(text+"\n\n", page.Number, "", "")
		}
		switch {
		case page.Seen != "":
			add(page.Seen+"\n\n", page.Number, Seen, seenNote)
		case page.Picture && page.Number > 0:
			add(fmt.Sprintf("[Nobody has read the picture on page %d.]\n\n", page.Number), page.Number, Unread, "")
		case page.Picture:
			add("[Nobody has read this.]\n\n", 0, Unread, "")
		}
	}
	if passages == nil {
		add(item.Text, 0, "", "")
	} else {
		last := &passages[len(passages)-1]
		last.Text = strings.TrimSpace(last.Text)
	}
	return passages
}

// joined makes one source of an exhibit's passages. It has the origin of the least trusted.
func joined(passages []Source) Source {
	var text strings.Builder
	whole := passages[0]
	for _, passage := range passages {
		text.WriteString(passage.Text)
		whole.Origin = max(whole.Origin, passage.Origin)
	}
	whole.Text = text.String()
	return whole
}

// locate gives a verified citation of a file its page, and takes its mark away unless the words are the file's own.
func (p place) locate(citation ledger.Citation) ledger.Citation {
	passages := p.passages()
	if !strings.HasPrefix(citation.Source, evidenceKind) || !slices.ContainsFunc(passages, func(s Source) bool { return s.Page > 0 || s.Origin != "" }) {
		citation.Page = p.source().Page
		return citation
	}
	holder := holderOf(passages, strings.TrimSuffix(citation.Quote, "…"))
	switch citation.Page = holder.Page; holder.Origin {
	case Seen:
		citation.Verified, citation.Seen, citation.Problem = false, true, ledger.SeenProblem
	case Unread:
		citation.Verified, citation.Problem = false, "nobody has read that part of "+citation.Source+", so it proves nothing"
	}
	return citation
}

// holderOf returns the shortest run of passages that holds a quote, with the page on which it begins.
// Words that are both in the file and in a picture of it are the file's own.
func holderOf(passages []Source, quote string) Source {
	const longestRun = 4
	wanted := read(quote)
	for length := 1; length <= longestRun; length++ {
		var found []Source
		for i := 0; i+length <= len(passages); i++ {
			run := joined(passages[i : i+length])
			if !readForms(run.Text).hold(wanted) {
				continue
			}
			if run.Origin == "" {
				return run
			}
			found = append(found, run)
		}
		if found != nil {
			return found[0]
		}
	}
	return joined(passages)
}
