package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// schemaVersion changes with the schema, and with what is stored in it.
const schemaVersion = 7

// Ids are never reused, because a listing under way holds some. The two indexes by time are
// wide so that a page or a total reads no row that it does not return.
const schema = `
CREATE TABLE cases (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	key TEXT NOT NULL UNIQUE,
	namespace TEXT NOT NULL,
	playbook TEXT NOT NULL,
	team TEXT NOT NULL DEFAULT '',
	case_id TEXT NOT NULL,
	status TEXT NOT NULL,
	outcome TEXT NOT NULL,
	supersedes TEXT NOT NULL,
	retryable INTEGER NOT NULL,
	at INTEGER NOT NULL,
	rank INTEGER NOT NULL,
	priority INTEGER NOT NULL,
	due INTEGER NOT NULL,
	unannounced INTEGER NOT NULL,
	held INTEGER NOT NULL,
	calls INTEGER NOT NULL,
	tokens INTEGER NOT NULL,
	cost REAL NOT NULL,
	summary TEXT NOT NULL,
	metadata TEXT
);
CREATE INDEX cases_by_time ON cases (at, key, namespace, playbook, status, outcome, held, calls, tokens, cost, team);
CREATE INDEX cases_by_id ON cases (case_id);
CREATE INDEX cases_by_status ON cases (status, namespace, playbook, team);
CREATE INDEX cases_by_status_and_time ON cases (status, at, key, namespace, playbook, outcome, rank, priority, due, team);
CREATE INDEX cases_by_forerunner ON cases (supersedes) WHERE supersedes != '';
CREATE INDEX cases_by_due ON cases (namespace, playbook, due) WHERE unannounced;
CREATE TABLE terms (id INTEGER, kind INTEGER, term BLOB, PRIMARY KEY (id, kind, term)) WITHOUT ROWID;
CREATE INDEX terms_by_term ON terms (term, kind);
CREATE TABLE archived (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE retired (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE positions (stream INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE erasures (deleted INTEGER NOT NULL, scrubbed INTEGER NOT NULL);
INSERT INTO erasures VALUES (0, 0);
`

// A power cut may undo the last transactions, and their position with them, so they need no sync.
const settings = "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=secure_delete(on)&_pragma=synchronous(normal)"

const (
	filePrefix = "index-"
	fileSuffix = ".db"
)

// indexFile matches a database and its side files, and not a file of the user's such as index-old.db.
var indexFile = regexp.MustCompile(`^index-[A-Z2-7]{26,}\.db(-wal|-shm|-journal)?$`)

var (
	errOtherVersion = errors.New("the index has another schema version")
	errUnreadable   = errors.New("the index holds an unreadable row")
)

// damaged reports whether an error calls for a new index.
func damaged(err error) bool {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		primary := fault.Code() & 0xff
		return primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errOtherVersion) || errors.Is(err, errUnreadable)
}

// file is where an index lives. Without a dir it is SQLite's own temporary
// database, which is unlinked as it is made, so that not even a kill leaves it behind.
type file struct{ dir, name string }

func (f file) open(ctx context.Context) (*sql.DB, error) {
	db, err := f.openAfterRemoving(ctx, func(name string) bool { return !strings.HasPrefix(name, f.name) })
	if damaged(err) {
		return f.replace(ctx)
	}
	return db, err
}

// replace starts an empty index. A process that has the old file open carries on with that.
func (f file) replace(ctx context.Context) (*sql.DB, error) {
	return f.openAfterRemoving(ctx, func(string) bool { return true })
}

func (f file) openAfterRemoving(ctx context.Context, unwanted func(name string) bool) (*sql.DB, error) {
	if f.dir == "" {
		return connect(ctx, "file:?"+settings)
	}
	dir, err := filepath.Abs(f.dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// SQLite's own locks cover neither removing a file nor turning on its write-ahead log.
	lock := flock.New(filepath.Join(dir, "index.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }() // Closing the file releases the lock in any case.

	if err := removeIndexFiles(dir, unwanted); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, f.name)
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return connect(ctx, address.String()+"?"+settings+"&_pragma=journal_mode(wal)")
}

func removeIndexFiles(dir string, unwanted func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); indexFile.MatchString(name) && unwanted(name) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// createPrivate sets the mode, which SQLite gives the side files too. It never
// opens a file that exists: closing it would drop the locks this process has on it.
func createPrivate(path string) error {
	created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return created.Close()
}

func connect(ctx context.Context, address string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return nil, err
	}
	// Temporary tables, and a private index, belong to one connection.
	db.SetMaxOpenConns(1)
	if err := ensureSchema(ctx, db); err != nil {
		_ = db.Close() // The first error is the cause.
		return nil, err
	}
	return db, nil
}

func ensureSchema(ctx context.Context, db *sql.DB) error {
	var version, objects int
	err := db.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`).Scan(&version, &objects)
	switch {
	case err != nil:
		return err
	case objects == 0:
		return transact(ctx, db, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, fmt.Sprintf("%sPRAGMA user_version = %d", schema, schemaVersion))
			return err
		})
	case version != schemaVersion:
		return errOtherVersion
	}
	return nil
}
