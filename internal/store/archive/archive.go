// Package archive keeps finished cases and old events in SQL: SQLite in a data directory, or PostgreSQL.
package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	format = 1
	// A read is on a case's way in, so it gives up soon. A write can be a page of large cases.
	readPatience  = 4 * time.Second
	writePatience = 15 * time.Second
)

// Every row's data is sealed under a secret of its own. A database leaves copies of a deleted row
// in its files, but a secret is only ever appended, and then overwritten where it stands.
//
// Writers take turns on the one row of gavel_store, so cases become visible in order of seq.
const schema = `
CREATE TABLE IF NOT EXISTS gavel_store (one INTEGER PRIMARY KEY, format INTEGER NOT NULL, store TEXT NOT NULL, last BIGINT NOT NULL);
CREATE TABLE IF NOT EXISTS gavel_secrets (id SERIAL_KEY, secret BYTEA NOT NULL);
CREATE TABLE IF NOT EXISTS gavel_cases (seq SERIAL_KEY, case_key TEXT NOT NULL UNIQUE, erased BOOLEAN NOT NULL, data BYTEA NOT NULL);
CREATE TABLE IF NOT EXISTS gavel_events (
	id SERIAL_KEY, case_key TEXT NOT NULL, tail TEXT NOT NULL, rejection BOOLEAN NOT NULL, seq BIGINT NOT NULL, data BYTEA,
	UNIQUE (case_key, tail)
);
CREATE INDEX IF NOT EXISTS gavel_events_by_seq ON gavel_events (seq);
CREATE INDEX IF NOT EXISTS gavel_rejections ON gavel_events (seq) WHERE rejection;
`

// dialect is what differs between the two kinds of database.
type dialect struct {
	kind, where string
	// serialKey declares a primary key that this package numbers.
	serialKey string
	// connect returns pools for reading and writing, which may be one.
	connect func(ctx context.Context, create bool) (read, write *sql.DB, err error)
	// begin opens each transaction, lockSchema the one that makes the tables, and hasSchema counts those named gavel_store.
	begin, lockSchema, hasSchema string
	// scrub, if set, follows an erasure.
	scrub func(context.Context, *sql.DB) error
}

// DB implements bus.Database. It connects when it is first used, and is safe for concurrent use.
type DB struct {
	dialect

	// turn is held while the pools are opened, the owner is checked, or a transaction runs.
	turn        chan struct{}
	read, write *sql.DB
	store       string
	closed      bool
	// checked is set once the database is known to be the store's.
	checked atomic.Pointer[statements]

	mu sync.Mutex
	// gathering is the cases that wait for the next transaction.
	gathering *batch
}

// statements are prepared for the reads that each new case makes.
type statements struct{ findCase *sql.Stmt }

// Open returns the PostgreSQL database at a URL.
func Open(_ context.Context, url string) (*DB, error) {
	d, err := postgres(url)
	if err != nil {
		return nil, err
	}
	return &DB{dialect: d, turn: make(chan struct{}, 1)}, nil
}

// InDir returns the SQLite database of a data directory.
func InDir(dir string) *DB { return &DB{dialect: sqlite(dir), turn: make(chan struct{}, 1)} }

// Kind implements bus.Database.
func (db *DB) Kind() string { return db.kind }

func (db *DB) inTurn(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if db.closed {
		return sql.ErrConnDone
	}
	return work(ctx)
}

// Close waits for a transaction that is under way.
func (db *DB) Close() {
	db.turn <- struct{}{}
	defer func() { <-db.turn }()
	if db.closed = true; db.read != nil {
		// Nothing is left to write.
		_ = db.read.Close()
		_ = db.write.Close()
	}
}

// Bind implements bus.Database.
func (db *DB) Bind(ctx context.Context, store string, claim bool) error {
	return db.inTurn(ctx, func(ctx context.Context) error {
		if db.store == store && db.checked.Load() != nil {
			return nil
		}
		db.store = store
		db.checked.Store(nil)
		if claim {
			if err := db.claim(ctx); err != nil {
				return fmt.Errorf("cannot use %s: %w", db.where, err)
			}
		}
		ctx, cancel := context.WithTimeout(ctx, readPatience)
		defer cancel()
		return db.check(ctx)
	})
}

func (db *DB) open(ctx context.Context, create bool) (err error) {
	if db.read == nil {
		db.read, db.write, err = db.connect(ctx, create)
	}
	return err
}

func (db *DB) claim(ctx context.Context) error {
	if err := db.open(ctx, true); err != nil {
		return err
	}
	return db.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, db.lockSchema+strings.ReplaceAll(schema, "SERIAL_KEY", db.serialKey)); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO gavel_store VALUES (1, $1, $2, 0) ON CONFLICT DO NOTHING`, format, db.store)
		return err
	})
}

// owner returns the store whose archive this is, or "".
func (db *DB) owner(ctx context.Context) (store string, err error) {
	if err := db.open(ctx, false); err != nil {
		if errors.Is(err, errNoFile) {
			return "", nil
		}
		return "", err
	}
	var tables, stored int
	if err := db.read.QueryRowContext(ctx, db.hasSchema).Scan(&tables); err != nil || tables == 0 {
		return "", err
	}
	switch err := db.read.QueryRowContext(ctx, `SELECT format, store FROM gavel_store`).Scan(&stored, &store); {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err != nil:
		return "", err
	case stored > format:
		return "", fmt.Errorf("%w: %s has format %d and this Gavel reads up to %d: upgrade Gavel", bus.ErrWrongDatabase, db.where, stored, format)
	}
	return store, nil
}

func (db *DB) check(ctx context.Context) error {
	switch owner, err := db.owner(ctx); {
	case db.checked.Load() != nil:
		return nil
	case err != nil:
		return err
	case owner == "":
		return fmt.Errorf("%w: %s is empty or missing, but this store has moved its finished cases to a database, and without them their ids "+
			"could be decided again; name that database, or restore a backup", bus.ErrWrongDatabase, db.where)
	case owner != db.store:
		return fmt.Errorf("%w: %s holds the archive of another Gavel store; each needs a database of its own", bus.ErrWrongDatabase, db.where)
	}
	findCase, err := db.read.PrepareContext(ctx, selectCases+`WHERE case_key = $1`) //nolint:sqlclosecheck // closed with the pool
	if err == nil {
		db.checked.Store(&statements{findCase})
	}
	return err
}

// ready makes up for a check that Bind could not make.
func (db *DB) ready(ctx context.Context) (*statements, error) {
	if db.checked.Load() == nil {
		if err := db.inTurn(ctx, db.check); err != nil {
			return nil, err
		}
	}
	return db.checked.Load(), nil
}

// Clear implements bus.Database.
func (db *DB) Clear(ctx context.Context, store string) error {
	return db.inTurn(ctx, func(ctx context.Context) error {
		if owner, err := db.owner(ctx); err != nil || owner != store || owner == "" {
			return err
		}
		db.checked.Store(nil)
		return db.transact(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `DROP TABLE gavel_events; DROP TABLE gavel_cases; DROP TABLE gavel_secrets; DROP TABLE gavel_store`)
			return err
		})
	})
}

// transact needs the turn.
func (db *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.write.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if db.begin != "" {
		if _, err := tx.ExecContext(ctx, db.begin); err != nil {
			return err
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
