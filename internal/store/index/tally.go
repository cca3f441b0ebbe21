package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/ledger"
)

// Tally is what the index keeps of a verdict so that verdicts can be added up. A Row leaves it out.
type Tally struct {
	// Rule is the number of the rule that decided, or 0.
	Rule     int    `json:"rule,omitempty"`
	Currency string `json:"currency,omitempty"`
	// Figures has the outputs that are numbers, by dotted path. Only the playbook knows which are money.
	Figures map[string]any `json:"figures,omitempty"`
}

// Tallied is a row with its tally, and is what the summary column holds.
type Tallied struct {
	Row
	Tally
}

func tallyOf(result ledger.Result) Tally {
	if result.Status != ledger.Decided {
		return Tally{}
	}
	tally := Tally{Currency: result.Currency, Figures: ledger.Case{Facts: result.Outputs}.Leaves()}
	maps.DeleteFunc(tally.Figures, func(_ string, value any) bool {
		_, err := json.Number(fmt.Sprint(value)).Float64()
		return err != nil
	})
	if result.Rule != nil {
		tally.Rule = result.Rule.Index
	}
	return tally
}

// Tallies returns the matching cases, less their metadata, by key. The filter must bound their number.
func (x *Index) Tallies(ctx context.Context, filter Filter) (all map[string]Tallied, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		all = map[string]Tallied{}
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			var one Tallied
			var key, summary string
			if err := rows.Scan(&key, &summary, new(sql.RawBytes), &one.Replaced, &one.InForce); err != nil {
				return err
			}
			if one.Replaced = one.Replaced || one.InForce != ""; exactjson.Decode(summary, &one) != nil {
				return errUnreadable
			}
			all[key] = one
			return nil
		}, `SELECT key, `+rowColumns+` FROM cases WHERE `+condition, args...)
	})
	return all, err
}

// Count is how many cases match, whatever the filter's limit.
func (x *Index) Count(ctx context.Context, filter Filter) (count int, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		return db.QueryRowContext(ctx, `SELECT count(*) FROM cases WHERE `+condition, args...).Scan(&count)
	})
	return count, err
}

// CountRules counts the matching cases by the rule that decided them. Those that none did are under 0.
func (x *Index) CountRules(ctx context.Context, filter Filter) (counts map[int]int, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		counts = map[int]int{}
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			var rule, cases int
			err := rows.Scan(&rule, &cases)
			counts[rule] = cases
			return err
		}, `SELECT coalesce(summary ->> 'rule', 0), count(*) FROM cases WHERE `+condition+` GROUP BY 1`, args...)
	})
	return counts, err
}
