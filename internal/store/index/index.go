// Package index finds cases by status, time, fact, citation and metadata. It is a
// SQLite projection of the log, so it can be deleted at any time and is rebuilt.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/gavel/gavel/pkg/bus"
)

var errClosed = errors.New("the index is closed")

// Index is safe for concurrent use, and several processes may share its file.
type Index struct {
	*projection
	// limited is set where only the cases in parts are to be found.
	limited bool
	parts   []Part
}

type projection struct {
	bus  *bus.Bus
	file file
	// syncing holds a token while a Sync runs, so that one process reads the log once.
	syncing chan struct{}

	mu sync.Mutex
	db *sql.DB
	// listings numbers the calls of List.
	listings int64
}

// Open opens the store's index in dir, and removes those of other stores. An
// empty dir gives a private index that leaves nothing behind. Call Sync before reading.
func Open(ctx context.Context, dir string, b *bus.Bus) (*Index, error) {
	x := &Index{projection: &projection{bus: b, file: file{dir: dir, name: filePrefix + b.StoreID() + fileSuffix}, syncing: make(chan struct{}, 1)}}
	var err error
	if x.db, err = x.file.open(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the index: %w", err)
	}
	return x, nil
}

// Close releases the index. It leaves the bus open.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.db == nil {
		return nil
	}
	db := x.db
	x.db = nil
	return db.Close()
}

// use lends out the one connection. If work finds the file damaged, an empty index takes its place.
//
// Statements are short and run to their end: interrupting one makes database/sql
// drop the connection, and with it a private index and every listing under way.
func (x *Index) use(ctx context.Context, work func(context.Context, *sql.DB) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.db == nil {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	err := work(ctx, x.db)
	if damaged(err) {
		_ = x.db.Close() // Its file is about to go.
		var failure error
		if x.db, failure = x.file.replace(ctx); failure != nil {
			return fmt.Errorf("cannot replace the damaged index: %w", failure)
		}
	}
	return err
}

// read is use for a query, which is asked again of a rebuilt index if the first was damaged.
func (x *Index) read(ctx context.Context, query func(context.Context, *sql.DB) error) error {
	err := x.use(ctx, query)
	if !damaged(err) {
		return err
	}
	if err := x.Sync(ctx); err != nil {
		return err
	}
	return x.use(ctx, query)
}

// transact takes the write lock at once, so that what work reads still holds when it writes.
func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, db querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports the same.
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
