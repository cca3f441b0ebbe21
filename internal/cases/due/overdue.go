package due

import (
	"context"
	"errors"
	"time"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/retry"
)

var errInTime = errors.New("the case is finished, is not yet due, or has had its event")

// Overdue gives its overdue event to each case that nothing has moved since its deadline. It looks until ctx ends.
func Overdue(ctx context.Context, b *bus.Bus) Duty {
	books := playbooks.New(b)
	// mark is safe to repeat: the head says whether the event is still to come.
	mark := func(ctx context.Context, row index.Row) error {
		book, err := books.Version(ctx, row.PlaybookVersion)
		if err != nil {
			return err
		}
		rivals := retry.Policy{Tries: 20, Lasting: func(err error) bool { return !errors.Is(err, bus.ErrConflict) }}
		key := ledger.Ref{Namespace: ledger.Live, Playbook: row.Playbook, ID: row.ID}.Key()
		_, err = b.Extend(ctx, bus.Entry{Key: key}, rivals, func(head bus.Entry) (ledger.Record, error) {
			if record, late := protocol.Overdue(book, head.Record, b.Now()); late {
				return record, nil
			}
			return ledger.Record{}, errInTime
		})
		if errors.Is(err, errInTime) {
			return nil
		}
		return err
	}
	return Duty{
		Name: "looking for overdue cases",
		Every: func(book *playbook.Playbook) time.Duration {
			if had, _ := b.HadDeadline(ctx, book.Name); had || book.Deadline.After != "" { // The next tick asks again.
				return tick
			}
			return 0
		},
		Pass: func(ctx context.Context, x *index.Index, book *playbook.Playbook) (failure error) {
			for row, err := range x.List(ctx, index.Filter{Namespace: ledger.Live, Playbook: book.Name, Overdue: true, Unannounced: true}) {
				if err != nil {
					return err
				}
				// One case that cannot be marked must not keep the others from their events.
				if err := mark(ctx, row); err != nil {
					failure = err
				}
			}
			return failure
		},
	}
}
