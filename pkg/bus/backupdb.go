package bus

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gavel/gavel/pkg/ledger"
)

// A backup holds the database's rows in pages, so that it can be restored to either kind.
const (
	eventsPart = "archived-events.json"
	casesPart  = "archived-cases.json"
)

var (
	errArchiveGained = errors.New("the store got its database meanwhile: try again")
	errNeedsDatabase = errors.New("this backup's archive needs a database: give --database")
)

// pager gathers rows into the parts of a backup.
type pager[T any] struct {
	tape *tapeWriter
	name string
	rows []T
	size int
}

func (p *pager[T]) add(row T, size int) error {
	p.rows = append(p.rows, row)
	if p.size += size; len(p.rows) < pageEvents && p.size < pageBytes {
		return nil
	}
	return p.flush()
}

func (p *pager[T]) flush() error {
	rows := p.rows
	if p.rows, p.size = nil, 0; rows == nil {
		return nil
	}
	return p.tape.writeJSON(p.name, rows)
}

// saveArchivedEvents leaves out the markers: an erased case has no record left that could publish its events again.
func (b *Bus) saveArchivedEvents(ctx context.Context, tape *tapeWriter, summary *BackupSummary, stream snapshot) error {
	pages := pager[ArchivedEvent]{tape: tape, name: eventsPart}
	err := b.eachArchivedEvent(ctx, EventQuery{}, func(event ArchivedEvent) error {
		// A later one would have a sequence that the restored stream gives out again.
		if event.Seq > stream.State.LastSeq {
			return nil
		}
		if event.Seq < stream.State.FirstSeq {
			summary.Events++
		}
		return pages.add(event, len(event.Data))
	})
	return errors.Join(err, pages.flush())
}

// saveArchivedCases saves the cases up to a sequence, and every tombstone, since one takes its case's place.
func (b *Bus) saveArchivedCases(ctx context.Context, tape *tapeWriter, m manifest, last uint64, summary *BackupSummary) error {
	pages := pager[ArchivedCase]{tape: tape, name: casesPart}
	err := b.eachArchivedCase(ctx, 0, func(row ArchivedCase) error {
		switch {
		case m.Format < backupFormat:
			return errArchiveGained
		case row.Erased:
		case row.Seq > last:
			return nil
		default:
			summary.Archived++
		}
		return pages.add(row, len(row.Data))
	})
	return errors.Join(err, pages.flush())
}

func (x *restoration) decodePage(data []byte, page any) error {
	if x.shelf.own == nil {
		return errNeedsDatabase
	}
	return json.Unmarshal(data, page)
}

func (x *restoration) loadArchivedEvents(ctx context.Context) error {
	return x.tape.each(eventsPart, func(data []byte) error {
		var page []ArchivedEvent
		if err := x.decodePage(data, &page); err != nil {
			return err
		}
		return x.putEvents(ctx, page...)
	})
}

func (x *restoration) loadArchivedCases(ctx context.Context) error {
	// These were archived or erased while the backup ran, so the streams' snapshots may lack what they caused.
	var late []string
	err := x.tape.each(casesPart, func(data []byte) error {
		var page []ArchivedCase
		if err := x.decodePage(data, &page); err != nil {
			return err
		}
		for _, row := range page {
			if row.Seq > x.manifest.Archived {
				late = append(late, row.Key)
			}
		}
		return x.putCases(ctx, page...)
	})
	if x.manifest.Format < backupFormat || x.shelf.own == nil {
		return err
	}
	for _, log := range x.logStreams() {
		if err == nil {
			err = x.each(ctx, log, "gavel.log.>", func(msg *Message) error { return x.dropIfArchived(ctx, log, msg) })
		}
	}
	for _, key := range late {
		if err == nil {
			err = persevere(ctx, func() error { return x.requeue(ctx, key) })
		}
	}
	return err
}

// dropIfArchived removes a record whose case left the log under its snapshot. What remains of one could pass for a case in flight.
func (x *restoration) dropIfArchived(ctx context.Context, log string, msg *Message) error {
	at, err := parseAddress(msg.Subject)
	if err != nil || at.next == nextErased {
		return err
	}
	switch row, err := x.archivedCase(ctx, at.key); {
	case errors.Is(err, ErrNotFound):
		return nil
	case err != nil:
		return err
	case !row.Erased && msg.Header.Get(secretHeader) != "":
		// A stray with other content is owed its rejection.
		first, err := x.decode(ctx, msg)
		if err == nil {
			_, err = x.vet(ctx, first)
		}
		return err
	default:
		return x.broker.Remove(ctx, log, msg.Sequence, row.Erased)
	}
}

// requeue puts a case's last record back in the log, for the outbox to carry out and the archiver to remove.
func (x *restoration) requeue(ctx context.Context, key string) error {
	head, err := x.Head(ctx, key)
	if err != nil {
		return err
	}
	if head.Seq == shelvedSeq {
		if err := x.publishHistory(ctx, head.archive); err != nil {
			return err
		}
		if head.Seq, err = x.appendRaw(ctx, key, 0, &Message{Subject: recordSubject(key, head.Record), Data: head.Data}); err != nil {
			return err
		}
	}
	if head.Ledger.Status != ledger.Erased {
		return nil
	}
	return errors.Join(x.Scrub(ctx, head), x.dropFiles(ctx, filesOf(key)))
}
