package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

const (
	// answerPrefix begins the action find:NAME=ANSWER. With no =ANSWER, the answer is typed.
	answerPrefix = "find:"
	// mostExhibits bounds those that stand in for passages. The rest are among the sources.
	mostExhibits = 5
)

// question is what a held case asks first. It is put alone, since its answer may make the others needless.
type question struct {
	ledger.Question
	// Counts names the exhibits whose word counts, strongest first.
	Counts   string
	Evidence []bearing
	Clauses  []ledger.Citation
	Answers  []answer
	Others   []string
	// typed is the field for a finding whose answers cannot be listed.
	typed []field
}

// bearing is the quotes that speak for one answer, or for none in particular.
type bearing struct {
	For    string
	Quotes []ledger.Citation
}

type answer struct {
	Action, Label, Leads, Key string
	Typed                     bool
}

func (d *dossier) openQuestion() *question {
	if len(d.Result.Questions) == 0 {
		return nil
	}
	q, view := &question{Question: d.Result.Questions[0]}, d.view()
	for _, other := range d.Result.Questions[1:] {
		q.Others = append(q.Others, other.Ask)
	}
	c, sources := view.Ruled(), view.Sources(view.Own())
	brief := c.Put(q.Finding)
	q.Counts, q.Clauses = whoseWordCounts(brief), openingsOf(sources, brief.Clauses)
	for _, passage := range q.Passages {
		meaning := meaningOf(brief, passage.Answer)
		if !slices.ContainsFunc(q.Evidence, func(b bearing) bool { return b.For == meaning }) {
			q.Evidence = append(q.Evidence, bearing{For: meaning})
		}
		b := &q.Evidence[slices.IndexFunc(q.Evidence, func(b bearing) bool { return b.For == meaning })]
		b.Quotes = append(b.Quotes, citationOf(passage))
	}
	if exhibits := slices.Concat(brief.Ranks...); len(q.Evidence) == 0 {
		q.Evidence = []bearing{{Quotes: openingsOf(sources, exhibits[:min(len(exhibits), mostExhibits)])}}
	}
	q.offerAnswers(brief, c.Value(q.Finding, ledger.Unproven))
	return q
}

// offerAnswers ends with unproven, for which the burden of proof gives the presumed value, unless that is nil.
func (q *question) offerAnswers(brief rules.Brief, presumed any) {
	action := answerPrefix + q.Finding
	silence := answer{Action: action + "=" + ledger.Unproven, Label: meaningOf(brief, ledger.Unproven), Leads: "Nothing is presumed, so the case may stay open"}
	if presumed != nil {
		silence.Leads = "Counts as " + plain(presumed)
	}
	for _, option := range q.Options {
		q.Answers = append(q.Answers, answer{Action: action + "=" + option.Answer, Label: meaningOf(brief, option.Answer), Leads: "Leads to " + option.Leads})
		if option.Answer == plain(presumed) {
			silence.Leads = "Leads to " + option.Leads
		}
	}
	if len(q.Options) == 0 {
		q.Answers = []answer{{Action: action, Label: "Give the answer", Leads: "The rules do the rest", Typed: true}}
		q.typed = []field{fieldOf(findingPrefix, q.Finding, brief.Field)}
	}
	q.Answers = append(q.Answers, silence)
	for i := range min(len(q.Answers), 9) {
		q.Answers[i].Key = strconv.Itoa(i + 1)
	}
}

// citations lists all that the question links to. It may be called on nil.
func (q *question) citations() (all []ledger.Citation) {
	if q == nil {
		return nil
	}
	for _, b := range q.Evidence {
		all = append(all, b.Quotes...)
	}
	return append(all, q.Clauses...)
}

// meaningOf gives an answer in the playbook's words.
func meaningOf(brief rules.Brief, answer string) string {
	switch {
	case answer == ledger.Unproven:
		return "The evidence does not say"
	case brief.Field.Type == "bool":
		return map[string]string{"true": "Yes", "false": "No"}[answer]
	}
	return cmp.Or(brief.Meanings[answer], answer)
}

func whoseWordCounts(brief rules.Brief) string {
	var ranks []string
	for _, rank := range brief.Ranks {
		var names []string
		for _, passage := range rank {
			names = append(names, strings.TrimPrefix(words.WholeID(passage.ID), "evidence:"))
		}
		ranks = append(ranks, strings.Join(slices.Compact(names), ", "))
	}
	return strings.Join(ranks, "; then ")
}

// openingsOf cites each text by its own words, if it has any.
func openingsOf(sources *evidence.Set, texts []evidence.Source) (citations []ledger.Citation) {
	for _, text := range texts {
		if citation := sources.Resolve(text.ID, ""); citation.Verified || citation.Seen {
			citations = append(citations, citation)
		}
	}
	return citations
}
