package console

import (
	"slices"
	"strings"
	"sync"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// mostUncitedClauses keeps a large policy from burying the page.
const mostUncitedClauses = 200

// source is a text with the citations of it.
type source struct {
	evidence.Source
	// Note says why this is not the source as the case now has it.
	Note   string
	spans  []span
	folded *folded
	// Original is set for a file, and pages lists those of it that are cited.
	Original *original
	pages    []int
}

// Runs returns the text, cut where it is quoted.
func (s *source) Runs() []run {
	if s.Original != nil && len(s.Text) > longFile {
		return aroundQuotes(runsOf(s.Text, s.spans))
	}
	return runsOf(s.Text, s.spans)
}

// Name is the id without its kind.
func (s *source) Name() string { return s.ID[strings.Index(s.ID, ":")+1:] }

// shelf is the sources of one kind.
type shelf struct {
	Kind, Title string
	Sources     []*source
	// Omitted counts the clauses that are not shown.
	Omitted int
}

func citationAnchor(c ledger.Citation) string {
	return "cite-" + ledger.Hash([]byte(c.Source + "\x00" + c.Quote))[:12]
}

// gathering collects a case's sources, and marks each citation in the text as it stood when it was cited.
type gathering struct {
	all    []*source
	known  map[evidence.Source]*source
	marked map[string]bool
}

func (g *gathering) add(text evidence.Source, note string) *source {
	if g.known[text] == nil {
		g.known[text] = &source{Source: text, Note: note}
		g.all = append(g.all, g.known[text])
	}
	return g.known[text]
}

// wholeOf returns the exhibit that a passage is part of, since a quote may run across passages.
func wholeOf(set *evidence.Set, id string) (evidence.Source, bool) {
	passage, found := set.Find(id)
	if whole, ok := set.Find(words.WholeID(id)); found && ok && strings.Contains(whole.Text, passage.Text) {
		return whole, true
	}
	return passage, found
}

func (g *gathering) mark(citations []ledger.Citation, sources func() *evidence.Set) {
	for _, c := range citations {
		anchor := citationAnchor(c)
		if !c.Verified && !c.Seen || g.marked[anchor] {
			continue
		}
		g.marked[anchor] = true
		text, found := wholeOf(sources(), c.Source)
		note := "as it stood then"
		if !found || !c.Seen && !sources().Resolve(c.Source, c.Quote).Verified && fold(text.Text).find(c.Quote).end == 0 {
			text, note = evidence.Source{ID: c.Source, Text: c.Quote}, "quoted in a child case"
		}
		cited := g.add(text, note)
		if cited.folded == nil {
			cited.folded = new(fold(cited.Text))
		}
		place := cited.folded.place(c.Quote)
		place.anchor = anchor
		cited.spans, cited.pages = append(cited.spans, place), append(cited.pages, c.Page)
	}
}

// shelvesOf marks what the turns cite, and what the page cites besides.
func shelvesOf(book *playbook.Playbook, turns []turn, besides []ledger.Citation) []shelf {
	g := gathering{known: map[evidence.Source]*source{}, marked: map[string]bool{}}
	docketAt := func(r turn) caseview.View { return caseview.Of(book, *turns[r.Ledger.Body].Case, r.Ledger) }
	head := turns[len(turns)-1]
	body, own := turns[head.Ledger.Body].Case, docketAt(head).Own()
	set := docketAt(head).Sources(own)
	last := ""
	for _, text := range slices.Concat(own, caseview.Lookups(head.Ledger), book.Corpus().Clauses()) {
		// Joining a long file once for each of its passages would take minutes.
		if words.WholeID(text.ID) == last {
			if _, isFile := body.FileNamed(last); isFile {
				continue
			}
		}
		last = text.ID
		if whole, found := wholeOf(set, text.ID); found {
			g.add(whole, "")
		}
	}
	g.mark(besides, func() *evidence.Set { return set })
	// The latest first, so that a quote is shown in today's text where that has it too.
	for _, t := range slices.Backward(turns) {
		cited := append(t.Turn.Citations(), t.findingQuotes()...)
		if verdict := t.Ledger.Verdict; verdict != nil {
			cited = append(cited, verdict.Citations...)
		}
		// A turn was written against the ledger before it, apart from look-ups of its own.
		seen := turns[max(0, t.N-1)]
		seen.Ledger.Lookups = t.Ledger.Lookups
		g.mark(cited, sync.OnceValue(func() *evidence.Set { d := docketAt(seen); return d.Sources(d.Own()) }))
	}
	g.linkFiles(head.Ref, *body)
	return shelve(g.all)
}

func shelve(sources []*source) []shelf {
	shelves := []shelf{
		{Kind: "policy", Title: "Policy, as cited"}, {Kind: "evidence", Title: "Evidence"}, {Kind: "tool", Title: "Look-ups"},
		{Kind: "fact", Title: "Facts"}, {Kind: "debate", Title: "From the hearing"}, {Kind: "uncited", Title: "The rest of the policy"},
	}
	for _, s := range sources {
		kind, _, _ := strings.Cut(s.ID, ":")
		if kind == "policy" && len(s.spans) == 0 {
			kind = "uncited"
		} else if !slices.Contains([]string{"policy", "evidence", "tool", "fact"}, kind) {
			kind = "debate"
		}
		on := &shelves[slices.IndexFunc(shelves, func(sh shelf) bool { return sh.Kind == kind })]
		if kind == "uncited" && len(on.Sources) == mostUncitedClauses {
			on.Omitted++
		} else {
			on.Sources = append(on.Sources, s)
		}
	}
	return slices.DeleteFunc(shelves, func(sh shelf) bool { return len(sh.Sources) == 0 })
}
