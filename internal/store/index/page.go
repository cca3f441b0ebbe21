package index

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/gavel/gavel/pkg/ledger"
)

// Order is the order of a page, by each case's last change of status.
type Order string

// The orders. Riskiest puts high risk first, then unrated, then low, and the oldest first within each.
// Urgent goes by priority, then by due time, and then as Riskiest does.
const (
	Newest   Order = "newest"
	Oldest   Order = "oldest"
	Riskiest Order = "risk"
	Urgent   Order = "urgent"
)

// ErrCursor means that a cursor did not come from a page in the same order.
var ErrCursor = errors.New("this is not the cursor of a page in this order")

func rankOf(risk ledger.Level) int {
	switch risk {
	case ledger.High:
		return 0
	case ledger.Low:
		return 2
	}
	return 1
}

// dueOf puts a case with no deadline after all that have one.
func dueOf(row Row) int64 {
	if row.Due.IsZero() {
		return math.MaxInt64
	}
	return nanoseconds(row.Due)
}

// cursor holds nothing of one index's own, so that any process can carry a listing on.
type cursor struct {
	order Order
	rank  int
	at    int64
	key   string
	// priority and due are only in a cursor of the order Urgent.
	priority int
	due      int64
}

func cursorAfter(row Row, order Order) string {
	key := ledger.Ref{Namespace: cmp.Or(row.Namespace, ledger.Live), Playbook: row.Playbook, ID: row.ID}.Key()
	plain := fmt.Appendf(nil, "%s %d %d %s", order, rankOf(row.Risk), nanoseconds(row.At), key)
	if order == Urgent {
		plain = fmt.Appendf(plain, " %d %d", row.Urgency(), dueOf(row))
	}
	return base64.RawURLEncoding.EncodeToString(plain)
}

func parseCursor(text string, order Order) (c cursor, err error) {
	plain, err := base64.RawURLEncoding.DecodeString(text)
	parts := []any{&c.order, &c.rank, &c.at, &c.key}
	if order == Urgent {
		parts = append(parts, &c.priority, &c.due)
	}
	if err == nil {
		_, err = fmt.Sscan(string(plain), parts...)
	}
	if err != nil || c.order != order {
		return c, ErrCursor
	}
	return c, nil
}

// Page returns up to filter.Limit cases that follow the cursor after, and the cursor of the next page if
// there is one. A case whose status changes meanwhile moves to the newest end.
func (x *Index) Page(ctx context.Context, filter Filter, order Order, after string) (page []Row, next string, err error) {
	query, args, err := x.pageQuery(filter, order, after)
	if err != nil {
		return nil, "", err
	}
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		page = []Row{}
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			row, err := scanRow(rows)
			page = append(page, row)
			return err
		}, query, append(args, filter.Limit+1)...)
	})
	if err != nil {
		return nil, "", fmt.Errorf("cannot list cases: %w", err)
	}
	if len(page) > filter.Limit {
		page = page[:filter.Limit]
		next = cursorAfter(page[len(page)-1], order)
	}
	return page, next, nil
}

func (x *Index) pageQuery(filter Filter, order Order, after string) (query string, args []any, err error) {
	if filter.Limit < 1 {
		return "", nil, errors.New("a page needs a limit")
	}
	condition, args := x.condition(filter)
	sorting, beyond := "at DESC, key DESC", "(at, key) < (?, ?)"
	switch order {
	case Oldest:
		sorting, beyond = "at, key", "(at, key) > (?, ?)"
	case Riskiest:
		sorting, beyond = "rank, at, key", "(rank, at, key) > (?, ?, ?)"
	case Urgent:
		sorting, beyond = "priority, due, rank, at, key", "(priority, due, rank, at, key) > (?, ?, ?, ?, ?)"
	}
	if after != "" {
		c, err := parseCursor(after, order)
		if err != nil {
			return "", nil, err
		}
		switch order {
		case Riskiest:
			args = append(args, c.rank)
		case Urgent:
			args = append(args, c.priority, c.due, c.rank)
		}
		condition, args = condition+" AND "+beyond, append(args, c.at, c.key)
	}
	// With no statistics, SQLite would rather sort every decided case than walk them in order.
	var path string
	switch {
	case filter.ID != "":
		path = "INDEXED BY cases_by_id"
	case len(filter.Metadata)+len(filter.Facts) > 0 || filter.Cites != "":
		path = "NOT INDEXED"
	case filter.Keys != nil:
		path = "INDEXED BY sqlite_autoindex_cases_1"
	case len(filter.Statuses) > 0:
		path = "INDEXED BY cases_by_status_and_time"
	default:
		path = "INDEXED BY cases_by_time"
	}
	return `SELECT ` + rowColumns + ` FROM cases WHERE id IN (SELECT id FROM cases ` + path +
		` WHERE ` + condition + ` ORDER BY ` + sorting + ` LIMIT ?) ORDER BY ` + sorting, args, nil
}
