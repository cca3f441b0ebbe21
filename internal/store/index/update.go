package index

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// update is the little of a change that the index keeps.
type update struct {
	stream         int
	seq            uint64
	key, namespace string
	// retired is the key of the case that an erased one superseded.
	retired string
	row     Row
	// held is true while the case waits for a reviewer, and once one has decided it.
	held bool
	// erases is set for a tombstone that follows a record, as no stray does.
	erases bool
	// onlyOverdue is set for a record that changes nothing else, and so not the row's time.
	onlyOverdue bool
	// summary is the row as JSON, without its metadata.
	summary string
	// metadata is valid only where the change carries the case. Otherwise the stored metadata stands.
	metadata sql.NullString
	// terms holds the kinds that this change replaces.
	terms map[int]termSet
}

func updateOf(change bus.Change) (update, error) {
	result, l := change.Result(nil), change.Ledger
	u := update{stream: change.Stream, seq: change.Seq, key: change.Key, namespace: change.Namespace, retired: l.Retired, row: Row{
		ID: result.ID, Playbook: result.Playbook, Namespace: result.Namespace, PlaybookVersion: result.PlaybookVersion,
		Team: result.Team, Status: result.Status, Outcome: result.Outcome, Route: result.Route, Submitted: l.Submitted, At: result.At,
		Supersedes: result.Supersedes, Missing: result.Missing, Reasons: result.Reasons, ReasonCodes: result.ReasonCodes, Usage: result.Usage,
		Retryable: l.Retryable(), Archived: change.Archived(),
	}}
	u.row.Side, u.erases = l.Side, l.Status == ledger.Erased && change.N > 0
	u.row.Timing, u.onlyOverdue = l.Timing, change.Turn.Task.Step == ledger.StepOverdue && !change.Archived()
	if l.Risk != nil {
		u.row.Risk = l.Risk.Level
	}
	u.held = l.Status == ledger.NeedsReview || l.Status == ledger.Decided && l.Resolution != nil
	summary, err := json.Marshal(Tallied{u.row, tallyOf(result)})
	if err != nil {
		return update{}, err
	}
	u.summary, u.terms = string(summary), map[int]termSet{readKind: readTerms(l)}
	if l.Status == ledger.Decided {
		u.terms[citationKind] = citationTerms(l)
	}
	if change.Body != nil {
		metadata, err := json.Marshal(change.Body.Metadata)
		if err != nil {
			return update{}, err
		}
		u.metadata, u.terms[metadataKind] = sql.NullString{String: string(metadata), Valid: true}, metadataTerms(change.Body.Metadata)
		u.terms[givenKind] = givenTerms(change.Body.Facts)
	}
	return u, nil
}

func (u update) size() int {
	size := len(u.summary) + len(u.metadata.String)
	for _, terms := range u.terms {
		size += len(term{}) * len(terms)
	}
	return size
}

// apply stores updates and their position together. It skips those that another
// process has stored meanwhile, so that no row moves backwards or returns after its erasure.
func apply(ctx context.Context, db *sql.DB, updates []update) error {
	if len(updates) == 0 {
		return nil
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		position, err := positionOf(ctx, tx)
		if err != nil {
			return err
		}
		w := &writer{tx: tx, prepared: map[string]*sql.Stmt{}}
		for _, u := range updates {
			switch {
			case u.seq <= position[u.stream]:
				continue
			case w.isSuperseded(ctx, u):
			case u.row.Status == ledger.Erased:
				w.erase(ctx, u.key)
				w.exec(ctx, `INSERT OR IGNORE INTO retired SELECT ?1 WHERE ?1 != ''`, u.retired)
			case u.onlyOverdue:
				w.exec(ctx, `UPDATE cases SET unannounced = false, summary = json_set(summary, '$.overdue', json('true')) WHERE key = ?`, u.key)
			default:
				w.store(ctx, u)
			}
			position[u.stream] = u.seq
		}
		for stream, seq := range position {
			w.exec(ctx, `INSERT OR REPLACE INTO positions VALUES (?, ?)`, stream, seq)
		}
		return w.err
	})
}

// writer runs a transaction's statements, preparing each once, and does nothing after the first error.
type writer struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

