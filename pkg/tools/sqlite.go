package tools

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// sqliteOptions wait for a writer until the call's own deadline. Without
// _dqs=0 a misspelt "column" would come back as text and pass for a fact.
const sqliteOptions = "mode=ro&_query_only=1&_dqs=0&_busy_timeout=3600000"

// allAtOnce makes SQLite do all of a query's work before its first row: the
// driver cannot interrupt the search for a later one.
const allAtOnce = "WITH [gavel rows] AS MATERIALIZED (SELECT * FROM (%s\n) LIMIT %d) SELECT * FROM [gavel rows]"

func (b *Box) querySQLite(ctx context.Context, file string, s statement, c call) (string, error) {
	conn, err := b.connectSQLite(ctx, file)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	params := make([]any, len(s.params))
	for i, name := range s.params {
		params[i] = sqliteParam(c.args[name])
	}
	// This many of the shortest rows are over the limit, so LIMIT never cuts a result silently.
	tooManyRows := c.maxBytes/len("a:b") + 1
	rows, err := conn.QueryContext(ctx, fmt.Sprintf(allAtOnce, s.text, tooManyRows), params...)
	if err != nil {
		return "", sqliteError(err)
	}
	defer func() { _ = rows.Close() }()
	return readRows(rows, c.maxBytes)
}

// connectSQLite returns a connection that can write nothing.
func (b *Box) connectSQLite(ctx context.Context, file string) (*sql.Conn, error) {
	path, err := filepath.Abs(file)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return nil, errors.New("the SQLite file is missing")
	}
	db, err := kept(b, b.sqlite, path, func() (*sql.DB, error) { return openSQLite(path) })
	if err != nil {
		return nil, sqliteError(err)
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, sqliteError(err)
	}
	// A read-only connection can still create files by ATTACH, and by VACUUM INTO, which attaches.
	for limit, value := range map[int]int{sqlite3.SQLITE_LIMIT_ATTACHED: 0, sqlite3.SQLITE_LIMIT_LENGTH: maxWireBytes} {
		if _, err := sqlite.Limit(conn, limit, value); err != nil {
			return nil, sqliteError(errors.Join(err, conn.Close()))
		}
	}
	return conn, nil
}

func openSQLite(path string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteOptions}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConns)
	// An idle connection would go on reading a file that has since been replaced.
	db.SetMaxIdleConns(0)
	return db, nil
}

// sqliteParam binds a number as one, since SQLite ranks any text above any number.
func sqliteParam(value any) any {
	number, ok := value.(json.Number)
	if !ok {
		return value
	}
	if whole, err := number.Int64(); err == nil {
		return whole
	}
	fraction, _ := number.Float64()
	return fraction
}

func readRows(rows *sql.Rows, maxBytes int) (string, error) {
	columns, err := rows.Columns()
	if err != nil {
		return "", sqliteError(err)
	}
	out := table{maxBytes: maxBytes}
	cells, targets := make([]string, len(columns)), make([]any, len(columns))
	for i := range targets {
		targets[i] = (*sqliteCell)(&cells[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", sqliteError(err)
		}
		if err := out.add(columns, cells); err != nil {
			return "", err
		}
	}
	if err := rows.Err(); err != nil {
		return "", sqliteError(err)
	}
	return out.String(), nil
}

// sqliteCell scans any value as text.
type sqliteCell string

func (c *sqliteCell) Scan(value any) error {
	var text string
	switch value := value.(type) {
	case nil:
		text = null
	case string:
		text = cell(value)
	case []byte:
		text = cell(string(value))
	case float64:
		// SQLite's own 15 digits, so that a sum of prices reads 0.3 and not 0.30000000000000004.
		text = strconv.FormatFloat(value, 'g', 15, 64)
	case time.Time:
		// The driver parses the text of a date column, and takes no zone for UTC.
		text = strings.TrimSuffix(strings.TrimSuffix(value.Format("2006-01-02 15:04:05.999999999Z07:00"), "Z"), " 00:00:00")
	default:
		text = fmt.Sprint(value)
	}
	*c = sqliteCell(text)
	return nil
}

func sqliteError(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_TOOBIG {
		return errTooLarge
	}
	return fmt.Errorf("the query failed: %w", err)
}
