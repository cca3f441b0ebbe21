package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/retry"
)

const (
	// A batch is one transaction, which other processes wait for.
	batchChanges = 1000
	batchBytes   = 4 << 20

	syncAttempts = 4
	firstRetry   = 100 * time.Millisecond
)

// Sync catches up with the log. When it returns nil, the index's files hold nothing of the cases erased so far.
func (x *Index) Sync(ctx context.Context) error {
	select {
	case x.syncing <- struct{}{}:
		defer func() { <-x.syncing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	patience := retry.Policy{First: firstRetry, Longest: time.Second, Tries: syncAttempts, Lasting: func(err error) bool { return errors.Is(err, errClosed) }}
	if err := retry.Do(ctx, patience, func() error { return x.catchUp(ctx) }); err != nil {
		return fmt.Errorf("cannot bring the index up to date: %w", err)
	}
	return nil
}

func (x *Index) catchUp(ctx context.Context) error {
	var source *sql.DB
	var position map[int]uint64
	err := x.use(ctx, func(ctx context.Context, db *sql.DB) (err error) {
		source = db
		position, err = positionOf(ctx, db)
		return err
	})
	if err != nil {
		return err
	}

	var batch []update
	var size int
	flush := func() error {
		updates := batch
		batch, size = nil, 0
		return x.use(ctx, func(ctx context.Context, db *sql.DB) error {
			if db != source {
				// The new index lacks what came before this batch.
				return errors.New("the index was replaced while the log was read")
			}
			return apply(ctx, db, updates)
		})
	}
	interruption := x.bus.Changes(ctx, position, func(change bus.Change) error {
		u, err := updateOf(change)
		if err != nil {
			return err
		}
		batch = append(batch, u)
		if size += u.size(); len(batch) < batchChanges && size < batchBytes {
			return ctx.Err()
		}
		return flush()
	})
	// What came before an interruption is kept, so that each attempt gets further.
	if err := flush(); interruption != nil {
		return interruption
	} else if err != nil {
		return err
	}
	return x.use(ctx, scrub)
}

func positionOf(ctx context.Context, db querier) (map[int]uint64, error) {
	position := map[int]uint64{}
	return position, eachRow(ctx, db, func(rows *sql.Rows) error {
		var stream int
		var seq uint64
		err := rows.Scan(&stream, &seq)
		position[stream] = seq
		return err
	}, `SELECT stream, seq FROM positions`)
}

// scrub clears the bytes of deleted rows. The need is stored with the deletion, so it outlives a crash.
func scrub(ctx context.Context, db *sql.DB) error {
	var deleted, scrubbed int64
	err := db.QueryRowContext(ctx, `SELECT deleted, scrubbed FROM erasures`).Scan(&deleted, &scrubbed)
	if err != nil || deleted == scrubbed {
		return err
	}
	// secure_delete misses the copies that a row left behind when it moved between pages.
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	var busy, frames, moved int
	if err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return err
	}
	if busy != 0 {
		return errors.New("another process is using the index, so an erased case is still in its write-ahead log: try again")
	}
	_, err = db.ExecContext(ctx, `UPDATE erasures SET scrubbed = max(scrubbed, ?)`, deleted)
	return err
}
