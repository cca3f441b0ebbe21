package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/ledger"
)

// pageRows is how many rows a listing holds in memory.
const pageRows = 128

// Row is a case as of its last change of status. The steps of a running case do not move it.
type Row struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook"`
	// Namespace is empty for a live case.
	Namespace       string        `json:"namespace,omitempty"`
	PlaybookVersion string        `json:"playbook_version"`
	Team            string        `json:"team,omitempty"`
	Status          ledger.Status `json:"status"`
	ledger.Timing
	// Outcome is set only when the case is decided.
	Outcome     string              `json:"outcome,omitempty"`
	Supersedes  string              `json:"supersedes,omitempty"`
	Route       string              `json:"route,omitempty"`
	Risk        ledger.Level        `json:"risk,omitempty"`
	Submitted   time.Time           `json:"submitted"`
	At          time.Time           `json:"at"`
	Missing     []string            `json:"missing"`
	Reasons     []string            `json:"reasons"`
	ReasonCodes []ledger.ReasonCode `json:"reason_codes,omitempty"`
	Metadata    map[string]any      `json:"metadata,omitempty"`
	Usage       ledger.Usage        `json:"usage"`
	// Replaced is true of a verdict that is no longer in force. InForce is then the id of the one that is, unless that was erased.
	Replaced bool   `json:"replaced,omitempty"`
	InForce  string `json:"in_force_id,omitempty"`
	// Retryable is true when the case has stopped at steps that a retry would queue again.
	Retryable bool `json:"retryable"`
	Archived  bool `json:"archived"`
	// Side is set in the row of a side log.
	ledger.Side
}

// List yields the cases that match, the newest change first unless the filter says otherwise. An error ends it.
//
// The cases and their order are fixed when the iteration starts, so the caller
// may act on cases and Sync meanwhile. One that is erased, or stops matching,
// before it is read is left out.
func (x *Index) List(ctx context.Context, filter Filter) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := x.list(ctx, filter, func(row Row) bool { return yield(row, nil) }); err != nil {
			yield(Row{}, fmt.Errorf("cannot list cases: %w", err))
		}
	}
}

func (x *Index) list(ctx context.Context, filter Filter, yield func(Row) bool) error {
	l := &listing{index: x, filter: filter}
	defer func() { _ = x.use(context.WithoutCancel(ctx), l.drop) }() // Else it goes with the connection.
	err := x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		x.listings++
		l.table = fmt.Sprintf("temp.listing_%d", x.listings)
		if err := l.pick(ctx, db); err != nil {
			return err
		}
		return l.turnPage(ctx, db)
	})
	for ; err == nil; err = x.use(ctx, l.turnPage) {
		for _, row := range l.page {
			if !yield(row) {
				return nil
			}
		}
		if l.read >= l.picked {
			return nil
		}
	}
	return err
}

// listing keeps the ids that it picked in a temporary table. Paging by time would
// skip a case that changed, and a long transaction would keep erased bytes in the write-ahead log.
type listing struct {
	index        *Index
	filter       Filter
	table        string
	picked, read int64
	page         []Row
}

func (l *listing) pick(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, `CREATE TABLE `+l.table+` (place INTEGER PRIMARY KEY, picked INTEGER)`); err != nil {
		return err
	}
	limit := l.filter.Limit
	if limit <= 0 {
		limit = -1
	}
	order := "at DESC, id DESC"
	if l.filter.OldestFirst {
		order = "at, id"
	}
	if l.filter.UrgentFirst {
		order = "priority, due, at, id"
	}
	condition, args := l.index.condition(l.filter)
	//nolint:gosec // the user's text is in the arguments
	result, err := db.ExecContext(ctx, `INSERT INTO `+l.table+` (picked) SELECT id FROM cases WHERE `+condition+
		` ORDER BY `+order+` LIMIT ?`, append(args, limit)...)
	if err != nil {
		return err
	}
	l.picked, err = result.RowsAffected()
	return err
}

func (l *listing) turnPage(ctx context.Context, db *sql.DB) error {
	// Terms are not tested again, which would read them all for each page: verdicts never change, and the rest hardly.
	changeable := l.filter
	changeable.Metadata, changeable.Facts, changeable.Keys, changeable.Cites = nil, nil, nil, ""
	condition, args := l.index.condition(changeable)
	l.page = l.page[:0]
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		row, err := scanRow(rows)
		l.page = append(l.page, row)
		return err
	}, `SELECT `+rowColumns+` FROM `+l.table+` CROSS JOIN cases NOT INDEXED ON id = picked WHERE `+condition+
		` AND place > ? AND place <= ? ORDER BY place`, append(args, l.read, l.read+pageRows)...)
	if err == nil {
		l.read += pageRows
	}
	return err
}

func (l *listing) drop(ctx context.Context, db *sql.DB) error {
	if l.table == "" {
		return nil
	}
	_, err := db.ExecContext(ctx, `DROP TABLE IF EXISTS `+l.table)
	return err
}

func scanRow(rows *sql.Rows) (Row, error) {
	var summary []byte
	var metadata string
	var row Row
	if err := rows.Scan(&summary, &metadata, &row.Replaced, &row.InForce); err != nil {
		return Row{}, err
	}
	row.Replaced = row.Replaced || row.InForce != ""
	if json.Unmarshal(summary, &row) != nil || exactjson.Decode(metadata, &row.Metadata) != nil {
		return Row{}, errUnreadable
	}
	return row, nil
}

// Versions lists the playbook versions that the matching cases were heard under.
func (x *Index) Versions(ctx context.Context, filter Filter) (versions []string, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		versions = nil
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			versions = append(versions, "")
			return rows.Scan(&versions[len(versions)-1])
		}, `SELECT summary ->> 'playbook_version' FROM cases WHERE `+condition+` GROUP BY 1 ORDER BY min(at)`, args...)
	})
	return versions, err
}

// Teams lists the teams that have a matching case, in order.
func (x *Index) Teams(ctx context.Context, filter Filter) (teams []string, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		teams = nil
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			teams = append(teams, "")
			return rows.Scan(&teams[len(teams)-1])
		}, `SELECT DISTINCT team FROM cases WHERE team != '' AND `+condition+` ORDER BY team`, args...)
	})
	return teams, err
}

// Count is how many of a playbook's cases are in one status.
type Count struct {
	Playbook string        `json:"playbook"`
	Status   ledger.Status `json:"status"`
	Cases    int           `json:"cases"`
}

// Counts counts the live cases, in order of playbook and status.
func (x *Index) Counts(ctx context.Context) ([]Count, error) {
	condition, args := x.condition(Filter{Namespace: ledger.Live})
	var counts []Count
	err := x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		counts = []Count{}
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			var count Count
			err := rows.Scan(&count.Playbook, &count.Status, &count.Cases)
			counts = append(counts, count)
			return err
		}, `SELECT playbook, status, count(*) FROM cases WHERE `+condition+`
			GROUP BY status, namespace, playbook ORDER BY playbook, status`, args...)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot count cases: %w", err)
	}
	return counts, nil
}
