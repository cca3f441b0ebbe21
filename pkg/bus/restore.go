package bus

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

var errHasStore = errors.New("there is already a Gavel store here: restore into an empty data directory or NATS account")

// retryPause is the wait for a cluster to catch up.
const retryPause = 100 * time.Millisecond

// Dialer reaches the servers that a store is to be made on.
type Dialer func(context.Context, Options) (*nats.Conn, error)

// At is the Dialer for a server, or for a cluster given as a comma-separated list.
func At(servers string) Dialer {
	return func(_ context.Context, opts Options) (*nats.Conn, error) { return Dial(servers, opts) }
}

type restoration struct {
	*Bus
	opts     Options
	tape     *tapeReader
	manifest manifest
	// claim is the revision of the layout that marks the store as being restored.
	claim uint64
}

// Restore makes a store from a backup, on a server or cluster that has none. It
// takes the replicas and any new log limit from opts. If it fails, it removes what it made.
// It connects only once r is seen to be a backup.
func Restore(ctx context.Context, connect Dialer, opts Options, r io.Reader) (BackupSummary, error) {
	ctx = undated{ctx}
	x := &restoration{tape: &tapeReader{tar: tar.NewReader(r)}}
	if err := x.readManifest(opts); err != nil {
		return BackupSummary{}, err
	}
	conn, err := connect(ctx, opts)
	if err != nil {
		return BackupSummary{}, err
	}
	defer conn.Close()
	opts.Create = true
	if x.Bus, x.opts, err = newBus(conn, opts); err != nil {
		return BackupSummary{}, err
	}
	x.layout = layout{Format: x.manifest.Layout.Format, ID: rand.Text(), Streams: x.manifest.Layout.Streams, Restoring: true}
	if opts.Archive != nil {
		x.layout.Format, x.layout.Archive = storeFormat, opts.Archive.Kind()
	}
	if err := persevere(ctx, func() error { return x.claimServer(ctx) }); err != nil {
		return BackupSummary{}, err
	}
	summary, err := x.load(ctx)
	if err == nil {
		return summary, nil
	}
	ctx = context.WithoutCancel(ctx)
	if failure := persevere(ctx, func() error { return x.undo(ctx) }); failure != nil {
		err = fmt.Errorf("%w; the part that was restored could not be removed (%w), and the next restore replaces it", err, failure)
	}
	return BackupSummary{}, fmt.Errorf("cannot restore: %w", err)
}

func (x *restoration) readManifest(opts Options) error {
	if err := x.tape.takeJSON(manifestPart, &x.manifest); err != nil {
		return fmt.Errorf("this does not begin like a Gavel backup: %w", err)
	}
	if x.manifest.Format > backupFormat {
		return fmt.Errorf("the backup has format %d and this Gavel reads up to %d: upgrade Gavel", x.manifest.Format, backupFormat)
	}
	if x.manifest.Archived > 0 && opts.Archive == nil {
		return errNeedsDatabase
	}
	if len(x.manifest.Done) != x.manifest.Layout.Streams {
		return errDamaged
	}
	return x.manifest.Layout.check(opts)
}

// claimServer marks the store as being restored, so that nothing opens half of one, even after a kill.
func (x *restoration) claimServer(ctx context.Context) error {
	streams, err := x.storeStreams(ctx)
	if err != nil {
		return err
	}
	var found layout
	var revision uint64
	if slices.Contains(streams, stateStream) {
		var value []byte
		if value, revision, err = x.readFromLeader(ctx, stateBucket, layoutKey); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		_ = json.Unmarshal(value, &found) // A layout that cannot be read is no restore's.
	}
	inUse := revision != 0 || slices.ContainsFunc(streams, func(name string) bool { return name != stateStream })
	if inUse && !found.Restoring {
		return mismatch{errHasStore}
	}
	if found.Restoring && x.opts.Archive != nil {
		// This comes first, since the claim is all that says whose those rows are.
		if err := x.opts.Archive.Clear(ctx, found.ID); err != nil {
			return err
		}
	}
	if x.state, err = x.bucket(ctx, jetstream.KeyValueConfig{Bucket: stateBucket}, x.opts); err != nil {
		return err
	}
	if x.claim, err = x.state.Update(ctx, layoutKey, x.layout.encode(), revision); err != nil {
		return err
	}
	return x.removeData(ctx)
}

