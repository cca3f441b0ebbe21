package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// NATS keeps every subject in memory, so finished cases and old events move to a database. A row is
// stored and synced there before anything leaves a stream, and afterwards changes only by being erased.

var (
	// ErrArchiveDown means that the database did not answer. It passes.
	ErrArchiveDown = errors.New("the archive's database does not answer")
	// ErrWrongDatabase means that the database is not the one that holds this store's archive.
	ErrWrongDatabase = errors.New("wrong database")
)

// ArchivedCase is a finished case, or the tombstone of an erased one.
type ArchivedCase struct {
	Key string
	// Seq grows in order of storing. A tombstone gets a new one.
	Seq    uint64
	Erased bool
	// Data is the packed records.
	Data []byte
}

// ArchivedEvent is an event, or with no Data the marker of an erased one.
type ArchivedEvent struct {
	// Tail is the subject after gavel.events., and Key the case's key in it.
	Tail, Key string
	Rejection bool
	// Seq is the event's place in the stream.
	Seq    uint64
	Header nats.Header
	Data   []byte
}

// EventQuery picks the events from a sequence on: all of them, one case's, one of those, or the rejections.
type EventQuery struct {
	From       uint64
	Key, Tail  string
	Rejections bool
}

// Ends are the highest sequences in an archive.
type Ends struct{ Case, Event uint64 }

// Archive is where finished cases and old events rest. A list comes in order of Seq, a page at a time, and its last page is empty.
type Archive interface {
	// PutCases keeps a case that is there already, unless the new one is its tombstone.
	PutCases(ctx context.Context, cases []ArchivedCase) error
	// Case returns ErrNotFound for a key that is not there.
	Case(ctx context.Context, key string) (ArchivedCase, error)
	Cases(ctx context.Context, after uint64) ([]ArchivedCase, error)
	// PutEvents keeps an event that is there already, unless the new one is its marker.
	PutEvents(ctx context.Context, events []ArchivedEvent) error
	// Events lists markers only for a query by Tail.
	Events(ctx context.Context, query EventQuery) ([]ArchivedEvent, error)
	Ends(ctx context.Context) (Ends, error)
}

// Database is an Archive that a process reaches by itself.
type Database interface {
	Archive
	// Kind is SQLite or PostgreSQL.
	Kind() string
	// Bind ties every later call to a store, and may claim an empty database for it. Those calls
	// return ErrWrongDatabase if it is another's, even when this one could not reach it.
	Bind(ctx context.Context, store string, claim bool) error
	// Clear empties the database if it is that store's.
	Clear(ctx context.Context, store string) error
}

// SQLite is the Kind of database that a data directory has unless it is given another.
const SQLite = "SQLite"

// shelf is a process's way to the archive.
type shelf struct {
	// own is nil in a process that must ask another.
	own Archive
	// inUse is set once the store is known to have an archive, which it then has for good.
	inUse atomic.Bool
	// downUntil keeps each caller from waiting out a time-out of its own.
	downUntil atomic.Int64
}

// WithArchive gives the store of another broker an archive. Call it before anything else.
func (b *Bus) WithArchive(archive Archive) *Bus {
	b.shelf.own = archive
	b.shelf.inUse.Store(true)
	return b
}

// attach makes a database the store's archive, or checks that it is.
func (b *Bus) attach(ctx context.Context, opts Options, revision uint64) error {
	db, stored := opts.Archive, b.layout.Archive
	switch {
	case db == nil, stored == "" && !opts.Create, stored != "" && stored != db.Kind() && db.Kind() == SQLite:
		return nil
	case stored != "" && stored != db.Kind():
		return mismatch{fmt.Errorf("%w: this store keeps its finished cases in %s; to move them, back it up and restore it with --database", ErrWrongDatabase, stored)}
	}
	err := db.Bind(ctx, b.layout.ID, stored == "")
	switch {
	case err != nil && (stored == "" || errors.Is(err, ErrWrongDatabase)):
		return mismatch{err}
	case err != nil:
		b.log.Warn().Err(err).Msg("the archive's database does not answer; new cases wait for it")
	case stored == "":
		// An earlier release would take an archived id for a free one, so it must refuse the store from now on.
		b.layout.Format, b.layout.Archive = storeFormat, db.Kind()
		if err := b.updateKey(ctx, stateBucket, layoutKey, b.layout.encode(), revision); err != nil {
			return err
		}
	}
	b.WithArchive(db)
	return nil
}

