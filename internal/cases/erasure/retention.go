package erasure

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gavel/gavel/internal/cases/due"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Retention is the duty of sweeping each playbook that has a retention.
func Retention(b *bus.Bus) due.Duty {
	return due.Duty{
		Name: "retention",
		Every: func(book *playbook.Playbook) time.Duration {
			// Erasing anything makes the index rewrite its file, so passes are few.
			return min(book.Retention.Period()/10, time.Hour)
		},
		Pass: func(ctx context.Context, x *index.Index, book *playbook.Playbook) error {
			_, err := Sweep(ctx, b, x, book, false, func(Case) error { return nil })
			return err
		},
	}
}

// Sweep erases what has outlived the retention of a playbook's active version, calling erased after each case.
// The index only names candidates. Each is judged again by the log.
func Sweep(ctx context.Context, b *bus.Bus, x *index.Index, book *playbook.Playbook, dryRun bool, erased func(Case) error) (totals Totals, err error) {
	if book.Retention.Period() == 0 {
		return totals, nil
	}
	s := sweep{client: client.New(b), index: x, playbook: book.Name, dryRun: dryRun, told: map[Case]bool{}, erased: erased}
	cutoff := b.Now().Add(-book.Retention.Period())
	var failure error
	for row, err := range x.List(ctx, index.Filter{Playbook: book.Name, Statuses: []ledger.Status{ledger.Decided, ledger.Cancelled}, Before: cutoff, OldestFirst: true}) {
		if err != nil {
			return totals, err
		}
		// One case that cannot be erased must not keep all the later ones.
		if err := s.expire(ctx, row); err != nil && failure == nil {
			failure = err
		}
	}
	totals.Cases = len(s.told)
	_, err = b.EraseRejections(ctx, func(body []byte) bool {
		var rejection ledger.Result
		if json.Unmarshal(body, &rejection) != nil || rejection.Playbook != book.Name || !rejection.At.Before(cutoff) {
			return false
		}
		if held, err := underLegalHold(ctx, s.client, book.Name, rejection.ID); held != nil || err != nil {
			return false
		}
		totals.Rejections++
		return !dryRun
	})
	return totals, errors.Join(failure, err, x.Sync(ctx))
}

type sweep struct {
	client   *client.Client
	index    *index.Index
	playbook string
	dryRun   bool
	told     map[Case]bool
	erased   func(Case) error
}

func (s sweep) tell(namespace, id string) error {
	found := Case{Namespace: namespace, Playbook: s.playbook, ID: id}
	if s.told[found] {
		return nil
	}
	s.told[found] = true
	return s.erased(found)
}

// isCopy is true of a case of an evaluation, a backtest or the like. Shadows, children and side logs go with their own case.
func isCopy(row index.Row) bool {
	return row.Namespace != "" && row.Namespace != ledger.Shadow && !ledger.IsChildNamespace(row.Namespace)
}

func (s sweep) expire(ctx context.Context, row index.Row) error {
	if isCopy(row) {
		if held, err := underLegalHold(ctx, s.client, s.playbook, row.ID); held != nil || err != nil {
			return err
		}
		return s.eraseCopy(ctx, row)
	}
	if row.Namespace != "" {
		return nil
	}
	ids, err := s.expireLive(ctx, row.ID)
	for _, id := range ids {
		err = errors.Join(err, s.tell(ledger.Live, id))
		// After a crash here, a copy goes at the end of its own time.
		for copied, unlisted := range s.index.List(ctx, index.Filter{Playbook: s.playbook, ID: id}) {
			if err = errors.Join(err, unlisted); isCopy(copied) && copied.Status.Final() {
				err = errors.Join(err, s.eraseCopy(ctx, copied))
			}
		}
	}
	return err
}

func (s sweep) expireLive(ctx context.Context, id string) ([]string, error) {
	if !s.dryRun {
		return s.client.Expire(ctx, s.playbook, id)
	}
	keeping, err := s.client.Keeping(ctx, s.playbook, id)
	if !keeping.Expired() {
		return nil, err
	}
	return keeping.Cases, err
}

func (s sweep) eraseCopy(ctx context.Context, row index.Row) error {
	if !s.dryRun {
		if err := s.client.In(row.Namespace).Erase(ctx, s.playbook, row.ID); err != nil {
			return err
		}
	}
	return s.tell(row.Namespace, row.ID)
}