func (w *writer) prepare(ctx context.Context, query string) *sql.Stmt {
	if w.err == nil && w.prepared[query] == nil {
		w.prepared[query], w.err = w.tx.PrepareContext(ctx, query) //nolint:sqlclosecheck // closed with the transaction
	}
	return w.prepared[query]
}

func (w *writer) exec(ctx context.Context, query string, args ...any) {
	if statement := w.prepare(ctx, query); w.err == nil {
		_, w.err = statement.ExecContext(ctx, args...)
	}
}

// isSuperseded notes a change from the database. It reports whether one from the log is an earlier record of such a case, or a stray.
func (w *writer) isSuperseded(ctx context.Context, u update) (archived bool) {
	if u.stream == bus.FromDatabase {
		w.exec(ctx, `INSERT OR IGNORE INTO archived VALUES (?)`, u.key)
		return false
	}
	if find := w.prepare(ctx, `SELECT EXISTS (SELECT 1 FROM archived WHERE key = ?)`); w.err == nil && !u.erases {
		w.err = find.QueryRowContext(ctx, u.key).Scan(&archived)
	}
	return archived
}

func (w *writer) store(ctx context.Context, u update) {
	w.exec(ctx, `
		INSERT INTO cases (key, namespace, playbook, case_id, status, outcome, supersedes, retryable, at, summary, metadata,
			priority, due, unannounced, rank, held, calls, tokens, cost)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET status = excluded.status, outcome = excluded.outcome, supersedes = excluded.supersedes, retryable = excluded.retryable,
			at = excluded.at, summary = excluded.summary, metadata = coalesce(excluded.metadata, metadata),
			priority = excluded.priority, due = excluded.due, unannounced = excluded.unannounced,
			rank = excluded.rank, held = excluded.held, calls = excluded.calls, tokens = excluded.tokens, cost = excluded.cost`,
		u.key, u.namespace, u.row.Playbook, u.row.ID, string(u.row.Status), u.row.Outcome, u.row.Supersedes, u.row.Retryable,
		nanoseconds(u.row.At), u.summary, u.metadata,
		u.row.Urgency(), dueOf(u.row), !u.row.Due.IsZero() && !u.row.Overdue && !u.row.Status.Final(),
		rankOf(u.row.Risk), u.held, u.row.Usage.Calls, u.row.Usage.InputTokens+u.row.Usage.OutputTokens, u.row.Usage.Cost)
	w.shareTeam(ctx, u)
	for kind, terms := range u.terms {
		w.exec(ctx, `DELETE FROM terms WHERE id = (SELECT id FROM cases WHERE key = ?) AND kind = ?`, u.key, kind)
		for t := range terms {
			w.exec(ctx, `INSERT INTO terms VALUES ((SELECT id FROM cases WHERE key = ?), ?, ?)`, u.key, kind, t[:])
		}
	}
}

// shareTeam gives a case and its children their root's team, in whichever order their partitions are read.
func (w *writer) shareTeam(ctx context.Context, u update) {
	if ref := (ledger.Ref{Namespace: u.namespace, Playbook: u.row.Playbook, ID: u.row.ID}); ref != ref.Root() {
		w.exec(ctx, `UPDATE cases SET team = root.team FROM cases AS root WHERE root.key = ? AND cases.key = ? AND cases.team != root.team`, ref.Root().Key(), u.key)
		return
	}
	w.exec(ctx, `UPDATE cases INDEXED BY cases_by_id SET team = ?1
		WHERE case_id = ?2 AND playbook = ?3 AND instr(namespace || '/', ?4) = 1 AND team != ?1`, u.row.Team, u.row.ID, u.row.Playbook, u.namespace+"/")
	w.exec(ctx, shareChainsTeam, u.key)
}

func (w *writer) erase(ctx context.Context, key string) {
	w.exec(ctx, `UPDATE cases SET status = 'erased' WHERE key = ?`, key)
	w.exec(ctx, shareChainsTeam, key)
	w.exec(ctx, `UPDATE erasures SET deleted = deleted + 1 WHERE EXISTS (SELECT 1 FROM cases WHERE key = ?)`, key)
	w.exec(ctx, `DELETE FROM terms WHERE id = (SELECT id FROM cases WHERE key = ?)`, key)
	w.exec(ctx, `DELETE FROM cases WHERE key = ?`, key)
}
