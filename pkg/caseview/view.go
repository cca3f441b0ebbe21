// Package caseview says what stands on record in a case: its facts, who hears it,
// and the sources that can be cited. Roles, reviewers and verification all take it from here.
package caseview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// View is a case at one moment.
type View struct {
	book   *playbook.Playbook
	ledger ledger.Ledger
	// given is the case before it was respelt.
	given ledger.Case
	// Case includes the extracted facts, and has the playbook's spelling of each name.
	Case ledger.Case
	// own is nil unless the view came from a Memo.
	own func() *evidence.Corpus
}

// Of returns the view of a case's body as of a ledger.
func Of(book *playbook.Playbook, body ledger.Case, l ledger.Ledger) View {
	extracted := map[string]any{}
	for _, extract := range l.Extracts {
		// An amendment outranks a model's reading.
		if gate.Given(body, extract.Field) == nil {
			extracted[extract.Field] = extract.Value
		}
	}
	if len(extracted) > 0 {
		body = body.Amended(ledger.Amendment{Facts: extracted})
	}
	book = book.For(l)
	return View{book: book, ledger: l, given: body, Case: book.Checker().Respell(body)}
}

// Admit runs the gate and, if the case passes, seats the red personas and the jury.
func (d View) Admit() (ledger.GateReport, error) {
	report := d.book.Checker().Check(d.Case, d.ledger.AsOf())
	d.checkExhibits(&report)
	d.assignTeam(&report)
	d.checkTiming(&report)
	if d.checkStage(&report); len(report.Problems) > 0 {
		// A value that is quoted may hold a masked one.
		for i, problem := range report.Problems {
			report.Problems[i].Message = d.maskEarlier(evidence.Mask(problem.Message, d.Case, d.hidden(), report.Values))
		}
		return report, nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.book.RedPool)) {
		if tags := d.book.RedPool[name].Tags; len(tags) == 0 || slices.ContainsFunc(tags, d.Case.Tagged) {
			report.Personas = append(report.Personas, name)
		}
	}
	jury := d.book.Jury
	if report.Jury = len(jury.Models) > 0; jury.When != "" {
		holds, err := d.book.Checker().Holds(jury.When, d.Case, d.ledger.AsOf())
		report.Jury = holds || err != nil
	}
	return report, nil
}

// checkStage has a stage whose condition cannot be told ask for the facts that would tell, and for nothing else yet.
func (d View) checkStage(report *ledger.GateReport) {
	if d.ledger.Parent == nil || d.book.Stages[d.ledger.Parent.Stage].When == "" {
		return
	}
	_, err := d.book.Checker().Holds(d.book.Stages[d.ledger.Parent.Stage].When, d.Case, d.ledger.AsOf())
	if lacks := d.suppliable(err); len(lacks) > 0 {
		report.Problems, report.Form = []ledger.Problem{{Fields: lacks, Message: "its condition " + err.Error()}}, d.book.Checker().Language().Form(lacks...)
	}
}

// suppliable lists the facts that a condition lacks and an amendment can give. A stage's output is not among them.
func (d View) suppliable(err error) []string {
	unknown, ok := errors.AsType[*gate.UnknownError](err)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(unknown.Lacks), func(path string) bool {
		head, _, _ := strings.Cut(path, ".")
		_, isStage := d.book.Stages[head]
		return isStage
	})
}

// Cues evaluates the conditions of a pipeline's stages that are ready.
func (d View) Cues() (cues []ledger.Cue) {
	if d.ledger.Route != "pipeline" {
		return nil
	}
	for _, name := range d.book.ReadyStages(d.ledger.Hearing) {
		cue := ledger.Cue{Stage: name, Run: true}
		if when := d.book.Stages[name].When; when != "" {
			holds, err := d.book.Stage(name).Checker().Holds(when, d.book.StageCase(name, d.Case, d.ledger.Hearing), d.ledger.AsOf())
			// A stage that lacks a fact is opened, so that its gate asks. One that needs a skipped stage is skipped with it.
			cue.Run = holds || len(d.suppliable(err)) > 0
			if unknown, ok := errors.AsType[*gate.UnknownError](err); err != nil && (!ok || len(unknown.Lacks) == 0) {
				cue.Problem = d.Mask("its condition " + err.Error())
			}
		}
		cues = append(cues, cue)
	}
	return cues
}

