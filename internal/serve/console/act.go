package console

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

func (s *Console) actOnCase(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	do := v.PostForm.Get("do")
	if do == "renew" {
		if err = s.actions.Renew(v.Context(), ref, v.Name); err == nil {
			v.w.WriteHeader(http.StatusNoContent)
		}
		return err
	}
	// Without scripts, the claim's buttons send the review form along, so that its text can be shown again.
	aboutClaim := slices.Contains([]string{"claim", "take", "release"}, do)
	carriesText := aboutClaim && len(v.Typed()) > 0
	if v.Name == "" && aboutClaim && !carriesText && v.text("by") == "" {
		return v.askWhoClaims()
	}
	if v.Open && v.PostForm.Has("by") {
		err = v.takeName()
	}
	switch {
	case err != nil:
	case aboutClaim && do == "release":
		err = s.actions.Release(v.Context(), ref, v.Name)
	case aboutClaim:
		_, err = s.actions.Claim(v.Context(), ref, v.Name, do == "take")
	default:
		err = s.actOnce(v, ref, do)
	}
	switch {
	case err != nil:
		v.Refusal = s.actions.Explain(err)
	case !s.actions.May(v.Context(), auth.Viewer, ref):
		return v.goTo("/cases?moved=1")
	case !carriesText:
		return v.goTo(v.URL.RequestURI())
	}
	return s.showCase(v)
}

// actOnce stores what a form asks for. The same form sent again succeeds too, and stores nothing more.
func (s *Console) actOnce(v *visit, ref ledger.Ref, do string) error {
	err := s.act(v, ref, do)
	if err == nil || s.actions.Explain(err).Status != http.StatusConflict {
		return err
	}
	if d, unread := s.dossier(v, ref); unread == nil && d.holds(v, do) {
		return nil
	}
	return err
}

func (s *Console) act(v *visit, ref ledger.Ref, do string) error {
	ctx := v.Context()
	if do == "cancel" {
		return s.cancel(v, ref)
	}
	d, err := s.current(v, ref)
	if err != nil {
		return err
	}
	switch do {
	case "retry":
		_, err = s.actions.Retry(ctx, ref, ledger.Act{By: v.Name})
	case "review":
		_, err = s.actions.Review(ctx, ref, v.resolution())
	case "amend":
		_, err = s.actions.Amend(ctx, ref, v.entered(d.amendFields()), ledger.Act{By: v.Name})
	default:
		err = actions.Invalid("", "there is no such action")
	}
	return err
}

func (v *visit) cancellation() ledger.Act { return ledger.Act{By: v.Name, Reason: v.text("why")} }

// cancel does not mind that the case has moved on, since a running one does so all the time.
func (s *Console) cancel(v *visit, ref ledger.Ref) error {
	act := v.cancellation()
	if act.By == "" || act.Reason == "" {
		return actions.Invalid("", "a cancellation needs your name and a reason")
	}
	_, err := s.actions.Cancel(v.Context(), ref, act)
	return err
}

// seen is the number of the last record that the form's page showed, or -1.
func (v *visit) seen() int {
	if n, err := strconv.Atoi(v.PostForm.Get("seen")); err == nil && n >= 0 {
		return n
	}
	return -1
}

// current returns the case if it is as the form's page showed it. A case can be held a second time, with another leaning.
func (s *Console) current(v *visit, ref ledger.Ref) (*dossier, error) {
	d, err := s.dossier(v, ref)
	if err != nil || v.seen() == d.Seen() {
		return d, err
	}
	what := "the case has moved on since you opened it"
	if i := slices.IndexFunc(d.Turns, func(t turn) bool { return t.N > v.seen() && t.Account() != "" }); i >= 0 {
		what = "the case has moved on: " + d.Turns[i].Account()
	}
	return nil, &actions.Refusal{Status: http.StatusConflict, Message: what + ". What you sent was not stored"}
}

// holds reports whether the log has just what the form asks for, from the same person.
func (d *dossier) holds(v *visit, do string) bool {
	if do == "cancel" {
		last := d.Head.Turn
		return last.Task.Step == ledger.StepCancel && last.Act != nil && *last.Act == v.cancellation()
	}
	seen := v.seen()
	if 0 <= seen && seen < len(d.Turns)-1 && d.Turns[seen+1].Turn.Task.Step == ledger.StepOverdue {
		seen++
	}
	if seen < 0 || seen >= len(d.Turns)-1 {
		return false
	}
	next := d.Turns[seen+1]
	if string(next.Turn.Task.Step) != do || next.By() != v.Name {
		return false
	}
	then := *d
	then.Head = d.Turns[seen].Record
	then.body, then.Result = *d.Turns[then.Head.Ledger.Body].Case, then.Head.Result(nil)
	switch next.Turn.Task.Step {
	case ledger.StepReview:
		return then.sameReview(*next.Turn.Resolution, v.resolution())
	case ledger.StepAmend:
		stored, _ := next.Case.Fingerprint() // Both were read from text.
		sent, _ := then.body.Amended(v.entered(then.amendFields())).Fingerprint()
		return stored == sent
	default:
		return next.Turn.Task.Step == ledger.StepRetry
	}
}
