package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// Who names whoever answered a finding.
func Who(f ledger.Found) string {
	switch f.By {
	case ledger.ByReader:
		return "the reader"
	case ledger.ByReading:
		return "a chat model"
	case ledger.ByDebate:
		return "a debate"
	case ledger.ByReview:
		return f.Reviewer
	}
	return "the burden of proof"
}

func (p *page) findings(depth int, findings map[string]ledger.Found) {
	for _, name := range slices.Sorted(maps.Keys(findings)) {
		f := findings[name]
		value := f.Answer
		if f.Value != nil {
			value = caseview.Written(f.Value)
		}
		switch {
		case f.Doubt != "":
			p.line(depth, "Finding %s: in doubt after %s: %s", name, Who(f), f.Doubt)
			continue
		case value == "" || value == ledger.Unproven:
			p.line(depth, "Finding %s: unproven (%g)", name, f.Confidence)
		default:
			p.line(depth, "Finding %s: %s, by %s (%g)", name, value, Who(f), f.Confidence)
		}
		for _, c := range f.Citations() {
			p.passage(depth+1, ledger.Passage{Source: c.Source, Quote: c.Quote, Page: c.Page, Seen: c.Seen})
		}
	}
}

func (p *page) passage(depth int, passage ledger.Passage) {
	p.line(depth, "[%s]%s “%s”%s", passage.Source, onPage(passage.Page)+either(passage.Seen, ", seen in a picture:", ""), words.Clip(oneLine(passage.Quote), shownQuote), either(passage.Answer == "", "", " ("+passage.Answer+")"))
}

func (p *page) questions(r ledger.Result) {
	for _, q := range r.Questions {
		p.line(1, "Question: %s", q.Ask)
		for _, passage := range q.Passages {
			p.passage(2, passage)
		}
		for _, option := range q.Options {
			p.line(2, "%s=%s%s leads to %s", q.Finding, option.Answer, either(option.Meaning == "", "", " ("+option.Meaning+")"), option.Leads)
		}
	}
	if len(r.Questions) > 0 {
		p.line(1, "Answer with: gavel review ID find %s=VALUE --by NAME", r.Questions[0].Finding)
	}
}

func (p *page) application(turn ledger.Turn, before ledger.Ledger) {
	if risk := turn.Risk; risk.Level == ledger.High && before.Risk == nil {
		p.line(1, "High risk: %s", risk.Reason)
	}
	switch a, needs := turn.Application, strings.Join(turn.Application.Needs, ", "); {
	case a.Climb == ledger.ByDebate:
		p.line(1, "To be debated: %s", needs)
	case a.Climb != "":
		p.line(1, "To be read: %s", needs)
	case a.Missing != nil:
		for _, problem := range a.Missing {
			p.line(1, "Blocked: %s", problem.Message)
		}
	case a.Then != "":
		p.line(1, "A rule leaves the case to the protocol %s.", a.Then)
	case a.Hold == nil:
		p.line(1, "Rule %d holds: %s", a.Verdict.Rule.Index, choice(a.Verdict.Outcome, a.Verdict.Outputs))
	}
}

// Explanation gives the working of a verdict under rules, and what would change it. It is empty for nil.
func Explanation(x *rules.Explanation) string {
	if x == nil {
		return ""
	}
	var p page
	for _, part := range []struct {
		title string
		steps []rules.Step
	}{{"The rule holds", x.When}, {"Working", x.Working}} {
		for i, step := range part.steps {
			if i == 0 {
				p.line(1, "%s:", part.title)
			}
			p.line(2, "%s", step)
		}
	}
	for i, change := range x.WouldChange {
		if i == 0 {
			p.line(1, "What would change it:")
		}
		p.line(2, "%s", change)
	}
	return p.String()
}

// Trials reports on a playbook's tests.
func Trials(file string, trials []rules.Trial, unreached []string) string {
	var p page
	failed := 0
	for _, t := range trials {
		if !t.Passed {
			failed++
			p.line(0, "FAIL %s: got %s%s, want %s", t.Name, t.Got, either(t.Rule == 0, "", fmt.Sprint(" by rule ", t.Rule)), t.Want)
		}
	}
	p.line(0, "%s: %d passed, %d failed", file, len(trials)-failed, failed)
	p.labelled(1, "No test reaches", strings.Join(unreached, "; "))
	return p.String()
}