func (b *Bus) storeStreams(ctx context.Context) ([]string, error) {
	var ours []string
	names := b.js.StreamNames(ctx)
	for name := range names.Name() {
		if strings.HasPrefix(name, logStreamPrefix) ||
			slices.Contains([]string{submitStream, eventsStream, filesStream, playbooksStream, stateStream, metersStream}, name) {
			ours = append(ours, name)
		}
	}
	return ours, names.Err()
}

// removeData leaves only the claim.
func (x *restoration) removeData(ctx context.Context) error {
	streams, err := x.storeStreams(ctx)
	if err != nil {
		return err
	}
	for _, name := range streams {
		if name == stateStream {
			err = cmp.Or(x.purgeState(ctx, activePrefix), x.purgeState(ctx, withdrawnPrefix), x.purgeState(ctx, batchPrefix), x.purgeState(ctx, usesPrefix))
		} else {
			err = x.js.DeleteStream(ctx, name)
		}
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}

func (x *restoration) purgeState(ctx context.Context, prefix string) error {
	return x.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.PURGE."+stateStream,
		fmt.Appendf(nil, `{"filter":"$KV.%s.%s*"}`, stateBucket, prefix), nil)
}

func (x *restoration) undo(ctx context.Context) error {
	_, revision, err := x.readFromLeader(ctx, stateBucket, layoutKey)
	if err != nil {
		return err
	}
	if revision != x.claim {
		return mismatch{errors.New("another process has taken the store over")}
	}
	if x.shelf.own != nil {
		if err := x.opts.Archive.Clear(ctx, x.layout.ID); err != nil {
			return err
		}
	}
	if err := x.removeData(ctx); err != nil {
		return err
	}
	return x.js.DeleteStream(ctx, stateStream)
}

func (x *restoration) load(ctx context.Context) (summary BackupSummary, err error) {
	if db := x.opts.Archive; db != nil {
		if err := db.Bind(ctx, x.layout.ID, true); err != nil {
			return summary, err
		}
		x.WithArchive(db)
	}
	// No producer gets in until the end, since a failure would take its submission away.
	if _, _, err := x.loadAndOpen(ctx, submitStream, func(c *jetstream.StreamConfig) { c.Subjects = []string{shutSubject} }); err != nil {
		return summary, err
	}
	if x.events, _, err = x.loadAndOpen(ctx, eventsStream, nil); err != nil {
		return summary, err
	}
	if err := x.loadArchivedEvents(ctx); err != nil {
		return summary, err
	}
	x.logs = make([]jetstream.Stream, x.layout.Streams)
	for i := range x.logs {
		if err := x.loadLog(ctx, i); err != nil {
			return summary, err
		}
	}
	if err := x.loadKeys(ctx, jetstream.KeyValueConfig{Bucket: stateBucket}); err != nil {
		return summary, err
	}
	if err := x.loadKeys(ctx, metersConfig()); err != nil {
		return summary, err
	}
	if _, _, err := x.loadAndOpen(ctx, playbooksStream, nil); err != nil {
		return summary, err
	}
	if err := x.loadFiles(ctx); err != nil {
		return summary, err
	}
	if err := x.loadArchivedCases(ctx); err != nil {
		return summary, err
	}
	if err := x.tape.takeJSON(summaryPart, &summary); err != nil {
		return summary, err
	}
	if err := persevere(ctx, func() error { return x.openStreams(ctx, x.opts) }); err != nil {
		return summary, err
	}
	x.layout.Restoring = false
	_, err = x.state.Update(ctx, layoutKey, x.layout.encode(), x.claim)
	return summary, err
}

// loadAndOpen also returns the last sequence of the stream's snapshot.
func (x *restoration) loadAndOpen(ctx context.Context, name string, adjust func(*jetstream.StreamConfig)) (stream jetstream.Stream, last uint64, err error) {
	saved, err := x.loadStream(ctx, x.tape, name, func(config *jetstream.StreamConfig) {
		if config.Replicas = cmp.Or(x.opts.Replicas, 1); adjust != nil {
			adjust(config)
		}
	})
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", name, err)
	}
	// The snapshot went to one server. Until the others have copied it, losing that server would lose the store.
	for {
		err = persevere(ctx, func() (err error) {
			stream, err = x.js.Stream(ctx, name)
			return err
		})
		if err != nil || replicated(stream.CachedInfo()) {
			return stream, saved.State.LastSeq, err
		}
		if err := Sleep(ctx, retryPause); err != nil {
			return nil, 0, err
		}
	}
}