// HasArchive reports whether the store has a database. It asks each time until the answer is yes, since another process may give the store one at any moment.
func (b *Bus) HasArchive(ctx context.Context) (bool, error) {
	if b.shelf.inUse.Load() || b.conn == nil || b.layout.Restoring {
		return b.shelf.inUse.Load(), nil
	}
	stored, _, err := b.readFromLeader(ctx, stateBucket, layoutKey)
	var now layout
	if errors.Is(err, ErrNotFound) {
		return false, ErrBehind
	}
	if err == nil && json.Unmarshal(stored, &now) == nil && now.Archive != "" {
		b.shelf.inUse.Store(true)
	}
	return b.shelf.inUse.Load(), err
}

// archivePause is how long the archive is left alone after it has failed.
const archivePause = time.Second

// ask makes one request of the archive. A store that has none answers with the zero value.
func ask[T any](ctx context.Context, b *Bus, request func(Archive) (T, error)) (none T, _ error) {
	if has, err := b.HasArchive(ctx); !has {
		return none, err
	}
	until := b.shelf.downUntil.Load()
	// Of those who come after the pause, one tries, and the rest go on failing meanwhile.
	if until != 0 && (time.Now().UnixNano() < until || !b.shelf.downUntil.CompareAndSwap(until, time.Now().Add(archivePause).UnixNano())) {
		return none, b.archiveDown()
	}
	archive := b.shelf.own
	if archive == nil {
		archive = remoteArchive{b.conn}
	}
	value, err := request(archive)
	switch {
	case ctx.Err() != nil && err != nil, Lasting(err):
		return none, err
	case err != nil && !errors.Is(err, ErrNotFound):
		if b.shelf.downUntil.Swap(time.Now().Add(archivePause).UnixNano()) == 0 && b.shelf.own != nil {
			b.log.Warn().Err(err).Msg("the archive's database does not answer; new cases wait for it")
		}
		return none, fmt.Errorf("%w: %v", b.archiveDown(), err) //nolint:errorlint // Callers must not take a time-out here for their own.
	case until != 0 && b.shelf.downUntil.Swap(0) != 0 && b.shelf.own != nil:
		b.log.Info().Msg("the archive's database answers again")
	}
	return value, err
}

func (b *Bus) archiveDown() error {
	if b.shelf.own == nil {
		return fmt.Errorf("%w through `gavel serve`: start one that has it, or give this command --database", ErrArchiveDown)
	}
	return ErrArchiveDown
}

func (b *Bus) archivedCase(ctx context.Context, key string) (ArchivedCase, error) {
	row, err := ask(ctx, b, func(a Archive) (ArchivedCase, error) { return a.Case(ctx, key) })
	if err == nil && row.Key == "" {
		err = ErrNotFound
	}
	return row, err
}

func (b *Bus) putCases(ctx context.Context, cases ...ArchivedCase) error {
	_, err := ask(ctx, b, func(a Archive) (any, error) { return nil, a.PutCases(ctx, cases) })
	return err
}

func (b *Bus) putEvents(ctx context.Context, events ...ArchivedEvent) error {
	_, err := ask(ctx, b, func(a Archive) (any, error) { return nil, a.PutEvents(ctx, events) })
	return err
}

func (b *Bus) archiveEnds(ctx context.Context) (Ends, error) {
	return ask(ctx, b, func(a Archive) (Ends, error) { return a.Ends(ctx) })
}

func (b *Bus) eachArchivedCase(ctx context.Context, after uint64, visit func(ArchivedCase) error) error {
	for {
		page, err := ask(ctx, b, func(a Archive) ([]ArchivedCase, error) { return a.Cases(ctx, after) })
		if len(page) == 0 {
			return err
		}
		for _, row := range page {
			if err := visit(row); err != nil {
				return err
			}
			after = row.Seq
		}
	}
}

func (b *Bus) archivedEvents(ctx context.Context, query EventQuery) ([]ArchivedEvent, error) {
	return ask(ctx, b, func(a Archive) ([]ArchivedEvent, error) { return a.Events(ctx, query) })
}

func (b *Bus) eachArchivedEvent(ctx context.Context, query EventQuery, visit func(ArchivedEvent) error) error {
	for {
		page, err := b.archivedEvents(ctx, query)
		if len(page) == 0 {
			return err
		}
		for _, event := range page {
			if err := visit(event); err != nil {
				return err
			}
			query.From = event.Seq + 1
		}
	}
}

// PingArchive returns nil if the store has no database, or if that answers.
func (b *Bus) PingArchive(ctx context.Context) error {
	_, err := b.archiveEnds(ctx)
	return err
}
