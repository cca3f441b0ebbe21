package console

import (
	"net/url"
	"slices"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const pageCases = 50

type listing struct {
	actions.Page
	Playbooks []*playbook.Playbook
	// Teams are those with a held case.
	Teams []string
}

// Statuses lists what a listed case can be in.
func (listing) Statuses() []ledger.Status {
	return []ledger.Status{ledger.Running, ledger.NeedsReview, ledger.NeedsInfo, ledger.Decided, ledger.Failed, ledger.Cancelled}
}

func (s *Console) listing(v *visit, filter index.Filter, order index.Order) (l listing, err error) {
	if l.Page, err = s.actions.Page(v.Context(), filter, order, v.Query("cursor")); err != nil {
		return l, err
	}
	if l.Playbooks, err = s.actions.Playbooks(v.Context()); err != nil {
		return l, err
	}
	if slices.ContainsFunc(l.Playbooks, func(book *playbook.Playbook) bool { return book.Team != "" }) {
		x, err := s.actions.Index(v.Context())
		if err != nil {
			return l, err
		}
		if l.Teams, err = x.Teams(v.Context(), heldIn(filter.Playbook)); err != nil {
			return l, err
		}
	}
	return l, nil
}

// heldIn leaves out child cases: a held child holds its parent, whose page leads to it.
func heldIn(playbook string) index.Filter {
	return index.Filter{Namespace: ledger.Live, Playbook: playbook, Statuses: []ledger.Status{ledger.NeedsReview}, Limit: pageCases}
}

func queueFilter(v *visit) index.Filter {
	filter := heldIn(v.Query("playbook"))
	filter.Team = v.Query("team")
	return filter
}

func queueOrder(v *visit) index.Order {
	if v.Query("order") == string(index.Oldest) {
		return index.Oldest
	}
	return index.Urgent
}

func (s *Console) queue(v *visit) error {
	l, err := s.listing(v, queueFilter(v), queueOrder(v))
	if err != nil {
		return err
	}
	return s.show(v, "queue.html", l)
}

// claimNext opens the next case in the queue that nobody has claimed.
func (s *Console) claimNext(v *visit) error {
	if v.Name == "" {
		return v.askWhoClaims()
	}
	ref, err := s.actions.ClaimNext(v.Context(), queueFilter(v), queueOrder(v), v.Name)
	switch {
	case err != nil:
		return err
	case ref.ID == "":
		return v.goTo(v.URL.RequestURI())
	}
	return v.goTo(caseAddress(ref) + "&" + url.Values{"queue": {v.URL.RawQuery}}.Encode())
}

// Queue is the address of the queue that led to a case, so that the next one comes from there too.
func (v *visit) Queue() string { return "/review?" + v.Query("queue") }