func replicated(info *jetstream.StreamInfo) bool {
	copies := 1
	if info.Cluster != nil {
		for _, replica := range info.Cluster.Replicas {
			if replica.Current && replica.Lag == 0 {
				copies++
			}
		}
	}
	return copies > info.Config.Replicas/2
}

func (x *restoration) loadLog(ctx context.Context, i int) (err error) {
	var last uint64
	// A new limit is set later, where one that would drop records is refused.
	x.logs[i], last, err = x.loadAndOpen(ctx, logStreamName(i), func(config *jetstream.StreamConfig) {
		if x.opts.MaxLogBytes != 0 {
			config.MaxBytes = -1
		}
	})
	if err != nil {
		return err
	}
	err = x.tape.each(closingPart, func(data []byte) error {
		var c closing
		if err := json.Unmarshal(data, &c); err != nil {
			return err
		}
		if strings.HasSuffix(c.Subject, "."+readByBackup) {
			return x.restoreWoken(ctx, c, last)
		}
		return x.applyClosing(ctx, c, c.Seq > last)
	})
	if err != nil {
		return err
	}
	// The outbox and the archive are left to start from the beginning. All that they do is write-once.
	for _, role := range ledger.Roles() {
		for _, c := range everyClass {
			q, saved := roleQueue(role).of(c.class), false
			if q.after, saved = x.manifest.Done[i][q.Name]; !saved {
				continue
			}
			if err := persevere(ctx, func() error { return ensureConsumer(ctx, x.logs[i], q) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *restoration) loadFiles(ctx context.Context) error {
	if x.manifest.Format == 1 {
		return nil
	}
	if _, _, err := x.loadAndOpen(ctx, filesStream, nil); err != nil {
		return err
	}
	return x.tape.each(closingPart, func(data []byte) error {
		var c closing
		if err := json.Unmarshal(data, &c); err != nil {
			return err
		}
		at, err := parseAddress(c.Subject)
		if err != nil {
			return err
		}
		switch head, err := x.Head(ctx, at.key); {
		case err != nil && !errors.Is(err, ErrNotFound):
			return err
		case head.Ledger.Status != ledger.Erased:
			if err := x.applyClosing(ctx, c, true); err != nil {
				return err
			}
		}
		return x.dropFiles(ctx, filesOf(at.key))
	})
}

// applyClosing brings a case to where it stood once it was archived or erased.
func (x *restoration) applyClosing(ctx context.Context, c closing, late bool) error {
	entry, err := x.decode(ctx, &jetstream.RawStreamMsg{Subject: c.Subject, Sequence: c.Seq, Data: c.Data})
	if err != nil {
		return err
	}
	if late {
		ack, err := x.js.Publish(ctx, c.Subject, c.Data)
		if err != nil {
			return classify(err)
		}
		entry.Seq = ack.Sequence
	}
	return persevere(ctx, func() error {
		if !entry.Archived() {
			return x.Scrub(ctx, entry)
		}
		// Its events may be newer than their stream's snapshot, and the outbox does not read archives.
		if err := x.publishHistory(ctx, entry.archive); err != nil {
			return err
		}
		return x.clearArchived(ctx, entry)
	})
}

func (x *restoration) loadKeys(ctx context.Context, config jetstream.KeyValueConfig) error {
	var bucket jetstream.KeyValue
	err := persevere(ctx, func() (err error) {
		bucket, err = x.bucket(ctx, config, x.opts)
		return err
	})
	if err != nil {
		return err
	}
	return x.tape.each(config.Bucket+".json", func(data []byte) error {
		var pair keyValue
		if err := json.Unmarshal(data, &pair); err != nil {
			return err
		}
		return persevere(ctx, func() error {
			_, err := bucket.Put(ctx, pair.Key, pair.Value)
			return err
		})
	})
}
