package console

import (
	"net/http"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/pkg/ledger"
)

// challenge is the page on which a verdict is appealed or corrected.
type challenge struct {
	*dossier
	Correcting bool
	Fields     []field
	Citable    []citable
}

func (s *Console) challengeForm(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	d, err := s.dossier(v, ref)
	if err != nil {
		return err
	}
	if latest := d.Result.InForce; latest != nil && latest.ID != ref.ID {
		ref.ID = latest.ID
		if d, err = s.dossier(v, ref); err != nil {
			return err
		}
	}
	// A form that was refused is shown again whatever has become of the case, so that its text is not lost.
	if d.Result.Status != ledger.Decided || v.Refusal == nil && !d.Challengeable() {
		if v.Refusal != nil {
			return v.Refusal
		}
		return v.goTo(caseAddress(ref))
	}
	page := challenge{dossier: d, Correcting: v.URL.Path == "/correct"}
	reason := field{Name: "reason", Label: "Why the verdict is disputed", Kind: "long", Required: true, Help: "For the reviewer. No model reads it."}
	if page.Correcting {
		d.Shelves = shelvesOf(d.book, d.Turns, nil)
		page.Fields, page.Citable = d.verdictFields(), d.citable(v)
		reason.Label, reason.Help = "What was wrong", "For colleagues. It is no part of the verdict or of its letter."
	}
	if page.Fields = append(page.Fields, reason); v.Name == "" {
		page.Fields = append(page.Fields, field{Name: "by", Label: "Your name", Kind: "text", Required: true, Help: "It goes on record."})
	}
	page.Fields = v.fill(page.Fields)
	return s.show(v, "challenge.html", page)
}

func (s *Console) challenge(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	if v.Open && v.PostForm.Has("by") {
		err = v.takeName()
	}
	var successor ledger.Result
	act, against := ledger.Act{By: v.Name, Reason: v.text("reason")}, v.PostForm.Get("against")
	switch {
	case err != nil:
	case v.URL.Path == "/appeal":
		successor, err = s.actions.Appeal(v.Context(), ref, ledger.Appeal{Act: act, Evidence: v.withFiles(v.exhibits()), Against: against})
	default:
		var r ledger.Resolution
		v.readVerdict(&r)
		successor, err = s.actions.Correct(v.Context(), ref, ledger.Correction{
			Act: act, Outcome: r.Outcome, Outputs: r.Outputs, Decision: r.Decision, Citations: r.Citations, Against: against,
		})
	}
	if err != nil {
		v.Refusal = s.actions.Explain(err)
		if v.Refusal.Status == http.StatusConflict {
			v.Refusal = &actions.Refusal{Status: http.StatusConflict, Message: v.Refusal.Message + ". What you sent was not stored"}
		}
		return s.challengeForm(v)
	}
	ref.ID = successor.ID
	return v.goTo(caseAddress(ref))
}

// Challengeable reports whether the case holds the verdict in force, with no successor open.
func (d *dossier) Challengeable() bool {
	return d.Result.Status == ledger.Decided && d.Head.Ledger.Parent == nil && !d.Result.Replaced() && d.Result.SupersededBy == ""
}

// Kin names another case of the same chain.
func (d *dossier) Kin(id string) ledger.Ref {
	return ledger.Ref{Namespace: d.Ref.Namespace, Playbook: d.Ref.Playbook, ID: id}
}

// Address is that of another page about the case, such as /appeal.
func (d *dossier) Address(page string) string {
	return page + strings.TrimPrefix(caseAddress(d.Ref), "/case")
}
