package childcases

import (
	"context"
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

var errBehind = errors.New("the log's leader is behind")

// run does one of a parent's errands. The outbox keeps no order, so a cancellation may come before the opening.
func (f Effects) run(ctx context.Context, parent bus.Entry, errand ledger.Errand) error {
	if errand.Do == ledger.StepSubmit {
		return f.openChild(ctx, parent, errand.Namespace)
	}
	key, act := parent.In(errand.Namespace).Key(), ledger.Act{By: "the parent case"}
	err := f.change(ctx, key, func(head bus.Entry) (next ledger.Record, due bool, err error) {
		switch {
		case head.N < errand.After && head.Ledger.Status != ledger.Erased:
			return next, false, errBehind
		case errand.Do == ledger.StepCancel && !head.Ledger.Status.Final():
			next, err = protocol.Cancel(head.Record, act, time.Now())
		case errand.Do == ledger.StepRetry && head.N == errand.After:
			next, err = protocol.Retry(head.Record, act, time.Now())
		default:
			return next, false, nil
		}
		return next, true, err
	})
	if errors.Is(err, bus.ErrNotFound) && errand.Do == ledger.StepCancel {
		_, err = f.Bus.Append(ctx, key, 0, protocol.Forestall(parent.Record, time.Now()))
	}
	return err
}

func (f Effects) openChild(ctx context.Context, parent bus.Entry, namespace string) error {
	book, err := f.Playbooks.Version(ctx, parent.PlaybookVersion)
	if err != nil {
		return err
	}
	body, err := f.Bus.Body(ctx, parent)
	if err != nil {
		return err
	}
	record := protocol.OpenChild(book, parent.Record, body, namespace, time.Now())
	// It is part of an accepted case, so it may use the room that is kept for those.
	_, err = f.Bus.Append(ctx, record.Key(), 0, record)
	if errors.Is(err, bus.ErrTooLarge) {
		return f.report(ctx, parent.Key, protocol.Unopened(record, err))
	}
	return f.opened(ctx, record.Key(), err)
}

func (f Effects) report(ctx context.Context, parentKey string, report ledger.Child) error {
	tell := func(report ledger.Child) error {
		return f.change(ctx, parentKey, func(head bus.Entry) (next ledger.Record, due bool, err error) {
			if head.Ledger.Status.Final() {
				return next, false, nil
			}
			if !protocol.HasOpened(head.Record, report.Namespace) {
				return next, false, errBehind
			}
			book, err := f.Playbooks.Version(ctx, head.PlaybookVersion)
			if err != nil {
				return next, false, err
			}
			next, due = protocol.Report(book, head.Record, report, time.Now())
			return next, due, nil
		})
	}
	err := tell(report)
	if errors.Is(err, bus.ErrTooLarge) {
		return tell(protocol.Abridged(report, err))
	}
	return err
}

// change appends what next makes of a case's head, if anything is due, and starts again when another writer came first.
func (f Effects) change(ctx context.Context, key string, next func(head bus.Entry) (record ledger.Record, due bool, err error)) error {
	const tries = 20
	for try := 1; ; try++ {
		head, err := f.Bus.Head(ctx, key)
		if err != nil {
			return err
		}
		record, due, err := next(head)
		if err != nil || !due {
			return err
		}
		if _, err = f.Bus.Append(ctx, key, head.Seq, record); !errors.Is(err, bus.ErrConflict) || try == tries {
			return err
		}
	}
}
