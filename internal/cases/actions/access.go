package actions

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Rights are enforced here, and nowhere else. A Service reaches cases through its client, which asks mayReach
// of each, and through Index, which holds only the caller's. A method that turns to the bus must call Head first.

// permit is a caller, and the right that their request needs. A context without one reaches nothing.
type permit struct {
	auth.Caller
	needed auth.Right
}

type permitKey struct{}

// Admit returns the context for a request that needs a right. With it, a Service acts as if there were only the cases that the right covers.
func Admit(ctx context.Context, caller auth.Caller, needed auth.Right) (context.Context, error) {
	if !caller.Has(needed) {
		return ctx, refuse(http.StatusForbidden, "", "this needs the %s right, and %s has %s", needed, caller.Name, caller.Rights())
	}
	return permit{caller, needed}.in(ctx), nil
}

// CallerOf returns who was admitted.
func CallerOf(ctx context.Context) auth.Caller { return permitOf(ctx).Caller }

func permitOf(ctx context.Context) permit {
	p, _ := ctx.Value(permitKey{}).(permit)
	return p
}

func (p permit) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, permitKey{}, p)
}

func (p permit) unlimited() bool { return p.Unlimited(p.needed) }

// whole reports whether the permit covers every case of a playbook.
func (p permit) whole(playbook string) bool { return p.May(p.needed, playbook, "") }

// knows reports whether the permit could cover a case that is submitted to a playbook now.
func (p permit) knows(book *playbook.Playbook) bool {
	return p.whole(book.Name) || book.Team != "" && p.MaySome(p.needed, book.Name)
}

// view returns the part of an index that the permit covers.
func (p permit) view(x *index.Index) *index.Index {
	if p.unlimited() {
		return x
	}
	orAny := func(limit []string) []string {
		if len(limit) == 0 {
			return []string{""}
		}
		return limit
	}
	var parts []index.Part
	for _, grant := range p.Holding(p.needed) {
		for _, name := range orAny(grant.Playbooks) {
			for _, team := range orAny(grant.Teams) {
				parts = append(parts, index.Part{Playbook: name, Team: team})
			}
		}
	}
	return x.Within(parts)
}

// mayReach is the client's guard. A case without a team is in no team's reach.
func (c *Service) mayReach(ctx context.Context, ref ledger.Ref, head ledger.Record) (bool, error) {
	p := permitOf(ctx)
	if p.whole(ref.Playbook) || !p.MaySome(p.needed, ref.Playbook) {
		return p.whole(ref.Playbook), nil
	}
	if ref != ref.Root() {
		root, err := c.bus.Head(ctx, ref.Root().Key())
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return false, err
		}
		head = root.Record
	}
	team, err := c.teamOf(ctx, head)
	return err == nil && p.May(p.needed, ref.Playbook, team), err
}

// teamOf is the team of the latest case in a chain. Its cases name each other, so they move together.
func (c *Service) teamOf(ctx context.Context, head ledger.Record) (string, error) {
	from := bus.Entry{Key: head.Key(), Record: head}
	if head.Ledger.Status == ledger.Cancelled && head.Ledger.Supersedes != "" {
		if earlier, err := c.bus.Head(ctx, head.Superseded().Key()); err != nil && !errors.Is(err, bus.ErrNotFound) {
			return "", err
		} else if earlier.Ledger.Status == ledger.Decided {
			from = earlier
		}
	}
	team := from.Ledger.Team
	if from.Ledger.Status != ledger.Decided || ledger.IsSideNamespace(from.Namespace) {
		return team, nil
	}
	chain, err := c.bus.Chain(ctx, from)
	for i := 0; i < len(chain) && chain[i].Ledger.Status != ledger.Erased; i++ {
		team = chain[i].Ledger.Team
	}
	return team, err
}

// Head returns a case's latest record. A case outside the caller's right is client.ErrNotFound.
func (c *Service) Head(ctx context.Context, ref ledger.Ref) (ledger.Record, error) {
	head, err := c.bus.Head(ctx, ref.Key())
	allowed := false
	if err == nil {
		allowed, err = c.mayReach(ctx, ref, head.Record)
	}
	switch {
	case allowed:
		return head.Record, nil
	case err == nil || errors.Is(err, bus.ErrNotFound):
		err = client.ErrNotFound
	}
	return ledger.Record{}, err
}

// reach fails for a case that is not the caller's, and reads nothing where every case is.
func (c *Service) reach(ctx context.Context, ref ledger.Ref) error {
	if permitOf(ctx).unlimited() {
		return nil
	}
	_, err := c.Head(ctx, ref)
	return err
}

