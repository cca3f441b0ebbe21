package console

import (
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type submission struct {
	Playbooks []*playbook.Playbook
	// Book is nil when the store has no playbook.
	Book                   *playbook.Playbook
	About, Facts, Evidence []field
	Batches                []bus.Batch
}

// submission lays out the form of the chosen playbook, or else of the first.
func (s *Console) submission(v *visit) (page submission, err error) {
	if page.Playbooks, page.Book, err = s.chosenPlaybook(v); err != nil || page.Book == nil {
		return page, err
	}
	book := page.Book
	if page.Batches, err = s.actions.LatestBatches(v.Context(), book.Name); err != nil {
		return page, err
	}
	page.About = []field{{Name: "id", Label: "Id", Kind: "text", Required: true, Help: "Your own name for the case, such as a ticket's number."}}
	page.About = append(page.About, field{Name: "tags", Label: "Tags", Kind: "text", Help: "Separated by commas."})
	if book.Question == "" {
		page.About = append(page.About, field{Name: "question", Label: "Question", Kind: "long", Required: true})
	}
	if len(book.Outcomes) == 0 {
		page.About = append(page.About, field{Name: "outcomes", Label: "Outcomes", Kind: "long", Help: "One a line. With none, the verdict is in words only."})
	}
	page.Facts = slices.Concat(factFields("", book.Gate.Hard, true), factFields("", book.Gate.Soft, false))
	for i := range page.Facts {
		// A model may be meant to take it from the text.
		if slices.Contains(book.Extract.Fields, strings.TrimPrefix(page.Facts[i].Name, factPrefix)) {
			page.Facts[i].Required = false
		}
	}
	page.Facts = append(page.Facts, field{Name: "more-facts", Label: "Other facts", Kind: "long", Help: "One a line, as name: value."})
	for _, need := range book.Gate.Evidence {
		exhibit := exhibitField(need.ID, need.Description)
		exhibit.need(need.When)
		page.Evidence = append(page.Evidence, exhibit)
	}
	return page, nil
}

func (s *Console) showSubmission(v *visit, page submission, refusal error) error {
	if refusal != nil {
		v.Refusal = s.actions.Explain(refusal)
	}
	page.About, page.Facts, page.Evidence = v.fill(page.About), v.fill(page.Facts), v.fill(page.Evidence)
	return s.show(v, "submit.html", page)
}

func (s *Console) submitForm(v *visit) error {
	page, err := s.submission(v)
	if err != nil {
		return err
	}
	return s.showSubmission(v, page, nil)
}

func (s *Console) submit(v *visit) error {
	page, err := s.submission(v)
	if err != nil {
		return err
	}
	submitted, err := v.typedCase(page)
	if err != nil {
		return s.showSubmission(v, page, err)
	}
	ref, err := s.actions.Submit(v.Context(), submitted)
	if err != nil {
		return s.showSubmission(v, page, err)
	}
	return v.goTo(caseAddress(ref))
}

func (v *visit) typedCase(page submission) (ledger.Case, error) {
	entered := v.entered(slices.Concat(page.Facts, page.Evidence))
	for _, line := range v.lines("more-facts") {
		name, value, _ := strings.Cut(line, ":")
		if wide := strings.Index(name, "："); wide >= 0 {
			name, value = line[:wide], line[wide+len("："):]
		}
		if name, value = tidy(name), tidy(value); name == "" || value == "" {
			return ledger.Case{}, actions.Invalid("more-facts", "write each other fact as name: value")
		}
		entered.Facts[name] = value
	}
	typed := ledger.Case{ID: v.text("id"), Playbook: v.Query("playbook"), Question: v.text("question"), Outcomes: v.lines("outcomes"), Evidence: entered.Evidence}
	typed.Tags = v.items("tags")
	// Amending nests the facts that have dotted names.
	return typed.Amended(ledger.Amendment{Facts: entered.Facts}), nil
}
