// Package childcases carries out what one case's records do to other cases.
// Every effect can be repeated, since the outbox delivers at least once.
package childcases

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Effects works on one store.
type Effects struct {
	Bus       *bus.Bus
	Playbooks *playbooks.Store
}

// Follow does all that a record causes in other cases.
func (f Effects) Follow(ctx context.Context, entry bus.Entry) error {
	if err := f.followSample(ctx, entry); err != nil {
		return err
	}
	switch {
	case entry.Ledger.Status == ledger.Erased:
		return f.eraseKin(ctx, entry)
	case entry.Shadowed:
		// It is only a measurement, which nothing waits for, and for which a full store has no room.
		err := f.Bus.Contain("opening a shadow", func() error { return f.openShadow(ctx, entry) })
		if isHopeless(err) || errors.Is(err, bus.ErrFull) {
			return nil
		}
		return err
	}
	for _, errand := range entry.Errands {
		if err := f.run(ctx, entry, errand); err != nil {
			return err
		}
	}
	if entry.Reports() {
		return f.reportOn(ctx, entry)
	}
	return nil
}

func (f Effects) openShadow(ctx context.Context, original bus.Entry) error {
	book, err := f.Playbooks.Version(ctx, original.PlaybookVersion)
	if err != nil {
		return err
	}
	body, err := f.Bus.Body(ctx, original)
	if err != nil {
		return err
	}
	record, err := protocol.OpenShadow(book, body, original.Ledger, f.Bus.Now())
	if err != nil {
		return err
	}
	return f.opened(ctx, record.Key(), f.Bus.Open(ctx, record.Key(), record))
}

// opened forgives the failure to store a case's first record if it has one already.
func (f Effects) opened(ctx context.Context, key string, err error) error {
	if errors.Is(err, bus.ErrConflict) {
		// The other write may yet fail, so it counts only once it can be read.
		if _, unread := f.Bus.Head(ctx, key); unread == nil {
			return nil
		}
	}
	return err
}

// eraseKin leaves a tombstone even where a case has not been opened yet, so that it never is.
func (f Effects) eraseKin(ctx context.Context, tombstone bus.Entry) error {
	for _, key := range tombstone.Ledger.Kin {
		head, err := f.extend(ctx, key, func(head bus.Entry) (ledger.Record, error) {
			switch {
			case head.Seq == 0:
				return protocol.Forestall(tombstone.Record, f.Bus.Now()), nil
			case head.Ledger.Status == ledger.Erased:
				return ledger.Record{}, errNothingDue
			}
			return protocol.EraseKin(head.Record, tombstone.Record, f.Bus.Now()), nil
		})
		if err == nil {
			err = errors.Join(f.Bus.Scrub(ctx, head), f.eraseKin(ctx, head))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
