package index

import (
	"context"
	"database/sql"
	"time"
)

// VersionCount is how many matching cases one playbook version has.
type VersionCount struct {
	Version string
	Cases   int
	// Oldest is when the first of them was submitted.
	Oldest time.Time
}

// CountVersions counts the matching cases under each playbook version.
func (x *Index) CountVersions(ctx context.Context, filter Filter) (counts []VersionCount, err error) {
	condition, args := x.condition(filter)
	err = x.read(ctx, func(ctx context.Context, db *sql.DB) error {
		counts = nil
		return eachRow(ctx, db, func(rows *sql.Rows) error {
			var count VersionCount
			var oldest int64
			err := rows.Scan(&count.Version, &count.Cases, &oldest)
			count.Oldest = time.Unix(oldest, 0).UTC()
			counts = append(counts, count)
			return err
		}, `SELECT summary ->> 'playbook_version', count(*), min(unixepoch(summary ->> 'submitted')) FROM cases WHERE `+condition+` GROUP BY 1`, args...)
	})
	return counts, err
}
