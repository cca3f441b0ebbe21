package actions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// Index returns the caller's part of the index, with all that was stored before the call.
func (c *Service) Index(ctx context.Context) (*index.Index, error) {
	x, err := c.keeper.fresh(ctx)
	if err != nil {
		return nil, err
	}
	return permitOf(ctx).view(x), nil
}

// Listed is a case in a page.
type Listed struct {
	index.Row
	Claim    Claim  `json:"claim,omitzero" doc:"Who is reviewing a held case."`
	Question string `json:"open_question,omitempty" doc:"The first of the questions that a held case asks its reviewer."`
}

// Ref names the case.
func (l Listed) Ref() ledger.Ref {
	return ledger.Ref{Namespace: cmp.Or(l.Namespace, ledger.Live), Playbook: l.Playbook, ID: l.ID}
}

// Page is part of a listing.
type Page struct {
	Cases []Listed `json:"cases"`
	Next  string   `json:"next,omitempty" doc:"The cursor of the next page. The last page has none."`
	Total *int     `json:"total,omitempty" doc:"How many cases match, on all pages. Set when count is asked for."`
	// Auditing must not depend on the filter, which would give the verdict away.
	Auditing bool `json:"auditing,omitempty" doc:"You have an audit sample to answer. Until then, its case is in no list and no count of yours."`
}

// Page lists the cases that follow a cursor.
func (c *Service) Page(ctx context.Context, filter index.Filter, order index.Order, cursor string) (Page, error) {
	x, filter, err := c.searching(ctx, filter)
	if err != nil {
		return Page{}, err
	}
	rows, next, err := x.Page(ctx, filter, order, cursor)
	if errors.Is(err, index.ErrCursor) {
		return Page{}, Invalid("cursor", err.Error())
	}
	withheld, unread := c.withheld(ctx)
	rows = slices.DeleteFunc(rows, func(row index.Row) bool { return among(withheld, Listed{Row: row}.Ref()) })
	page, err := Page{Cases: make([]Listed, len(rows)), Next: next, Auditing: len(withheld) > 0}, cmp.Or(err, unread)
	for i, row := range rows {
		if page.Cases[i].Row = row; row.Status == ledger.NeedsReview && err == nil {
			err = c.describeHeld(ctx, &page.Cases[i])
		}
	}
	return page, err
}

func (c *Service) describeHeld(ctx context.Context, held *Listed) (err error) {
	if held.Claim, err = c.bus.Claim(ctx, held.Ref().Key()); err != nil || held.Route != playbook.ByRules {
		return err
	}
	head, err := c.Head(ctx, held.Ref())
	if questions := head.Result(nil).Questions; len(questions) > 0 {
		held.Question = questions[0].Ask
	}
	if errors.Is(err, client.ErrNotFound) {
		return nil // It has gone since it was listed.
	}
	return err
}

// Erased is what an erasure removed, or would remove.
type Erased struct {
	Cases      []ledger.Ref `json:"cases"`
	Rejections int          `json:"rejections" doc:"How many rejected events matched."`
	Kept       []ledger.Ref `json:"kept,omitempty" doc:"The matching cases that are under a legal hold, and were not erased."`
}

// Erase removes cases for good, in every namespace.
func (c *Service) Erase(ctx context.Context, request erasure.Request) (Erased, error) {
	if request.ID == "" && len(request.Metadata) == 0 {
		return Erased{}, Invalid("id", "name a case by id, or pick cases by metadata")
	}
	if err := protocol.CheckErasure(request.Act); err != nil {
		return Erased{}, Invalid("", err.Error())
	}
	x, err := c.Index(ctx)
	if err == nil {
		request.Playbook, err = c.erasing(ctx, request.Playbook)
	}
	if err != nil {
		return Erased{}, err
	}
	if len(request.Metadata) == 0 {
		if err := inOnePlaybook(ctx, x, request); err != nil {
			return Erased{}, err
		}
	}
	erased := Erased{Cases: []ledger.Ref{}}
	// A caller that hangs up must not leave a case half erased.
	totals, err := erasure.Run(context.WithoutCancel(ctx), c.bus, x, request, func(found erasure.Case) error {
		erased.Cases = append(erased.Cases, found)
		return ctx.Err()
	})
	if erased.Rejections, erased.Kept = totals.Rejections, totals.Kept; err == nil && totals.None() {
		err = client.ErrNotFound
	}
	return erased, err
}

// inOnePlaybook refuses an id that several playbooks have, in whatever namespace.
func inOnePlaybook(ctx context.Context, x *index.Index, request erasure.Request) error {
	holders := map[string]bool{}
	for row, err := range x.List(ctx, index.Filter{ID: request.ID, Playbook: request.Playbook}) {
		if err != nil {
			return err
		}
		holders[row.Playbook] = true
	}
	if len(holders) > 1 {
		return ambiguous(slices.Sorted(maps.Keys(holders)))
	}
	return nil
}
