package archive

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"sync"

	"github.com/gavel/gavel/pkg/bus"
)

// batch is the cases that share a transaction, and so a sync.
type batch struct {
	cases []bus.ArchivedCase
	done  chan struct{}
	err   error
}

// PutCases implements bus.Archive.
func (db *DB) PutCases(ctx context.Context, cases []bus.ArchivedCase) error {
	db.mu.Lock()
	if db.gathering == nil {
		db.gathering = &batch{done: make(chan struct{})}
		// It outlives its first caller, whom the others do not depend on.
		go db.putBatch(context.WithoutCancel(ctx), db.gathering)
	}
	b := db.gathering
	b.cases = append(b.cases, cases...)
	db.mu.Unlock()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (db *DB) putBatch(ctx context.Context, b *batch) {
	defer close(b.done)
	closeBatch := sync.OnceFunc(func() {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.gathering = nil
	})
	defer closeBatch()
	b.err = db.put(ctx, func(w *writer) {
		closeBatch()
		for _, c := range b.cases {
			if c.Erased {
				w.erased = true
				w.exec(`UPDATE gavel_secrets SET secret = $2 WHERE id = (SELECT seq FROM gavel_cases WHERE case_key = $1 AND NOT erased)`, c.Key, noSecret)
				w.exec(`DELETE FROM gavel_cases WHERE case_key = $1 AND NOT erased`, c.Key)
			}
			w.insert(`INSERT INTO gavel_cases VALUES ($1, $3, $4, $2) ON CONFLICT DO NOTHING`, c.Data, c.Key, c.Erased)
		}
	})
}

// PutEvents implements bus.Archive.
func (db *DB) PutEvents(ctx context.Context, events []bus.ArchivedEvent) error {
	return db.put(ctx, func(w *writer) {
		for _, e := range events {
			if len(e.Data) > 0 {
				data, _ := json.Marshal(e.Header) // Only text.
				w.insert(`INSERT INTO gavel_events VALUES ($1, $3, $4, $5, $6, $2) ON CONFLICT DO NOTHING`,
					slices.Concat(data, []byte("\n"), e.Data), e.Key, e.Tail, e.Rejection, e.Seq)
				continue
			}
			w.erased = true
			w.last++
			w.exec(`UPDATE gavel_secrets SET secret = $3 WHERE id = (SELECT id FROM gavel_events WHERE case_key = $1 AND tail = $2)`, e.Key, e.Tail, noSecret)
			w.exec(`INSERT INTO gavel_events VALUES ($1, $2, $3, false, 0, NULL) ON CONFLICT (case_key, tail) DO UPDATE SET data = NULL, rejection = false`, w.last, e.Key, e.Tail)
		}
	})
}

// writer runs a transaction's statements, preparing each once, and does nothing after the first error.
type writer struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	// last is the last number that a row was given.
	last   int64
	erased bool
	err    error
}

func (db *DB) put(ctx context.Context, work func(*writer)) error {
	if _, err := db.ready(ctx); err != nil {
		return err
	}
	return db.inTurn(ctx, func(ctx context.Context) error {
		w := &writer{ctx: ctx, prepared: map[string]*sql.Stmt{}}
		err := db.transact(ctx, func(tx *sql.Tx) error {
			w.tx, w.err = tx, tx.QueryRowContext(ctx, `UPDATE gavel_store SET last = last WHERE store = $1 RETURNING last`, db.store).Scan(&w.last)
			work(w)
			w.exec(`UPDATE gavel_store SET last = $1`, w.last)
			return w.err
		})
		if err != nil || !w.erased || db.scrub == nil {
			return err
		}
		return db.scrub(ctx, db.write)
	})
}

// exec reports whether it changed a row.
func (w *writer) exec(query string, args ...any) bool {
	if w.err == nil && w.prepared[query] == nil {
		w.prepared[query], w.err = w.tx.PrepareContext(w.ctx, query) //nolint:sqlclosecheck // closed with the transaction
	}
	if w.err != nil {
		return false
	}
	var rows int64
	result, err := w.prepared[query].ExecContext(w.ctx, args...)
	if w.err = err; err == nil {
		rows, w.err = result.RowsAffected()
	}
	return rows > 0
}

// insert runs a query whose $1 is the row's number and $2 its sealed data, and stores the secret if the row is new.
func (w *writer) insert(query string, data []byte, args ...any) {
	secret, sealed := seal(data)
	if w.exec(query, append([]any{w.last + 1, sealed}, args...)...) {
		w.last++
		w.exec(`INSERT INTO gavel_secrets VALUES ($1, $2)`, w.last, secret)
	}
}