// Fact returns a fact's value as the gate passed it, or nil.
func (d View) Fact(path string) any {
	if value, normalised := d.values()[path]; normalised {
		return value
	}
	return gate.Given(d.Case, path)
}

func (d View) values() map[string]any {
	if d.ledger.Gate == nil {
		return nil
	}
	return d.ledger.Gate.Values
}

// Mask blanks the values of the masked facts in text.
func (d View) Mask(text string) string {
	return d.maskEarlier(evidence.Mask(text, d.Case, d.hidden(), d.values()))
}

// hidden adds to the playbook's list the case's misspellings of it.
func (d View) hidden() []string {
	return slices.Concat(d.book.Hidden(), d.book.Checker().Slips(d.Case.Facts))
}

// Question is what a model is asked.
func (d View) Question() string { return d.Mask(d.book.QuestionFor(d.Case)) }

// Own returns the case's facts and evidence.
func (d View) Own() []evidence.Source {
	if d.own != nil {
		return d.own().Clauses()
	}
	c, _, _ := d.withDiffs()
	values := d.values()
	// The gate's numbers have lost their signs.
	if report := d.ledger.Gate; report != nil && report.Currency != "" && d.Fact("currency") == nil {
		values = map[string]any{"currency": report.Currency}
		maps.Copy(values, report.Values)
	}
	own := evidence.CaseSources(d.legible(c), values, d.hidden())
	if len(own) == 0 && len(d.book.Policy) == 0 {
		// The question is then all that the case has to go on.
		return []evidence.Source{{ID: "fact:question", Text: d.Question()}}
	}
	return d.withEarlier(own)
}

// Unmasked returns the case's facts and evidence with nothing hidden. No model may see them.
func (d View) Unmasked() []evidence.Source {
	return evidence.CaseSources(d.given.Seeing(d.ledger.Sights), d.values(), nil)
}

// Sources returns all that can be cited, given the result of Own.
func (d View) Sources(own []evidence.Source) *evidence.Set {
	return evidence.NewSet(d.book.Corpus(), own).With(slices.Concat(Lookups(d.ledger), Debate(d.ledger))...)
}

// Citable is Sources of Own.
func (d View) Citable() *evidence.Set {
	if d.own == nil {
		return d.Sources(d.Own())
	}
	return evidence.Join(d.book.Corpus(), d.own()).With(slices.Concat(Lookups(d.ledger), Debate(d.ledger))...)
}

// Lookups returns the results of the tools that answered.
func Lookups(l ledger.Ledger) []evidence.Source {
	var sources []evidence.Source
	for _, lookup := range l.Lookups {
		if lookup.Error == "" {
			sources = append(sources, evidence.Source{ID: lookup.ID, Text: lookup.Call() + ":\n" + lookup.Result})
		}
	}
	return sources
}

// Debate gives ids to the debate's own text, so that it can be pointed at.
func Debate(l ledger.Ledger) []evidence.Source {
	var sources []evidence.Source
	if l.Proposal != nil {
		for i, sentence := range l.Proposal.Plan {
			sources = append(sources, evidence.Source{ID: PlanID(i), Text: sentence})
		}
	}
	for _, issue := range l.Issues {
		sources = append(sources, evidence.Source{ID: issue.ID, Text: issue.Claim + " " + issue.Example})
	}
	for _, speech := range l.Speeches {
		said := append([]string{speech.Text}, speech.Inferences...)
		for _, point := range speech.Points {
			said = append(said, point.Text)
		}
		sources = append(sources, evidence.Source{ID: speech.ID, Text: strings.TrimSpace(strings.Join(said, "\n"))})
	}
	for _, part := range l.Children {
		if part.Question != "" && part.Verdict != nil {
			sources = append(sources, evidence.Source{ID: PartID(part.Name), Text: part.Verdict.Decision + " " + part.Verdict.Summary})
		}
	}
	for i, check := range l.Checks {
		sources = append(sources, evidence.Source{ID: CheckID(i), Text: check.Claim})
	}
	return sources
}

// PlanID is the id of the plan's sentence at an index.
func PlanID(i int) string { return fmt.Sprintf("plan:%d", i+1) }

// PartID is the id of the verdict of a split's part.
func PartID(name string) string { return strings.Replace(name, "-", ":", 1) }

// CheckID is the id of the check at an index.
func CheckID(i int) string { return fmt.Sprintf("check:%d", i+1) }
