package console

import (
	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type holdsPage struct {
	Playbooks []*playbook.Playbook
	Holds     []erasure.Held
}

type keepingPage struct {
	Ref ledger.Ref
	client.Keeping
	MayPlace, MayLift bool
}

// retention shows how long one case is kept or, without an id, every legal hold.
func (s *Console) retention(v *visit) (err error) {
	ctx := v.Context()
	if v.Query("id") == "" {
		var page holdsPage
		if page.Holds, err = s.actions.LegalHolds(ctx, v.Query("playbook")); err != nil {
			return err
		}
		if page.Playbooks, err = s.actions.Playbooks(ctx); err != nil {
			return err
		}
		return s.show(v, "retention.html", page)
	}
	var page keepingPage
	if page.Ref, err = s.locate(v); err != nil {
		return err
	}
	if page.Keeping, err = s.actions.Keeping(ctx, page.Ref); err != nil {
		return err
	}
	page.MayPlace, page.MayLift = s.actions.May(ctx, auth.Reviewer, page.Ref), s.actions.May(ctx, auth.Admin, page.Ref)
	return s.show(v, "keeping.html", page)
}

func (s *Console) actOnRetention(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	if err := s.changeKeeping(v, ref); err != nil {
		v.Refusal = s.actions.Explain(err)
		return s.retention(v)
	}
	if v.PostForm.Get("do") == "erase" {
		return v.goTo(caseAddress(ref))
	}
	return v.goTo(v.URL.RequestURI())
}

func (s *Console) changeKeeping(v *visit, ref ledger.Ref) error {
	do, reason := v.PostForm.Get("do"), "reason"
	if do == "erase" {
		reason = "why"
	}
	act, err := v.signed(reason)
	if err != nil {
		return err
	}
	if do == "place" {
		_, err = s.actions.PlaceLegalHold(v.Context(), ref, act)
		return err
	}
	ctx, err := actions.Admit(v.Context(), v.caller, auth.Admin)
	if err == nil {
		_, err = s.actions.Locate(ctx, ref)
	}
	switch {
	case err != nil:
	case do == "lift":
		_, err = s.actions.LiftLegalHold(ctx, ref, act)
	case do != "erase":
		err = actions.Invalid("", "there is no such action")
	case act.By == "" || act.Reason == "":
		err = actions.Invalid("", "an erasure needs your name and a reason")
	default:
		_, err = s.actions.Erase(ctx, erasure.Request{ID: ref.ID, Playbook: ref.Playbook, Act: act})
	}
	return err
}
