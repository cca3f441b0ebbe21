package index

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Total sums the live cases that reached one status and outcome on one UTC day. A verdict that was replaced counts only for what it cost.
type Total struct {
	Day     time.Time
	Status  ledger.Status
	Outcome string
	// Held counts the cases that wait for a reviewer, or that one decided.
	Cases, Held   int
	Calls, Tokens int
	Cost          float64
}

// Totals sums the cases whose status last changed since a time. An empty playbook means all.
func (x *Index) Totals(ctx context.Context, playbook string, since time.Time) ([]Total, error) {
	const day = 24 * time.Hour
	condition, args := x.condition(Filter{Namespace: ledger.Live, Playbook: playbook, Since: since})
	var totals []Total
	err := x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		totals = nil
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			var total Total
			var days int64
			err := rows.Scan(&days, &total.Status, &total.Outcome, &total.Cases, &total.Held, &total.Calls, &total.Tokens, &total.Cost)
			total.Day = time.Unix(0, days*int64(day)).UTC()
			totals = append(totals, total)
			return err
		}, `SELECT at / ? AS day, status, outcome, sum(NOT `+isReplaced+`), sum(held AND NOT `+isReplaced+`), sum(calls), sum(tokens), sum(cost)
			FROM cases INDEXED BY cases_by_time WHERE `+condition+` GROUP BY day, status, outcome`, append([]any{int64(day)}, args...)...)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot total cases: %w", err)
	}
	return totals, nil
}
