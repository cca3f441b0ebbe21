package console

import (
	"bytes"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// The values of an answer's action: this prefix and an outcome, or undecidable.
const (
	outcomePrefix = "outcome:"
	undecidable   = "undecidable"
)

var auditHelpers = template.FuncMap{
	"share": render.Percent, "sum": render.Sum, "routeState": render.RouteState, "live": liveAddress,
}

// ratesToWatch picks for the overview each active version, and any other that is paused or has samples waiting.
func (s *Console) ratesToWatch(v *visit, books []*playbook.Playbook) ([]sampling.ErrorRate, error) {
	name := v.Query("playbook")
	if name != "" && !slices.ContainsFunc(books, func(book *playbook.Playbook) bool { return book.Name == name }) {
		return nil, nil
	}
	rates, err := s.actions.ErrorRates(v.Context(), name)
	return slices.DeleteFunc(rates, func(rate sampling.ErrorRate) bool {
		return !rate.Active && rate.Waiting == 0 && !slices.ContainsFunc(rate.Routes, func(route ledger.RouteState) bool { return route.Paused })
	}), err
}

type auditPage struct {
	Playbooks []*playbook.Playbook
	Rates     []sampling.ErrorRate
}

// Waiting counts the samples that nobody has answered.
func (p auditPage) Waiting() (waiting int) {
	for _, rate := range p.Rates {
		waiting += rate.Waiting
	}
	return waiting
}

func (s *Console) errorRates(v *visit) (err error) {
	var page auditPage
	if page.Rates, err = s.actions.ErrorRates(v.Context(), v.Query("playbook")); err != nil {
		return err
	}
	if page.Playbooks, err = s.actions.Playbooks(v.Context()); err != nil {
		return err
	}
	return s.show(v, "audit.html", page)
}

// actOnAudit resumes a route, or else opens the auditor's next sample.
func (s *Console) actOnAudit(v *visit) error {
	if v.PostForm.Get("do") == "resume" {
		if err := s.resumeRoute(v); err != nil {
			v.Refusal = s.actions.Explain(err)
			return s.errorRates(v)
		}
		return v.goTo(v.URL.RequestURI())
	}
	if v.Name == "" {
		return v.askWhoClaims()
	}
	sample, err := s.actions.NextSample(v.Context(), v.Query("playbook"), v.Name)
	switch {
	case err != nil:
		return err
	case sample == nil:
		return v.goTo(v.With("none", "free"))
	}
	return v.goTo("/sample?" + url.Values{"playbook": {sample.Playbook}, "id": {sample.ID}, "from": {v.Query("playbook")}}.Encode())
}

func (s *Console) resumeRoute(v *visit) error {
	ctx, err := actions.Admit(v.Context(), v.caller, auth.Admin)
	if err != nil {
		return err
	}
	act, err := v.signed("reason")
	if err == nil {
		_, err = s.actions.ResumeRoute(ctx, v.text("playbook"), v.text("version"), v.text("route"), act)
	}
	return err
}

// signed returns the visitor's act, with the reason in a field. On a server without tokens, the form may give their name.
func (v *visit) signed(reason string) (act ledger.Act, err error) {
	if v.Open && v.PostForm.Has("by") {
		err = v.takeName()
	}
	return ledger.Act{By: v.Name, Reason: v.text(reason)}, err
}

// MayAdminister reports whether the visitor is an admin of all of a playbook.
func (v *visit) MayAdminister(playbook string) bool { return v.caller.May(auth.Admin, playbook, "") }

// samplePage has either the case, or the comparison that its answer has led to.
type samplePage struct {
	Ref        ledger.Ref
	Sample     client.Sample
	Fields     []field
	Comparison *ledger.Comparison
}

// Facts returns the sample's facts, by their bare names.
func (p samplePage) Facts() (facts []client.Source) {
	for _, source := range p.Sample.Sources {
		if name, isFact := strings.CutPrefix(source.ID, "fact:"); isFact {
			facts = append(facts, client.Source{ID: name, Text: source.Text})
		}
	}
	return facts
}

// Exhibits returns the sample's other sources.
func (p samplePage) Exhibits() []client.Source {
	return slices.DeleteFunc(slices.Clone(p.Sample.Sources), func(source client.Source) bool { return strings.HasPrefix(source.ID, "fact:") })
}

func (s *Console) showSample(v *visit) error {
	ref, err := s.actions.LocateSample(v.Context(), v.Query("playbook"), v.Query("id"))
	if err != nil {
		return err
	}
	head, err := s.actions.Head(v.Context(), ref)
	if err != nil {
		return err
	}
	page := samplePage{Ref: ref}
	if sample := head.Ledger.Sample; sample != nil && sample.Comparison != nil {
		page.Comparison = sample.Comparison
		return s.show(v, "sample.html", page)
	}
	if v.Name == "" {
		return v.askWho()
	}
	if exhibit := v.Query("exhibit"); exhibit != "" {
		file, err := s.actions.SampleFile(v.Context(), ref, v.Name, exhibit)
		if err == nil {
			maps.Copy(v.w.Header(), file.Header)
			_, _ = v.w.Write(file.Data) // The visitor has gone.
		}
		return err
	}
	if page.Sample, err = s.actions.TakenSample(v.Context(), ref, v.Name); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(page.Sample.Outputs)) {
		page.Fields = append(page.Fields, fieldOf(outputPrefix, name, page.Sample.Outputs[name]))
	}
	page.Fields = v.fill(append(page.Fields, field{Name: "reason", Label: "Reason", Kind: "long", Help: "Needed only if you cannot decide."}))
	return s.show(v, "sample.html", page)
}

func (s *Console) answerSample(v *visit) error {
	ref, err := s.actions.LocateSample(v.Context(), v.Query("playbook"), v.Query("id"))
	if err != nil {
		return err
	}
	answer := ledger.SampleAnswer{By: v.Name, Undecidable: v.text("action") == undecidable, Reason: v.text("reason")}
	// The outputs are only hidden beside undecidable, so they are sent too.
	if !answer.Undecidable {
		answer.Outcome, answer.Outputs = strings.TrimPrefix(v.PostForm.Get("action"), outcomePrefix), v.outputs()
	}
	if _, err = s.actions.AnswerSample(v.Context(), ref, answer); err != nil {
		v.Refusal = s.actions.Explain(err)
		return s.showSample(v)
	}
	return v.goTo(v.URL.RequestURI())
}

// outputs returns what a form has in the fields of a verdict's outputs.
func (v *visit) outputs() map[string]any {
	outputs := map[string]any{}
	for name := range v.PostForm {
		if output, isOutput := strings.CutPrefix(name, outputPrefix); isOutput {
			outputs[output] = v.text(name)
		}
	}
	return outputs
}

func (s *Console) downloadLabels(v *visit) error {
	var lines bytes.Buffer
	err := s.actions.Labels(v.Context(), v.Query("playbook"), func(c ledger.Case) error {
		line, err := render.JSON(c)
		lines.WriteString(line)
		return err
	})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/jsonl")
	v.w.Header().Set("Content-Disposition", `attachment; filename="audited.jsonl"`)
	_, _ = lines.WriteTo(v.w) // The visitor has gone.
	return nil
}

func liveAddress(playbook, id string) string {
	return caseAddress(ledger.Ref{Namespace: ledger.Live, Playbook: playbook, ID: id})
}
