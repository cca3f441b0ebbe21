package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// lookups takes each call's id from the ledger, which numbers them.
func (p *page) lookups(made, numbered []ledger.Lookup) {
	for _, lookup := range numbered {
		switch {
		case !slices.ContainsFunc(made, func(l ledger.Lookup) bool { return l.Call() == lookup.Call() }):
		case lookup.Error != "":
			p.line(1, "%s gave no answer: %s", lookup.Call(), lookup.Error)
		default:
			p.line(1, "[%s] %s\n%s", lookup.ID, lookup.Call(), lookup.Result)
		}
	}
	if len(made) == 0 {
		p.line(1, "No call.")
	}
}

func (p *page) checks(checks []ledger.Check) {
	for _, check := range checks {
		p.line(1, "%s: %s", check.Finding, check.Claim)
		p.labelled(2, "Note", check.Note)
		p.citations(2, check.Citations)
	}
}

func (p *page) ruling(ruling ledger.Ruling) {
	p.citations(1, ruling.Citations)
	for _, issue := range ruling.Issues {
		finding := either(issue.Upheld, either(issue.Addressed, "Upholds and addresses", "Upholds"), "Dismisses")
		p.line(1, "%s %s: %s", finding, issue.Issue, issue.Reason)
	}
	p.scores(ruling.Scores)
	p.labelled(1, "Lacks", strings.Join(ruling.Lacking, "; "))
	if f := ruling.Found; f != nil {
		p.labelled(1, "Finds", joinSet(", in doubt: ", f.Answer, f.Doubt))
	}
	p.labelled(1, "Outcome", choice(ruling.Outcome, ruling.Outputs))
	p.listedOutputs(1, ruling.Outputs)
	p.labelled(1, "Relies on", turns(ruling.Turns))
	p.labelled(1, "Decision", ruling.Decision)
	p.labelled(1, "Why", ruling.Summary)
}

func (p *page) scores(scores map[string]ledger.Score) {
	order := ledger.Criteria()
	if len(scores) != len(order) {
		order = slices.Sorted(maps.Keys(scores))
	}
	for _, criterion := range order {
		p.line(1, "%s %d: %s", criterion, scores[criterion].Value, cmp.Or(scores[criterion].Reason, "no reason given"))
	}
}

func (p *page) audit(audit ledger.Audit) {
	p.line(1, "%s", joinSet(": ", either(audit.Unsettled, "The quotes are not enough", joinSet(" for ", "The quotes are enough", audit.Quoted)), audit.Grounds))
	p.line(1, "%s", joinSet(": ", either(audit.Definite, joinSet(", reads as ", "Definite", audit.Outcome), "Not definite"), audit.Reason))
}
