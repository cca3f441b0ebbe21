package childcases

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/retry"
)

var errNothingDue = errors.New("nothing is due")

// isHopeless reports whether an error would come back with every delivery, and leave a parent waiting for ever.
func isHopeless(err error) bool {
	return errors.Is(err, bus.ErrTooLarge) || errors.Is(err, bus.ErrPanicked)
}

// run does one of a parent's errands. The outbox keeps no order, so a cancellation may come before the opening.
func (f Effects) run(ctx context.Context, parent bus.Entry, errand ledger.Errand) error {
	if errand.Do == ledger.StepSubmit {
		err := f.Bus.Contain("opening a child case", func() error { return f.openChild(ctx, parent, errand.Namespace) })
		if !isHopeless(err) {
			return err
		}
		child := parent.Ledger.Children[slices.IndexFunc(parent.Ledger.Children, func(c ledger.Child) bool { return c.Namespace == errand.Namespace })]
		return f.report(ctx, parent.Key, protocol.Abridged(ledger.Child{Name: child.Name, Namespace: child.Namespace, N: 1}, err))
	}
	act := ledger.Act{By: "the parent case"}
	_, err := f.extend(ctx, parent.In(errand.Namespace).Key(), func(head bus.Entry) (ledger.Record, error) {
		switch {
		case head.Seq == 0 && errand.Do == ledger.StepCancel:
			return protocol.Forestall(parent.Record, f.Bus.Now()), nil
		case head.Seq == 0 || head.N < errand.After && head.Ledger.Status != ledger.Erased:
			return ledger.Record{}, bus.ErrBehind
		case errand.Do == ledger.StepCancel && !head.Ledger.Status.Final():
			return protocol.Cancel(head.Record, act, f.Bus.Now())
		case errand.Do == ledger.StepRetry && head.N == errand.After:
			return protocol.Retry(head.Record, act, f.Bus.Now())
		}
		return ledger.Record{}, errNothingDue
	})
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
	record := protocol.OpenChild(book, parent.Record, body, namespace, f.Bus.Now())
	// It is part of an accepted case, so it may use the room that is kept for those.
	_, err = f.Bus.Append(ctx, record.Key(), 0, record)
	return f.opened(ctx, record.Key(), err)
}

// reportOn tells a parent of its child's record or, if it cannot take that, that the child has failed.
func (f Effects) reportOn(ctx context.Context, child bus.Entry) error {
	parent := child.Ledger.Parent
	err := f.Bus.Contain("a child case's report", func() error { return f.report(ctx, parent.Key, protocol.ReportOf(child.Record)) })
	if !isHopeless(err) {
		return err
	}
	bare := ledger.Child{Name: parent.Name, Namespace: child.Namespace, N: child.N, Hash: child.Hash, Usage: child.Ledger.Usage}
	return f.report(ctx, parent.Key, protocol.Abridged(bare, err))
}

func (f Effects) report(ctx context.Context, parentKey string, report ledger.Child) error {
	_, err := f.extend(ctx, parentKey, func(head bus.Entry) (ledger.Record, error) {
		if head.Ledger.Status.Final() {
			return ledger.Record{}, errNothingDue
		}
		if !protocol.HasOpened(head.Record, report.Namespace) {
			return ledger.Record{}, bus.ErrBehind
		}
		book, err := f.Playbooks.Version(ctx, head.PlaybookVersion)
		if err != nil {
			return ledger.Record{}, err
		}
		next, due := protocol.Report(book, head.Record, report, f.Bus.Now())
		if !due {
			return next, errNothingDue
		}
		return next, nil
	})
	return err
}

// extend returns the head if nothing is due. It outlasts only other writers, since the outbox comes back after any other error.
func (f Effects) extend(ctx context.Context, key string, next func(head bus.Entry) (ledger.Record, error)) (bus.Entry, error) {
	rivals := retry.Policy{Tries: 20, Lasting: func(err error) bool { return !errors.Is(err, bus.ErrConflict) }}
	head, err := f.Bus.Extend(ctx, bus.Entry{Key: key}, rivals, next)
	if errors.Is(err, errNothingDue) {
		return head, nil
	}
	return head, err
}
