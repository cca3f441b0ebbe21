package childcases

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// followSample takes a sample from its drawing to the auditors' queue, and from its answer to its route's test.
func (f Effects) followSample(ctx context.Context, entry bus.Entry) error {
	switch sample := entry.Ledger.Sample; {
	case entry.Sampled != "":
		body, err := f.Bus.Body(ctx, entry)
		if err != nil {
			return err
		}
		// It may use the room that is kept for accepted cases, so that a full store leaves no gap in the sample.
		_, err = f.Bus.Append(ctx, entry.SampleRef().Key(), 0, protocol.OpenSample(entry.Record, body, f.Bus.Now()))
		return f.opened(ctx, entry.SampleRef().Key(), err)
	case sample == nil:
	case entry.N == 0:
		return f.Bus.QueueSample(ctx, entry.Record)
	case sample.Comparison != nil:
		return f.count(ctx, entry, *sample.Comparison)
	}
	return nil
}

// count adds an answer to its route's test, once.
func (f Effects) count(ctx context.Context, sample bus.Entry, c ledger.Comparison) error {
	book, err := f.Playbooks.Version(ctx, sample.PlaybookVersion)
	if err != nil || book.Audit.PauseAbove == 0 {
		return err
	}
	ref := ledger.RouteRef(sample.Playbook, sample.PlaybookVersion, c.Released.Route)
	_, err = f.extend(ctx, ref.Key(), func(head bus.Entry) (ledger.Record, error) {
		if head.Seq == 0 {
			head.Ref, head.PlaybookVersion = ref, sample.PlaybookVersion
		}
		record, err := protocol.CountSample(book, head.Record, c.Released.Route, ledger.Count{Sample: sample.Key, Released: c.Released.At, Wrong: c.Wrong}, f.Bus.Now())
		if errors.Is(err, protocol.ErrUncounted) {
			return record, errNothingDue
		}
		// An earlier count of this answer stands at CountFrom, or behind the few that raced it.
		for n := c.CountFrom; n < record.N && err == nil; n++ {
			var earlier bus.Entry
			if earlier, err = f.Bus.Record(ctx, head.Key, n); err == nil && earlier.Turn.Count != nil && earlier.Turn.Count.Sample == sample.Key {
				err = errNothingDue
			}
		}
		return record, err
	})
	return err
}
