package console

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

const reasonHelp = "It is no part of a verdict. An ask passes it on to the submitter."

type reviewForm struct {
	// Action is empty until the reviewer picks one.
	Action                      string
	Find, Override, Ask, Always []field
	Citable                     []citable
}

type citable struct {
	evidence.Source
	Chosen bool
}

func (d *dossier) reviewForm(v *visit) *reviewForm {
	form := &reviewForm{Override: d.verdictFields(), Citable: d.citable(v)}
	// An action that was picked under another leaning has to be picked again.
	if v.seen() == d.Seen() {
		form.Action = v.PostForm.Get("action")
	}
	form.Ask = []field{{Name: "missing", Label: "What is missing", Kind: "long", Help: "One a line: a fact's name, evidence.ID, or a request in words."}}
	form.Always = []field{{Name: "reason", Label: "Reason", Kind: "long", Required: d.Asked == nil, Help: reasonHelp}}
	if d.Asked != nil {
		form.Find, form.Always[0].Help = v.fill(d.Asked.typed), reasonHelp+" An answer needs none."
	}
	if v.Name == "" {
		form.Always = append(form.Always, field{Name: "by", Label: "Your name", Kind: "text", Required: true, Help: "It goes on record with the review."})
	}
	form.Override, form.Ask, form.Always = v.fill(form.Override), v.fill(form.Ask), v.fill(form.Always)
	return form
}

// verdictFields are those of a person's own verdict.
func (d *dossier) verdictFields() (fields []field) {
	book := d.heardUnder()
	if outcomes := book.OutcomesFor(d.body); len(outcomes) > 0 {
		fields = append(fields, field{Name: "outcome", Label: "Outcome", Kind: "choice", Choices: outcomes})
	}
	for _, name := range slices.Sorted(maps.Keys(book.Outputs)) {
		fields = append(fields, fieldOf(outputPrefix, name, book.Outputs[name]))
	}
	return append(fields, field{Name: "decision", Label: "Decision", Kind: "long", Help: "What is to be done, in words that are published with the verdict."})
}

func (d *dossier) citable(v *visit) (sources []citable) {
	for _, shelf := range d.Shelves {
		for _, s := range shelf.Sources {
			if s.Note == "" {
				sources = append(sources, citable{s.Source, slices.Contains(v.PostForm["cite"], s.ID)})
			}
		}
	}
	return sources
}

func (v *visit) resolution() ledger.Resolution {
	// The fields of the other actions are only hidden, so they are sent too.
	resolution := ledger.Resolution{Action: v.text("action"), By: v.Name, Reason: v.text("reason")}
	if picked, isAnswer := strings.CutPrefix(resolution.Action, answerPrefix); isAnswer {
		name, answer, listed := strings.Cut(picked, "=")
		if !listed {
			answer = v.text(findingPrefix + name)
		}
		resolution.Action, resolution.Findings = ledger.Find, map[string]any{name: answer}
	}
	switch resolution.Action {
	case ledger.Ask:
		resolution.Missing = v.lines("missing")
	case ledger.Override:
		v.readVerdict(&resolution)
	}
	return resolution
}

func (v *visit) readVerdict(resolution *ledger.Resolution) {
	resolution.Outcome, resolution.Decision, resolution.Outputs = v.text("outcome"), v.text("decision"), map[string]any{}
	for name := range v.PostForm {
		if output, isOutput := strings.CutPrefix(name, outputPrefix); isOutput {
			resolution.Outputs[output] = v.text(name)
		}
	}
	for _, id := range v.PostForm["cite"] {
		resolution.Citations = append(resolution.Citations, ledger.Citation{Source: id})
	}
}

// sameReview compares a stored review, which is in normal form, with one as it was typed.
func (d *dossier) sameReview(stored, typed ledger.Resolution) bool {
	for name, text := range typed.Outputs {
		value, err := d.heardUnder().Outputs[name].Parse(text)
		if err != nil || indented(value) != indented(stored.Outputs[name]) {
			return false
		}
	}
	return stored.Action == typed.Action && stored.Reason == typed.Reason && stored.Outcome == typed.Outcome &&
		stored.Decision == typed.Decision && slices.Equal(stored.Missing, typed.Missing) && reflect.DeepEqual(stored.Findings, typed.Findings) &&
		slices.EqualFunc(stored.Citations, typed.Citations, func(a, b ledger.Citation) bool { return a.Source == b.Source })
}

// losesAnswer reports whether an answer was typed to a question that the form no longer asks.
func (f *reviewForm) losesAnswer(v *visit) bool {
	return slices.ContainsFunc(v.Typed(), func(typed field) bool {
		return strings.HasPrefix(typed.Name, findingPrefix) && (len(f.Find) == 0 || f.Find[0].Name != typed.Name)
	})
}
