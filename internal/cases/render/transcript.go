package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
)

// Transcript tells a case's story record by record, and ends with its result.
func Transcript(records []ledger.Record, result ledger.Result) string {
	var p page
	p.line(0, "Case %s, playbook %s at version %.12s", joinSet(" in ", result.ID, result.Namespace), result.Playbook, result.PlaybookVersion)
	var before ledger.Ledger
	var shown []string
	for _, record := range records {
		p.gap()
		p.line(0, "%d. %s", record.N, joinSet("  ", title(record.Turn.Task, before), aside(record)))
		if now := record.Turn.Shown; len(now) > 0 {
			p.line(1, "Shown only: %s", either(slices.Equal(now, shown), "the same sources", strings.Join(now, ", ")))
			shown = now
		}
		p.turn(record, before)
		before = record.Ledger
	}
	p.gap()
	p.result(result)
	if len(result.Children) > 0 {
		p.line(1, "Add --child NAME to read a child's own hearing.")
	}
	p.letter(result.Letter)
	return p.String()
}

func aside(record ledger.Record) string {
	turn := record.Turn
	switch {
	case turn.Task.Role == "":
		return "(" + clock(record.At) + ")"
	case turn.Task.Step == ledger.StepScan && turn.Failure == nil:
		return fmt.Sprintf("(%s, %.1f s)", turn.Model, float64(turn.TookMS)/1000)
	case turn.Usage.Calls == 0:
		return ""
	}
	return fmt.Sprintf("(%s, %.1f s)", joinSet(", ", turn.Model, Usage(turn.Usage)), float64(turn.TookMS)/1000)
}

func (p *page) turn(record ledger.Record, before ledger.Ledger) {
	turn, after := record.Turn, record.Ledger
	if turn.Act != nil {
		p.labelled(1, "By", turn.Act.By)
		p.labelled(1, "Reason", turn.Act.Reason)
	}
	if turn.Task.Step == ledger.StepCorrect {
		p.labelled(1, "By", turn.Resolution.By)
		p.labelled(1, "Reason", turn.Resolution.Reason)
	}
	if turn.Speech != nil {
		p.speech(*turn.Speech)
	}
	switch {
	case record.Case != nil:
		p.body(*record.Case)
		for _, replaced := range after.Replaced[min(len(before.Replaced), len(after.Replaced)):] {
			p.replaced(replaced)
		}
	case turn.Failure != nil && turn.Failure.Kind == ledger.Unserved:
		p.line(1, "%s", turn.Failure.Cause)
	case turn.Failure != nil:
		p.line(1, "%s: %s", turn.Failure.Kind, turn.Failure.Cause)
	case turn.Gate != nil:
		p.gate(*turn.Gate)
	case turn.Application != nil:
		p.application(turn, before)
	case turn.Findings != nil:
		p.findings(1, turn.Findings)
	case turn.Risk != nil:
		p.line(1, "%s", joinSet(": ", string(turn.Risk.Level)+" risk", turn.Risk.Reason))
	case turn.Proposal != nil:
		p.proposal(*turn.Proposal, record)
	case turn.Attack != nil:
		p.attack(*turn.Attack, record, len(before.Issues))
	case turn.Task.Step == ledger.StepConverge:
		p.convergence(after.Stop)
	case turn.Ruling != nil:
		p.ruling(*turn.Ruling)
	case turn.Marks != nil:
		p.marks(*turn.Marks, before, after)
	case turn.Task.Step == ledger.StepLook:
		p.sights(turn.Sights)
	case turn.Task.Step == ledger.StepExtract:
		p.extracts(turn.Extracts)
	case turn.Task.Step == ledger.StepConsult, turn.Task.Step == ledger.StepCall, turn.Task.Step == ledger.StepFetch:
		p.lookups(turn.Lookups, after.Lookups)
	case turn.Sweep != nil:
		p.line(1, "%s", either(turn.Sweep.Skipped, "Too long to read", joinSet(": ", fmt.Sprint("Parts read: ", turn.Sweep.Parts), strings.Join(turn.Sweep.Objections, " "))))
	case turn.Second != nil:
		p.line(1, "%s", joinSet(": ", turn.Second.Outcome, pairs(turn.Second.Outputs), turn.Second.Reason))
	case turn.Audit != nil:
		p.audit(*turn.Audit)
	case turn.Resolution != nil:
		p.line(1, "%s", joinSet(": ", turn.Resolution.Action+" by "+turn.Resolution.By, pairs(turn.Resolution.Findings), turn.Resolution.Reason))
	case turn.Arbitration != nil:
		p.arbitration(*turn.Arbitration)
	case turn.Report != nil:
		p.line(1, "%s", joinSet(": ", turn.Report.Name+" is "+string(turn.Report.Status), strings.Join(turn.Report.Reasons, "; ")))
	case turn.Task.Step == ledger.StepChoose:
		p.toolCalls(turn.Calls)
	default:
		p.labelled(1, "Restated", turn.Restatement)
		p.checks(turn.Checks)
	}
	p.errands(record)
	if after.Escalation != before.Escalation {
		p.labelled(1, "Escalated", after.Escalation)
	}
	if after.SecondLook && !before.SecondLook {
		p.line(1, "The facts score is low: the disputed claims are looked up, and the case is judged once more.")
	}
	if after.Rewrite != before.Rewrite {
		p.labelled(1, "To be written again", after.Rewrite)
	}
	if after.Status == ledger.NeedsReview && before.Status != after.Status {
		p.labelled(1, "Held", strings.Join(after.Reasons, "; "))
	}
}

