package console

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// shownRows bounds the report of an upload.
const shownRows = 200

type submission struct {
	Playbooks []*playbook.Playbook
	// Book is nil when the store has no playbook.
	Book                   *playbook.Playbook
	About, Facts, Evidence []field
	Batch                  *actions.Batch
}

// submission lays out the form of the chosen playbook, or else of the first.
func (s *Console) submission(v *visit) (page submission, err error) {
	if page.Playbooks, err = s.actions.Playbooks(v.Context()); err != nil || len(page.Playbooks) == 0 {
		return page, err
	}
	book := page.Playbooks[0]
	if name := v.Query("playbook"); name != "" {
		if book, err = s.actions.Playbook(v.Context(), name); err != nil {
			return page, err
		}
	}
	page.Book = book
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
	for tag := range strings.FieldsFuncSeq(v.text("tags"), func(r rune) bool { return r == ',' || r == '，' }) {
		typed.Tags = append(typed.Tags, tidy(tag))
	}
	// Amending nests the facts that have dotted names.
	return typed.Amended(ledger.Amendment{Facts: entered.Facts}), nil
}

func (s *Console) upload(v *visit) error {
	page, err := s.submission(v)
	if err != nil {
		return err
	}
	upload, err := v.file()
	if err != nil {
		return s.showSubmission(v, page, err)
	}
	batch, err := s.actions.SubmitBatch(v.Context(), upload)
	if err == nil {
		page.Batch = &batch
	}
	return s.showSubmission(v, page, err)
}

// file reads the form as far as its file, which the page puts last. Nothing is written to disk.
func (v *visit) file() (actions.Upload, error) {
	upload := actions.Upload{Playbook: v.Query("playbook")}
	const formOverhead = 64 << 10
	if v.ContentLength > actions.MaxBatchBytes+formOverhead {
		return upload, actions.ErrBatchTooLarge
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, actions.MaxBatchBytes+formOverhead)
	parts, err := v.MultipartReader()
	for err == nil {
		part, failure := parts.NextPart()
		if failure != nil {
			break
		}
		if part.FileName() != "" {
			upload.Name, upload.Content = part.FileName(), part
			return upload, nil
		}
		var value []byte
		if value, err = io.ReadAll(io.LimitReader(part, 100)); part.FormName() == "encoding" {
			upload.Encoding = string(value)
		}
	}
	return upload, actions.Invalid("", "choose a file to upload")
}

// Rows returns the rows of an upload to show, the rejected ones first.
func (s submission) Rows() []actions.BatchRow {
	rows := slices.Clone(s.Batch.Rows)
	slices.SortStableFunc(rows, func(a, b actions.BatchRow) int { return len(b.Reasons) - len(a.Reasons) })
	return rows[:min(len(rows), shownRows)]
}
