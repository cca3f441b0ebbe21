package archive

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	selectCases  = `SELECT case_key, seq, erased, data, secret FROM gavel_cases JOIN gavel_secrets ON id = seq `
	selectEvents = `SELECT case_key, tail, rejection, seq, data, secret FROM gavel_events e LEFT JOIN gavel_secrets s ON s.id = e.id `
	// A page ends at whichever bound comes first.
	inOrder   = ` ORDER BY seq LIMIT 256`
	pageBytes = 4 << 20
)

type scanner interface{ Scan(...any) error }

func scanCase(row scanner) (c bus.ArchivedCase, size int, err error) {
	var secret []byte
	if err = row.Scan(&c.Key, &c.Seq, &c.Erased, &c.Data, &secret); err == nil {
		c.Data, err = unseal(secret, c.Data)
	}
	return c, len(c.Data), err
}

func scanEvent(row scanner) (e bus.ArchivedEvent, size int, err error) {
	var data, secret []byte
	if err = row.Scan(&e.Key, &e.Tail, &e.Rejection, &e.Seq, &data, &secret); err != nil || data == nil {
		return e, 0, err
	}
	if data, err = unseal(secret, data); err != nil {
		return e, 0, err
	}
	header, body, _ := bytes.Cut(data, []byte("\n"))
	e.Data, err = body, json.Unmarshal(header, &e.Header)
	return e, len(data), err
}

// Case implements bus.Archive.
func (db *DB) Case(ctx context.Context, key string) (bus.ArchivedCase, error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	prepared, err := db.ready(ctx)
	if err != nil {
		return bus.ArchivedCase{}, err
	}
	c, _, err := scanCase(prepared.findCase.QueryRowContext(ctx, key))
	if errors.Is(err, sql.ErrNoRows) {
		err = bus.ErrNotFound
	}
	return c, err
}

// Cases implements bus.Archive.
func (db *DB) Cases(ctx context.Context, after uint64) ([]bus.ArchivedCase, error) {
	return page(ctx, db, scanCase, selectCases+`WHERE seq > $1`, after)
}

// Events implements bus.Archive.
func (db *DB) Events(ctx context.Context, q bus.EventQuery) ([]bus.ArchivedEvent, error) {
	const from = selectEvents + `WHERE data IS NOT NULL AND `
	switch {
	case q.Tail != "":
		return page(ctx, db, scanEvent, selectEvents+`WHERE case_key = $1 AND tail = $2`, q.Key, q.Tail)
	case q.Key != "":
		// The sum keeps the planner from walking all events in order of seq.
		return pageBy(ctx, db, scanEvent, from+`case_key = $1 AND seq + 0 >= $2 ORDER BY seq + 0`, q.Key, q.From)
	case q.Rejections:
		return page(ctx, db, scanEvent, from+`rejection AND seq >= $1`, q.From)
	}
	return page(ctx, db, scanEvent, from+`seq >= $1`, max(q.From, 1))
}

func page[T any](ctx context.Context, db *DB, scan func(scanner) (T, int, error), query string, args ...any) ([]T, error) {
	return pageBy(ctx, db, scan, query+inOrder, args...)
}

func pageBy[T any](ctx context.Context, db *DB, scan func(scanner) (T, int, error), query string, args ...any) (found []T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	if _, err := db.ready(ctx); err != nil {
		return nil, err
	}
	rows, err := db.read.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err reports the same.
	for total := 0; total < pageBytes && rows.Next(); {
		row, size, err := scan(rows)
		if err != nil {
			return nil, err
		}
		found, total = append(found, row), total+size
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return found, nil
}

// Ends implements bus.Archive.
func (db *DB) Ends(ctx context.Context) (ends bus.Ends, err error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	if _, err = db.ready(ctx); err == nil {
		err = db.read.QueryRowContext(ctx, `SELECT coalesce((SELECT max(seq) FROM gavel_cases), 0), coalesce((SELECT max(seq) FROM gavel_events), 0)`).Scan(&ends.Case, &ends.Event)
	}
	return ends, err
}