func (p *page) body(c ledger.Case) {
	p.labelled(1, "Question", c.Question)
	for _, name := range slices.Sorted(maps.Keys(c.Facts)) {
		p.line(1, "[fact:%s] %s", name, words.Clip(caseview.Written(c.Facts[name]), shownQuote))
	}
	const shownEvidence = 20
	for _, item := range c.Evidence[:min(len(c.Evidence), shownEvidence)] {
		p.line(1, "[evidence:%s] %s", item.ID, joinSet(": ", File(item), words.Clip(oneLine(strings.ReplaceAll(item.Text, ledger.PictureMark, " (a picture) ")), shownQuote)))
	}
	if more := len(c.Evidence) - shownEvidence; more > 0 {
		p.line(1, "and %d more", more)
	}
}

func (p *page) replaced(r ledger.Replaced) {
	var was string
	if r.Was != nil {
		was = "it was " + words.Clip(caseview.Written(r.Was), shownQuote)
	}
	p.line(1, "%s", joinSet(": ", "Changed "+r.Part+either(r.Asked, "", ", which nobody asked for"), was))
}

func (p *page) gate(report ledger.GateReport) {
	for _, problem := range report.Problems {
		p.line(1, "Blocked: %s", problem.Message)
	}
	if len(report.Problems) > 0 {
		return
	}
	valuesOf := func(paths []string) string {
		values := map[string]any{}
		for _, path := range paths {
			values[path] = report.Values[path]
		}
		return pairs(values)
	}
	p.line(1, "Passed.")
	p.labelled(1, "Defaulted", valuesOf(report.Defaulted))
	p.labelled(1, "Derived", valuesOf(report.Derived))
	p.labelled(1, "Red personas", strings.Join(report.Personas, ", "))
	if report.Jury {
		p.line(1, "A jury hears it.")
	}
}

func (p *page) extracts(extracts []ledger.Extract) {
	for _, extract := range extracts {
		p.line(1, "%s: %s", extract.Field, extract.Value)
		p.citations(2, []ledger.Citation{extract.Citation})
	}
	if len(extracts) == 0 {
		p.line(1, "Found nothing.")
	}
}
