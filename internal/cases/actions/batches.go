package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// BatchTotals is how the cases of a batch stand now. Erased ones are no part of it.
type BatchTotals struct {
	ID        string                `json:"id"`
	At        time.Time             `json:"at" doc:"When it was last uploaded."`
	By        string                `json:"by,omitempty"`
	Playbooks []string              `json:"playbooks"`
	Cases     int                   `json:"cases"`
	Rejected  int                   `json:"rejected" doc:"Rows that were not accepted, and are not among the cases."`
	Statuses  map[ledger.Status]int `json:"statuses"`
	Replaced  int                   `json:"replaced" doc:"Cases whose verdict a later one has replaced. That counts in its place."`
	Outcomes  []OutcomeTotal        `json:"outcomes" doc:"Of the verdicts in force, the commonest first."`
}

// OutcomeTotal adds up the verdicts that have one outcome.
type OutcomeTotal struct {
	Outcome string        `json:"outcome"`
	Cases   int           `json:"cases"`
	Amounts []AmountTotal `json:"amounts,omitempty"`
}

// AmountTotal is the exact sum of one output in one currency.
type AmountTotal struct {
	Output   string      `json:"output"`
	Currency string      `json:"currency,omitempty" doc:"Absent where neither the playbook nor the cases name one."`
	Sum      json.Number `json:"sum"`
}

func plus(totals []AmountTotal, more AmountTotal) []AmountTotal {
	i, found := slices.BinarySearchFunc(totals, more, func(a, b AmountTotal) int {
		return cmp.Or(cmp.Compare(a.Output, b.Output), cmp.Compare(a.Currency, b.Currency))
	})
	if !found {
		return slices.Insert(totals, i, more)
	}
	totals[i].Sum = json.Number(decimal.RequireFromString(totals[i].Sum.String()).Add(decimal.RequireFromString(more.Sum.String())).String())
	return totals
}

// Amounts adds up the amounts of all outcomes.
func (t BatchTotals) Amounts() (all []AmountTotal) {
	for _, outcome := range t.Outcomes {
		for _, amount := range outcome.Amounts {
			all = plus(all, amount)
		}
	}
	return all
}

// keep stores which cases an upload has, unless it has none.
func (c *Service) keep(ctx context.Context, report Batch) (id string, err error) {
	keys, playbooks := map[string]bool{}, map[string]bool{}
	kept := bus.Batch{At: time.Now().UTC(), By: CallerOf(ctx).Name, Rejected: report.Rejected}
	for _, row := range report.Rows {
		if key := row.Ref().Key(); row.Status != ledger.Rejected && !keys[key] {
			kept.Keys, keys[key], playbooks[row.Playbook] = append(kept.Keys, key), true, true
		}
	}
	if kept.Playbooks = slices.Sorted(maps.Keys(playbooks)); len(keys) == 0 {
		return "", nil
	}
	return c.bus.PutBatch(ctx, kept)
}

// covers reports whether the permit has every case that a batch could hold. Its totals would tell of any other.
func (p permit) covers(b bus.Batch) bool {
	return !slices.ContainsFunc(b.Playbooks, func(name string) bool { return !p.whole(name) })
}

func (c *Service) storedBatch(ctx context.Context, id string) (bus.Batch, error) {
	p := permitOf(ctx)
	if !p.HasWhole(p.needed) {
		return bus.Batch{}, errTeamsOnly("read a batch")
	}
	stored, err := c.bus.Batch(ctx, id)
	if errors.Is(err, bus.ErrNotFound) || err == nil && !p.covers(stored) {
		return bus.Batch{}, refuse(http.StatusNotFound, "", "there is no such batch")
	}
	return stored, err
}

// LatestBatches lists the last few batches of a playbook that Playbook has returned.
func (c *Service) LatestBatches(ctx context.Context, playbook string) ([]bus.Batch, error) {
	latest, err := c.bus.LatestBatches(ctx, playbook)
	return slices.DeleteFunc(latest, func(b bus.Batch) bool { return !permitOf(ctx).covers(b) }), err
}