// May reports whether the caller has another right over a case, so that a page offers only what they can do.
func (c *Service) May(ctx context.Context, needed auth.Right, ref ledger.Ref) bool {
	return c.reach(permit{CallerOf(ctx), needed}.in(ctx), ref) == nil
}

// Locate completes a reference that leaves out its namespace or its playbook, and checks the caller's right over the case.
// A side log is no case: its own routes need more than a reader's right.
func (c *Service) Locate(ctx context.Context, ref ledger.Ref) (ledger.Ref, error) {
	if ledger.IsSideNamespace(ref.Namespace) {
		return ledger.Ref{}, client.ErrNotFound
	}
	return c.locate(ctx, ref)
}

func (c *Service) locate(ctx context.Context, ref ledger.Ref) (ledger.Ref, error) {
	p := permitOf(ctx)
	reading := permit{p.Caller, auth.Reader}.in(ctx)
	ref, err := c.complete(reading, ref)
	if err == nil {
		err = c.reach(reading, ref)
	}
	if err != nil {
		return ledger.Ref{}, err
	}
	// Only someone who can read the case is told that a right is what they lack.
	if err = c.reach(ctx, ref); errors.Is(err, client.ErrNotFound) {
		if _, err = c.Head(reading, ref); err == nil {
			err = refuse(http.StatusForbidden, "", "this needs the %s right, which %s does not have for this case", p.needed, p.Name)
		}
	}
	if err != nil {
		return ref, err
	}
	withheld, err := c.withheld(ctx)
	if among(withheld, ref) {
		err = errUnblinds("this case would")
	}
	return ref, err
}

// limitedPlaybook is Playbook for a limited right: it chooses among the caller's playbooks, and names no other.
func (c *Service) limitedPlaybook(ctx context.Context, name string) (*playbook.Playbook, error) {
	books, err := c.Playbooks(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(books))
	for i, book := range books {
		names[i] = book.Name
	}
	switch i := slices.Index(names, name); {
	case i >= 0:
		return books[i], nil
	case len(books) == 0:
		return nil, Invalid("playbook", "no playbook is loaded in which you have this right")
	case name != "":
		return nil, refuse(http.StatusUnprocessableEntity, "playbook", "you have this right in no playbook named %q, only in: %s", name, strings.Join(names, ", "))
	case len(books) > 1:
		return nil, Invalid("playbook", "name the playbook, since several are loaded: "+strings.Join(names, ", "))
	}
	return books[0], nil
}

// opening returns the playbook that a limited right may submit a case to. The teams of a playbook share its ids,
// so any answer to a submission would tell one team whether another has that id. None is given.
func (c *Service) opening(ctx context.Context, name string) (string, error) {
	book, err := c.Playbook(ctx, name)
	if err != nil {
		return "", err
	}
	if !permitOf(ctx).whole(book.Name) {
		return "", errTeamsOnly("submit a case")
	}
	return book.Name, nil
}

func errTeamsOnly(act string) error {
	return refuse(http.StatusForbidden, "", "a right that is limited to teams cannot %s: that needs the whole playbook", act)
}

// erasing returns the one playbook that a limited right erases in. It must have all of it, or a copy in another team would stay behind.
func (c *Service) erasing(ctx context.Context, name string) (string, error) {
	if p := permitOf(ctx); !p.unlimited() {
		book, err := c.Playbook(ctx, name)
		if err != nil {
			return "", err
		}
		if name = book.Name; !p.whole(name) {
			return "", errTeamsOnly("erase")
		}
	}
	return name, nil
}

// mayHear reports whether an event is the caller's. It goes by the team that the case has now, so that a replay shows nothing of one that has moved.
func (c *Service) mayHear(ctx context.Context, event client.Event) (bool, error) {
	if p := permitOf(ctx); p.whole(event.Playbook) || !p.MaySome(p.needed, event.Playbook) {
		return p.whole(event.Playbook), nil
	}
	var about struct {
		ID   string `json:"id"`
		Team string `json:"team"`
	}
	if _ = json.Unmarshal(event.Body, &about); event.Type == ledger.EventErased {
		return permitOf(ctx).May(permitOf(ctx).needed, event.Playbook, about.Team), nil
	}
	// A rejection is of a submission, which has no team even if its id is a case's.
	if about.ID == "" || event.Type == ledger.EventRejected {
		return false, nil
	}
	_, err := c.Head(ctx, ledger.Ref{Namespace: ledger.Live, Playbook: event.Playbook, ID: about.ID})
	if errors.Is(err, client.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
