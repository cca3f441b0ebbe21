package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// reasoning is the chain from clause to rule to finding to quote.
type reasoning struct {
	// Verdict is nil unless a rule gave the verdict or the leaning. The findings then stand alone.
	Verdict        *ledger.Verdict
	Leaning        bool
	Clauses, Facts []ledger.Citation
	// RuleAddress is in the version of the playbook that the case was heard under, and Reason is that rule's.
	RuleAddress, Reason string
	rules.Explanation
	// Unread are the findings that no exhibit could speak to, and that the rule does not read.
	Findings, Unread []finding
}

type finding struct {
	ledger.Found
	// Said is the answer in the playbook's words.
	Name, Ask, Said string
	// Weighed has the passages that were put to a person, whose answer quotes none.
	Weighed []ledger.Citation
}

func (d *dossier) reasoning() *reasoning {
	if d.heardUnder().Program() == nil {
		return nil
	}
	r, l, view := &reasoning{Leaning: d.Result.Status != ledger.Decided}, d.Head.Ledger, d.view()
	if explanation := view.Explain(); explanation != nil {
		r.Verdict, r.Explanation = l.Verdict, *explanation
		if number := l.Verdict.Rule.Index; number >= 1 && number <= len(d.book.Rules) {
			r.RuleAddress, r.Reason = fmt.Sprint(playbookAddress(d.book), "#rule-", number), d.book.Rules[number-1].Reason
		}
		// An output that is just the fact of its own name would be given twice.
		r.Working = slices.CompactFunc(r.Working, func(a, b rules.Step) bool { return a.String() == b.String() })
		if len(d.Result.Questions) > 0 {
			r.WouldChange = nil // Each answer says where it leads.
		}
		for _, c := range l.Verdict.Citations {
			if strings.HasPrefix(c.Source, "policy:") {
				r.Clauses = append(r.Clauses, c)
			} else if strings.HasPrefix(c.Source, "fact:") {
				r.Facts = append(r.Facts, c)
			}
		}
	}
	// The rules cannot read a case that is back at the gate, and its findings may no longer stand.
	if l.Route != "" {
		r.addFindings(view.Ruled(), l.Findings)
	}
	for i, f := range r.Findings {
		if f.Rung == ledger.ByReview && len(quotesOf(f.Found)) == 0 {
			r.Findings[i].Weighed = d.putToReviewer(f.Name)
		}
	}
	if r.Verdict == nil && len(r.Findings) == 0 {
		return nil
	}
	return r
}

// Alone is false where it is only certain that one of several rules holds. The verdict's summary names them all.
func (r *reasoning) Alone() bool { return len(r.When) == 0 || r.When[0].Value == "true" }

// putToReviewer returns the passages with which a finding was last asked of a person.
func (d *dossier) putToReviewer(name string) []ledger.Citation {
	for _, t := range slices.Backward(d.Turns) {
		for _, q := range t.Ledger.Questions {
			if q.Finding == name {
				return quotesOf(ledger.Found{Passages: q.Passages})
			}
		}
	}
	return nil
}

// weighed may be called on nil.
func (r *reasoning) weighed() (all []ledger.Citation) {
	for _, f := range cmp.Or(r, &reasoning{}).Findings {
		all = append(all, f.Weighed...)
	}
	return all
}

func (r *reasoning) addFindings(c rules.Case, all map[string]ledger.Found) {
	steps := slices.Concat(r.When, r.Working)
	for _, name := range c.Findings() {
		found, asked := all[name]
		if !asked {
			continue
		}
		brief := c.Put(name)
		f := finding{Found: found, Name: name, Ask: brief.Ask, Said: meaningOf(brief, found.Answer)}
		if found.Answer == ledger.Unproven && found.Value != nil {
			f.Said += ", so it counts as " + plain(found.Value)
		}
		if found.Rung != "" || slices.ContainsFunc(steps, func(step rules.Step) bool { return step.Name == name }) {
			r.Findings = append(r.Findings, f)
		} else {
			r.Unread = append(r.Unread, f)
		}
	}
}

// whoFound says who answered a finding, and how surely. Silence is put down to whoever read the exhibits.
func whoFound(f ledger.Found) string {
	switch f.By = f.Rung; f.Rung {
	case "":
		return "no exhibit counts for it"
	case ledger.ByReview:
		return "by " + render.Who(f)
	}
	return "by " + render.Who(f) + ", " + sureness(f.Confidence)
}

// sureness never rounds up, lest 99.6% pass for certainty.
func sureness(confidence float64) string {
	return fmt.Sprintf("%g%% sure", math.Floor(math.Round(1000*confidence)/10))
}

func citationOf(passage ledger.Passage) ledger.Citation {
	return ledger.Citation{Source: passage.Source, Quote: passage.Quote, Page: passage.Page, Verified: !passage.Seen, Seen: passage.Seen}
}

// quotesOf lists what a finding rests on and, in a doubt, the passages on either side.
func quotesOf(f ledger.Found) []ledger.Citation {
	quotes := f.Citations()
	for _, passage := range f.Passages {
		if quote := citationOf(passage); !slices.Contains(quotes, quote) {
			quotes = append(quotes, quote)
		}
	}
	return quotes
}

func (t turn) findingQuotes() (quotes []ledger.Citation) {
	for _, name := range slices.Sorted(maps.Keys(t.Turn.Findings)) {
		quotes = append(quotes, quotesOf(t.Turn.Findings[name])...)
	}
	if ruling := t.Turn.Ruling; ruling != nil && ruling.Found != nil {
		quotes = append(quotes, quotesOf(*ruling.Found)...)
	}
	return quotes
}
