package bus

import (
	"archive/tar"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// backupFormat is 1 for a backup from before there were files, and 2 for one of a store with no database.
const backupFormat = 3

// The parts of a backup, other than the streams' snapshots.
const (
	manifestPart = "gavel-backup.json"
	closingPart  = "closing.json"
	summaryPart  = "summary.json"
)

// BackupSummary says what a backup holds. The counts are of messages, as each stream's snapshot began.
type BackupSummary struct {
	// Taken is when the backup began. It holds everything that was accepted before then.
	Taken time.Time `json:"taken"`
	// Submissions were waiting for intake.
	Submissions uint64 `json:"submissions"`
	Events      uint64 `json:"events"`
	// Records counts a case that is folded in the log as two: its record 0 and its archive.
	Records uint64 `json:"records"`
	// Archived counts the cases in the database.
	Archived uint64 `json:"archived"`
	// Playbooks counts names, not versions.
	Playbooks int `json:"playbooks"`
}

type manifest struct {
	Format int    `json:"format"`
	Layout layout `json:"layout"`
	// Done holds, for each log stream, the sequence up to which the tasks of each role's consumers were over
	// before the backup began. The positions in a snapshot would be newer than its messages.
	Done []map[string]uint64 `json:"done"`
	// Archived is the database's last case when the backup began.
	Archived uint64 `json:"archived,omitempty"`
}

// closing is an archive or a tombstone that was written while the backup ran. It stands for
// a whole case, whose earlier records may have been removed from under the log's snapshot. A woken seat is saved likewise.
type closing struct {
	Subject string `json:"subject"`
	Seq     uint64 `json:"seq"`
	Data    []byte `json:"data"`
}

type keyValue struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Backup writes the whole store to w as one tar file, while work goes on. After an error, discard what was written.
func (b *Bus) Backup(ctx context.Context, w io.Writer) (BackupSummary, error) {
	ctx = undated{ctx}
	summary := BackupSummary{Taken: time.Now().UTC()}
	if err := b.backUp(ctx, &tapeWriter{tar: tar.NewWriter(w), at: summary.Taken}, &summary); err != nil {
		return BackupSummary{}, fmt.Errorf("cannot back up: %w", err)
	}
	return summary, nil
}

// backUp saves each thing before what it depends on, so the later copy holds all that the earlier one refers to.
func (b *Bus) backUp(ctx context.Context, tape *tapeWriter, summary *BackupSummary) error {
	m, logEnds, err := b.positions(ctx)
	if err != nil {
		return err
	}
	began, err := b.archiveEnds(ctx)
	if err != nil {
		return err
	}
	if m.Archived = began.Case; b.shelf.inUse.Load() {
		m.Format, m.Layout.Format = backupFormat, storeFormat
	}
	if err := tape.writeJSON(manifestPart, m); err != nil {
		return err
	}
	var saved snapshot
	save := func(name string, count *uint64) (err error) {
		// Only subscribers' positions are kept. Gavel's own queues are made afresh.
		saved, err = b.saveStream(ctx, tape, name, name == eventsStream)
		if *count += saved.State.Msgs; err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	if err := save(submitStream, &summary.Submissions); err != nil {
		return err
	}
	if err := save(eventsStream, &summary.Events); err != nil {
		return err
	}
	if err := b.saveArchivedEvents(ctx, tape, summary, saved); err != nil {
		return err
	}
	for i, name := range b.logStreams() {
		if err := save(name, &summary.Records); err != nil {
			return err
		}
		if err := saveClosings(ctx, tape, b.logs[i], logEnds[i], wokenFilter, nextFilter(nextArchived), nextFilter(nextErased)); err != nil {
			return err
		}
	}
	// The cases that have left the log by now may be missing from its snapshot.
	left, err := b.archiveEnds(ctx)
	if err != nil {
		return err
	}
	if summary.Playbooks, err = b.saveKeys(ctx, tape, stateBucket, activePrefix+"*"); err != nil {
		return err
	}
	for _, prefix := range []string{withdrawnPrefix, usesPrefix} {
		if _, err := b.saveKeys(ctx, tape, stateBucket, prefix+"*"); err != nil {
			return err
		}
	}
	if _, err := b.saveKeys(ctx, tape, stateBucket, batchPrefix+"*"); err != nil {
		return err
	}
	if _, err := b.saveKeys(ctx, tape, metersBucket, "*"); err != nil {
		return err
	}
	if err := save(playbooksStream, new(uint64)); err != nil {
		return err
	}
	if err := save(filesStream, new(uint64)); err != nil {
		return err
	}
	// A case that was erased meanwhile has lost its files, and must not come back without them.
	for i := range b.logs {
		if err := saveClosings(ctx, tape, b.logs[i], logEnds[i], nextFilter(nextErased)); err != nil {
			return err
		}
	}
	if err := b.saveArchivedCases(ctx, tape, m, left.Case, summary); err != nil {
		return err
	}
	if err := tape.writeJSON(summaryPart, summary); err != nil {
		return err
	}
	return tape.tar.Close()
}

func (b *Bus) positions(ctx context.Context) (m manifest, logEnds []uint64, err error) {
	m = manifest{Format: backupFormat - 1, Layout: b.layout}
	done := map[string]map[string]uint64{}
	for _, name := range b.logStreams() {
		done[name] = map[string]uint64{}
	}
	for _, role := range ledger.Roles() {
		if err := b.eachConsumer(ctx, roleQueue(role), func(stream string, q Queue, info *jetstream.ConsumerInfo) error {
			done[stream][q.Name] = info.AckFloor.Stream
			return nil
		}); err != nil {
			return m, nil, err
		}
	}
	for _, name := range b.logStreams() {
		info, err := b.streamInfo(ctx, name)
		if err != nil {
			return m, nil, err
		}
		m.Done, logEnds = append(m.Done, done[name]), append(logEnds, info.State.LastSeq)
	}
	return m, logEnds, nil
}

// saveClosings reads tombstones last, since one may take an archive's place meanwhile.
func saveClosings(ctx context.Context, tape *tapeWriter, log jetstream.Stream, after uint64, filters ...string) error {
	for _, filter := range filters {
		err := eachMessage(ctx, log, filter, after+1, func(msg *jetstream.RawStreamMsg) error {
			return tape.writeJSON(closingPart, closing{msg.Subject, msg.Sequence, msg.Data})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveKeys copies values, because a snapshot drops a key that is rewritten while it runs.
func (b *Bus) saveKeys(ctx context.Context, tape *tapeWriter, bucket, filter string) (int, error) {
	values, _, err := b.readKeys(ctx, bucket, filter)
	if err != nil {
		return 0, err
	}
	for key, value := range values {
		data, _ := json.Marshal(keyValue{key, value}) // A string and bytes.
		if err := tape.write(bucket+".json", data); err != nil {
			return 0, err
		}
	}
	return len(values), nil
}
