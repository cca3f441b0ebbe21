package tools

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func createSQLite(t *testing.T, script string) (string, *sql.DB) {
	path := filepath.Join(t.TempDir(), "orders.db")
	db, err := sql.Open("sqlite", path+"?_synchronous=off")
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(script)
	must(t, err)
	return path, db
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	path, _ := createSQLite(t, orders+`; CREATE TABLE scans (at datetime);
		INSERT INTO scans VALUES ('2026-03-04 10:30:00'), ('2026-03-04T00:00:00+08:00')`)
	box, tool := newBox(t), databaseAt(t, driverSQLite, path)
	testDatabase(t, tool)
	wantText(t, box, tool("SELECT 0.1 + 0.2 AS [a:b], x'00ff' AS `c:d`"), nil, "a:b: 0.3\nc:d: (2 bytes of binary data)")
	wantText(t, box, tool("SELECT at FROM scans"), nil, "at: 2026-03-04 10:30:00\n\nat: 2026-03-04 00:00:00+08:00")
	wantText(t, box, tool("SELECT id, id FROM orders ORDER BY price LIMIT 1 -- cheapest"), nil, "id: 订单'9\nid:1: 订单'9")
	wantError(t, box, tool(counting+"SELECT 1 AS a FROM n"), nil, "over the limit")
	wantError(t, box, tool("SELECT zeroblob(900000000)"), nil, "over the limit")
}

func TestSQLiteItselfRefusesWrites(t *testing.T) {
	t.Parallel()
	path, _ := createSQLite(t, orders)
	before, err := os.ReadFile(path)
	must(t, err)
	box, other := newBox(t), filepath.Join(filepath.Dir(path), "other.db")

	wantError(t, box, databaseAt(t, driverSQLite, path)("WITH x AS (SELECT 1) DELETE FROM orders RETURNING id"), nil, "the query failed")
	// Validate would stop these, so they go straight to the connection.
	for query, want := range map[string]string{
		"DROP TABLE orders":                                     "readonly",
		"CREATE TEMP TABLE scratch (a)":                         "readonly",
		"PRAGMA journal_mode = WAL":                             "readonly",
		"PRAGMA query_only = 0; DELETE FROM orders":             "readonly",
		"PRAGMA query_only = 0; ATTACH '" + path + "' AS again": "too many attached",
		"PRAGMA query_only = 0; VACUUM INTO '" + other + "'":    "too many attached",
	} {
		conn, err := box.connectSQLite(t.Context(), path)
		must(t, err)
		if _, err := conn.ExecContext(t.Context(), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", query, err, want)
		}
		must(t, conn.Close())
	}
	after, err := os.ReadFile(path)
	must(t, err)
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(before, after) {
		t.Errorf("the database or its directory changed: %v", files)
	}
}

func TestASQLiteFileIsReadAsItNowIs(t *testing.T) {
	first, firstDB := createSQLite(t, "CREATE TABLE t AS SELECT 1 AS v")
	second, secondDB := createSQLite(t, "CREATE TABLE t AS SELECT 2 AS v")
	must(t, firstDB.Close())
	must(t, secondDB.Close())
	t.Chdir(t.TempDir())
	const name = "订单 100%#?mode=rwc.db"
	box, spec := newBox(t), Spec{SQL: &SQL{Driver: driverSQLite, File: name, Query: "SELECT v FROM t"}, Timeout: patience}

	wantError(t, box, spec, nil, "the SQLite file is missing")
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("the call created %v", files)
	}
	must(t, os.Rename(first, name))
	wantText(t, box, spec, nil, "v: 1")
	must(t, os.Rename(second, name))
	wantText(t, box, spec, nil, "v: 2")
	must(t, os.WriteFile(name, []byte("id,price\nA-7,59.9\n"), 0o600))
	wantError(t, box, spec, nil, "not a database")
}

func TestSQLiteIsReadBesideAWriter(t *testing.T) {
	t.Parallel()
	const count = "SELECT count(*) AS n FROM orders"
	logged, _ := createSQLite(t, "PRAGMA journal_mode = WAL;"+orders+"; BEGIN; DELETE FROM orders")
	wantText(t, newBox(t), databaseAt(t, driverSQLite, logged)(count), nil, "n: 3")

	locked, writer := createSQLite(t, orders+"; BEGIN EXCLUSIVE; DELETE FROM orders")
	box, spec := newBox(t), databaseAt(t, driverSQLite, locked)(count)
	wantError(t, box, hurried(spec), nil, "no answer within")
	// Close returns only if the wait for the lock has ended.
	box.Close()
	_, err := writer.Exec("COMMIT")
	must(t, err)
	wantText(t, newBox(t), spec, nil, "n: 0")
}
