package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// dossier is all that the case page shows.
type dossier struct {
	Ref    ledger.Ref
	Head   ledger.Record
	Result ledger.Result
	Claim  actions.Claim
	Tag    string
	// MayAct is false for someone who can only view the case.
	MayAct bool
	// Aside says why a held case waits for someone else.
	Aside string

	// The rest is unset for an erased case.
	book      *playbook.Playbook
	body      ledger.Case
	Question  string
	Turns     []turn
	Debates   []debate
	Asked     *question
	Reasoning *reasoning
	Shelves   []shelf
	Review    *reviewForm
	Amend     []field
	Unsent    []field
}

func (s *Console) locate(v *visit) (ledger.Ref, error) {
	return s.actions.Locate(v.Context(), ledger.Ref{Namespace: v.Query("namespace"), Playbook: v.Query("playbook"), ID: v.Query("id")})
}

// tagOf changes whenever the page would, so that a poll costs a few reads and no rendering.
func tagOf(head ledger.Record, claim actions.Claim, placed ledger.Result, reader string) string {
	successor := placed.SupersededBy + "\x00" + cmp.Or(placed.InForce, &ledger.InForce{}).ID
	return `"` + ledger.Hash([]byte(head.Hash + claim.By + claim.Until.String() + successor + "\x00" + reader))[:16] + `"`
}

// currentTag is empty if the case cannot be read, which rendering it then reports.
func (s *Console) currentTag(v *visit, ref ledger.Ref, claim actions.Claim) string {
	head, err := s.actions.Head(v.Context(), ref)
	if err != nil {
		return ""
	}
	placed, err := s.actions.Placed(v.Context(), head)
	if err != nil {
		return ""
	}
	return tagOf(head, claim, placed, v.Name)
}

func (s *Console) showCase(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	claim, err := s.actions.ClaimOn(v.Context(), ref)
	if err != nil {
		return err
	}
	if seen := v.Header.Get("If-None-Match"); seen != "" && seen == s.currentTag(v, ref, claim) {
		v.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	d, err := s.dossier(v, ref)
	if err != nil {
		return err
	}
	d.Claim, d.Tag = claim, tagOf(d.Head, claim, d.Result, v.Name)
	if d.book != nil {
		d.Asked, d.Reasoning = d.openQuestion(), d.reasoning()
		d.Shelves, d.Debates = shelvesOf(d.book, d.Turns, append(d.Asked.citations(), d.Reasoning.weighed()...)), debatesOf(d.Turns)
	}
	switch d.MayAct = s.actions.May(v.Context(), auth.Reviewer, ref); {
	case !d.MayAct:
	case d.Result.Status == ledger.NeedsReview:
		if d.Aside, err = s.actions.StandsAside(v.Context(), d.Head, v.Name); err != nil {
			return err
		}
		if d.Aside == "" {
			d.Review = d.reviewForm(v)
		}
	case d.Result.Status == ledger.NeedsInfo:
		d.Amend = v.fill(d.amendFields())
	}
	d.Unsent = d.unsent(v)
	return s.show(v, "case.html", d)
}

func (s *Console) dossier(v *visit, ref ledger.Ref) (*dossier, error) {
	records, result, err := s.actions.Records(v.Context(), ref)
	if err != nil {
		return nil, err
	}
	d := &dossier{Ref: ref, Head: records[len(records)-1], Result: result}
	if result.Status == ledger.Erased {
		return d, nil
	}
	if d.book, err = s.actions.Version(v.Context(), d.Head.PlaybookVersion); err != nil {
		return nil, err
	}
	d.body, d.Turns = *records[d.Head.Ledger.Body].Case, turnsOf(records)
	d.Question = d.heardUnder().QuestionFor(d.body)
	return d, nil
}

// heardUnder is the playbook as this case sees it, which for a child is one stage or part.
func (d *dossier) heardUnder() *playbook.Playbook { return d.book.For(d.Head.Ledger) }

func (d *dossier) view() caseview.View { return caseview.Of(d.book, d.body, d.Head.Ledger) }

// Parent names the case that opened this one.
func (d *dossier) Parent() ledger.Ref {
	return d.Ref.In(d.Ref.Namespace[:max(0, strings.LastIndex(d.Ref.Namespace, "/"))])
}

// SideDebates returns the debates on single findings, and those that an amendment put aside.
func (d *dossier) SideDebates() []debate {
	return slices.DeleteFunc(slices.Clone(d.Debates), debate.Main)
}

// Reviewed reports whether the last that a person did was a review, whatever has come of it since.
func (d *dossier) Reviewed() bool {
	last := d.LastAct()
	return last != nil && last.Turn.Resolution != nil
}

// Seen is the record that the page's forms answer. A deadline that passes changes nothing that a person acts on.
func (d *dossier) Seen() int {
	if d.Head.Turn.Task.Step == ledger.StepOverdue {
		return d.Head.N - 1
	}
	return d.Head.N
}

// LastAct returns the latest turn in which a person acted on the case, or nil.
func (d *dossier) LastAct() *turn {
	for _, t := range slices.Backward(d.Turns) {
		if t.Account() != "" {
			return &t
		}
	}
	return nil
}
