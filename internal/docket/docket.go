// Package docket says what stands on record in a case: its facts, who hears it,
// and the sources that can be cited. Roles, reviewers and verification all take it from here.
package docket

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Docket is a case at one moment.
type Docket struct {
	book   *playbook.Playbook
	ledger ledger.Ledger
	// Case includes the extracted facts.
	Case ledger.Case
}

// Of returns the docket of a case's body as of a ledger.
func Of(book *playbook.Playbook, body ledger.Case, l ledger.Ledger) Docket {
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
	return Docket{book: book.For(l), ledger: l, Case: body}
}

// Admit runs the gate and, if the case passes, seats the red personas and the jury.
func (d Docket) Admit() (ledger.GateReport, error) {
	report := d.book.Checker().Check(d.Case, d.ledger.AsOf())
	if d.checkDiffs(&report); len(report.Problems) > 0 {
		return report, nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.book.RedPool)) {
		if tags := d.book.RedPool[name].Tags; len(tags) == 0 || slices.ContainsFunc(tags, d.tagged) {
			report.Personas = append(report.Personas, name)
		}
	}
	jury := d.book.Jury
	if report.Jury = len(jury.Models) > 0; jury.When != "" {
		var err error
		if report.Jury, err = d.book.Checker().Holds(jury.When, d.Case, d.ledger.AsOf()); err != nil {
			return report, fmt.Errorf("the jury's condition: %w", err)
		}
	}
	return report, nil
}

// Cues evaluates the conditions of a pipeline's stages that are ready.
func (d Docket) Cues() (cues []ledger.Cue) {
	if d.ledger.Route != "pipeline" {
		return nil
	}
	for _, name := range d.book.ReadyStages(d.ledger.Hearing) {
		cue := ledger.Cue{Stage: name, Run: true}
		if when := d.book.Stages[name].When; when != "" {
			var err error
			if cue.Run, err = d.book.Stage(name).Checker().Holds(when, d.book.StageCase(name, d.Case, d.ledger.Hearing), d.ledger.AsOf()); err != nil {
				cue.Problem = "its condition " + err.Error()
			}
		}
		cues = append(cues, cue)
	}
	return cues
}

func (d Docket) tagged(tag string) bool {
	return slices.ContainsFunc(d.Case.Tags, func(own string) bool { return strings.EqualFold(strings.TrimSpace(own), tag) })
}

// Fact returns a fact's value as the gate passed it, or nil.
func (d Docket) Fact(path string) any {
	if value, normalised := d.values()[path]; normalised {
		return value
	}
	return gate.Given(d.Case, path)
}

func (d Docket) values() map[string]any {
	if d.ledger.Gate == nil {
		return nil
	}
	return d.ledger.Gate.Values
}

// Mask blanks the values of the masked facts in text.
func (d Docket) Mask(text string) string { return evidence.Mask(text, d.Case, d.book.Mask) }

// Question is what a model is asked.
func (d Docket) Question() string { return d.Mask(d.book.QuestionFor(d.Case)) }

// Own returns the case's facts and evidence.
func (d Docket) Own() []evidence.Source {
	c, _, _ := d.withDiffs()
	own := evidence.CaseSources(c, d.values(), d.book.Mask)
	if len(own) == 0 && len(d.book.Policy) == 0 {
		// The question is then all that the case has to go on.
		return []evidence.Source{{ID: "fact:question", Text: d.Question()}}
	}
	return own
}

// Unmasked returns the case's facts and evidence with nothing hidden. No model may see them.
func (d Docket) Unmasked() []evidence.Source { return evidence.CaseSources(d.Case, d.values(), nil) }

// Sources returns all that can be cited, given the result of Own.
func (d Docket) Sources(own []evidence.Source) *evidence.Set {
	return evidence.NewSet(d.book.Corpus(), own).With(slices.Concat(Lookups(d.ledger), Debate(d.ledger))...)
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
