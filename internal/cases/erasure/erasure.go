// Package erasure finds and removes all that the store holds of a case or a person.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Request picks what to erase. It needs an ID or some Metadata.
type Request struct {
	ID, Playbook string
	Metadata     map[string]string
	DryRun       bool
	// Act goes into each tombstone.
	Act ledger.Act
}

// Case names one stored case.
type Case = ledger.Ref

// Totals counts what was erased.
type Totals struct {
	Cases, Rejections int
	// Kept are the matching cases that a legal hold has kept.
	Kept []Case
}

// None reports whether nothing matched.
func (t Totals) None() bool { return t.Cases+t.Rejections+len(t.Kept) == 0 }

// Run erases the matching cases in every namespace, calling erased after each. The index must have caught up.
// A legal hold refuses a request by id, and keeps only its own cases from one by metadata.
func Run(ctx context.Context, b *bus.Bus, x *index.Index, request Request, erased func(Case) error) (totals Totals, err error) {
	if err := protocol.CheckErasure(request.Act); err != nil {
		return totals, err
	}
	cases, err := find(ctx, b, x, request)
	if err != nil {
		return totals, err
	}
	if cases, err = withRecalls(ctx, x, cases); err != nil {
		return totals, err
	}
	c := client.New(b)
	if cases, totals.Kept, err = withoutHeld(ctx, c, cases, request); err != nil {
		return totals, err
	}
	// These go first, since erasing a case takes the rejections of its id along uncounted.
	_, err = b.EraseRejections(ctx, func(body []byte) bool {
		if !request.matches(body, totals.Kept) {
			return false
		}
		totals.Rejections++
		return !request.DryRun
	})
	if err != nil {
		return totals, err
	}
	for _, found := range cases {
		if !request.DryRun {
			if err := c.In(found.Namespace).EraseAs(ctx, found.Playbook, found.ID, request.Act); err != nil {
				return totals, err
			}
		}
		totals.Cases++
		if err := erased(found); err != nil {
			return totals, err
		}
	}
	return totals, x.Sync(ctx)
}

func find(ctx context.Context, b *bus.Bus, x *index.Index, request Request) ([]Case, error) {
	var cases []Case
	playbooks := map[string]bool{}
	for row, err := range x.List(ctx, index.Filter{ID: request.ID, Playbook: request.Playbook, Metadata: request.Metadata}) {
		if err != nil {
			return nil, err
		}
		found := Case{Namespace: row.Namespace, Playbook: row.Playbook, ID: row.ID}
		if found.Namespace == "" {
			found.Namespace = ledger.Live
		}
		if ledger.IsChildNamespace(found.Namespace) {
			continue // It goes with its parent.
		}
		cases, playbooks[row.Playbook] = append(cases, found), true
	}
	switch {
	case len(request.Metadata) > 0:
		return cases, nil
	case len(playbooks) > 1:
		return nil, fmt.Errorf("%q is a case in each of %s: pick one with --playbook", request.ID, strings.Join(slices.Sorted(maps.Keys(playbooks)), ", "))
	case len(cases) == 0:
		return tombstones(ctx, b, request)
	}
	return cases, nil
}

// withRecalls adds the copies that recalls, appeals and corrections have made of the cases, and the copies of those.
func withRecalls(ctx context.Context, x *index.Index, cases []Case) ([]Case, error) {
	for i := 0; i < len(cases); i++ {
		original := cases[i]
		for row, err := range x.List(ctx, index.Filter{Namespace: original.Namespace, Playbook: original.Playbook, Supersedes: original.ID}) {
			if err != nil {
				return nil, err
			}
			if copied := (Case{Namespace: original.Namespace, Playbook: row.Playbook, ID: row.ID}); ledger.IsCopyID(row.ID) && !slices.Contains(cases, copied) {
				cases = append(cases, copied)
			}
		}
	}
	return cases, nil
}

// tombstones finds a case that the index no longer knows, so that an erasure which was cut short can be finished.
func tombstones(ctx context.Context, b *bus.Bus, request Request) ([]Case, error) {
	active, err := b.ActivePlaybooks(ctx)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, name := range slices.Sorted(maps.Keys(active)) {
		if request.Playbook != "" && request.Playbook != name {
			continue
		}
		ref := Case{Namespace: ledger.Live, Playbook: name, ID: request.ID}
		head, err := b.Head(ctx, ref.Key())
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
		if head.Ledger.Status == ledger.Erased {
			cases = append(cases, ref)
		}
	}
	return cases, nil
}

// matches tests the body of a rejected event.
func (r Request) matches(body []byte, kept []Case) bool {
	var rejection ledger.Result
	return exactjson.Decode(body, &rejection) == nil &&
		(r.ID == "" || r.ID == rejection.ID) && (r.Playbook == "" || r.Playbook == rejection.Playbook) &&
		index.MatchesMetadata(rejection.Metadata, r.Metadata) && !slices.Contains(kept, Case{Namespace: ledger.Live, Playbook: rejection.Playbook, ID: rejection.ID})
}