// InBatch narrows a filter to the cases of a batch. An empty id leaves it as it is.
func (c *Service) InBatch(ctx context.Context, filter index.Filter, id string) (index.Filter, error) {
	if id == "" {
		return filter, nil
	}
	stored, err := c.storedBatch(ctx, id)
	filter.Keys = stored.Keys
	return filter, err
}

// standing returns a batch's cases, and the same with each replaced verdict giving way to the one in force.
func (c *Service) standing(ctx context.Context, stored bus.Batch) (members, current []index.Tallied, err error) {
	x, err := c.Index(ctx)
	if err != nil {
		return nil, nil, err
	}
	own, err := x.Tallies(ctx, index.Filter{Keys: stored.Keys})
	if err != nil {
		return nil, nil, err
	}
	heirOf := func(member index.Tallied) string {
		return ledger.Ref{Namespace: ledger.Live, Playbook: member.Playbook, ID: member.InForce}.Key()
	}
	heirKeys := []string{}
	for _, member := range own {
		if member.InForce != "" {
			heirKeys = append(heirKeys, heirOf(member))
		}
	}
	heirs, err := x.Tallies(ctx, index.Filter{Keys: heirKeys})
	counted := map[string]bool{}
	for _, key := range stored.Keys {
		one, found := own[key]
		if found {
			members = append(members, one)
		}
		if one.Replaced {
			key = heirOf(one)
			one, found = heirs[key]
		}
		// A sheet may hold both a case and its successor.
		if found && !counted[key] {
			current, counted[key] = append(current, one), true
		}
	}
	return members, current, err
}

// BatchTotals adds a batch up.
func (c *Service) BatchTotals(ctx context.Context, id string) (BatchTotals, error) {
	stored, err := c.storedBatch(ctx, id)
	if err != nil {
		return BatchTotals{}, err
	}
	members, current, err := c.standing(ctx, stored)
	if err != nil {
		return BatchTotals{}, err
	}
	t := BatchTotals{
		ID: id, At: stored.At, By: stored.By, Playbooks: stored.Playbooks, Cases: len(members), Rejected: stored.Rejected,
		Statuses: map[ledger.Status]int{}, Outcomes: []OutcomeTotal{},
	}
	for _, member := range members {
		if t.Statuses[member.Status]++; member.Replaced {
			t.Replaced++
		}
	}
	for _, one := range current {
		if one.Status != ledger.Decided {
			continue
		}
		book, err := c.Version(ctx, one.PlaybookVersion)
		if err != nil {
			return BatchTotals{}, err
		}
		t.add(one, ledger.AmountsIn(one.Figures, book.Amounts()))
	}
	slices.SortFunc(t.Outcomes, func(a, b OutcomeTotal) int { return cmp.Or(b.Cases-a.Cases, cmp.Compare(a.Outcome, b.Outcome)) })
	return t, nil
}

func (t *BatchTotals) add(verdict index.Tallied, amounts ledger.Amounts) {
	i := slices.IndexFunc(t.Outcomes, func(o OutcomeTotal) bool { return o.Outcome == verdict.Outcome })
	if i < 0 {
		i, t.Outcomes = len(t.Outcomes), append(t.Outcomes, OutcomeTotal{Outcome: verdict.Outcome})
	}
	total := &t.Outcomes[i]
	total.Cases++
	for path, sum := range amounts {
		total.Amounts = plus(total.Amounts, AmountTotal{path, verdict.Currency, sum})
	}
}

// ExportBatch has the results in the order of the rows. The verdict in force stands in the place of one that it replaced.
func (c *Service) ExportBatch(ctx context.Context, id string) (*Export, error) {
	stored, err := c.storedBatch(ctx, id)
	if err != nil {
		return nil, err
	}
	_, current, err := c.standing(ctx, stored)
	if err != nil {
		return nil, err
	}
	return c.export(ctx, "batch-"+id[:8], stored.Playbooks, func(yield func(index.Row, error) bool) {
		for _, one := range current {
			if !yield(one.Row, nil) {
				return
			}
		}
	})
}
