package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // The driver.

	"github.com/gavel/gavel/pkg/bus"
)

// readers bounds a process's connections for reading.
const readers = 4

var errNoFile = errors.New("the file is missing")

func sqlite(dir string) dialect {
	path := filepath.Join(dir, "archive.db")
	return dialect{
		kind: bus.SQLite, where: path, serialKey: "INTEGER PRIMARY KEY",
		hasSchema: `SELECT count(*) FROM sqlite_schema WHERE name = 'gavel_store'`,
		connect: func(ctx context.Context, create bool) (read, write *sql.DB, err error) {
			return connectSQLite(ctx, path, create)
		},
		scrub: func(ctx context.Context, db *sql.DB) error {
			var busy, frames, moved int
			if err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil || busy == 0 {
				return err
			}
			return errors.New("another program is reading the archive, so an erased case is still in its write-ahead log")
		},
	}
}

func connectSQLite(ctx context.Context, path string, create bool) (read, write *sql.DB, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	// SQLite's own locks do not cover turning on its write-ahead log.
	lock := flock.New(filepath.Join(filepath.Dir(path), "archive.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, nil, err
	}
	defer func() { _ = lock.Close() }() // Closing the file releases the lock in any case.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil, errNoFile
		}
		// SQLite gives the side files this mode too.
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return nil, nil, err
		}
	}
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String() +
		"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=secure_delete(fast)"
	// Neither fails, since the driver is there.
	read, _ = sql.Open("sqlite", address)
	write, _ = sql.Open("sqlite", address)
	read.SetMaxOpenConns(readers)
	read.SetMaxIdleConns(readers)
	if err := write.PingContext(ctx); err != nil {
		return nil, nil, errors.Join(err, read.Close(), write.Close())
	}
	return read, write, nil
}

func postgres(address string) (dialect, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		// The parser's own text could repeat the password.
		return dialect{}, errors.New("the database URL cannot be read: write it as postgres://USER:PASSWORD@HOST:PORT/NAME, with any punctuation in the password percent-encoded")
	}
	return dialect{
		kind: "PostgreSQL", where: fmt.Sprintf("the database %q at %s", config.Database, config.Host), serialKey: "BIGINT PRIMARY KEY",
		// A commit must be on disk whatever the server's setting, and a frozen writer must not keep the others waiting.
		begin: `SELECT set_config('idle_in_transaction_session_timeout', '5s', true),
			set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`,
		lockSchema: `SELECT pg_advisory_xact_lock(hashtext('gavel_store'));`,
		hasSchema:  `SELECT count(to_regclass('gavel_store'))`,
		connect: func(context.Context, bool) (read, write *sql.DB, _ error) {
			read, write = stdlib.OpenDB(*config), stdlib.OpenDB(*config)
			read.SetMaxOpenConns(readers)
			read.SetMaxIdleConns(readers)
			return read, write, nil
		},
	}, nil
}
