package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	eventsStream    = "GAVEL_EVENTS"
	submitStream    = "GAVEL_SUBMIT"
	stateBucket     = "GAVEL_STATE"
	metersBucket    = "GAVEL_METERS"
	playbooksBucket = "GAVEL_PLAYBOOKS"
	layoutKey       = "layout"

	storeFormat = 1
	// maxWaitingSubmissions is where producers start to be refused while intake is behind.
	maxWaitingSubmissions = 100_000
	// meterLife outlasts a day's budget in any time zone.
	meterLife = 72 * time.Hour
	// setUpPatience covers a cluster that is still electing its leaders.
	setUpPatience = 30 * time.Second
)

// layout is fixed when the store is made. Partition p lives in stream p mod Streams.
type layout struct {
	Format  int    `json:"format"`
	ID      string `json:"id"`
	Streams int    `json:"streams"`
}

func logStreamName(i int) string { return fmt.Sprintf("GAVEL_LOG_%d", i) }

func (b *Bus) logOf(key string) jetstream.Stream { return b.logs[partitionOf(key)%len(b.logs)] }

// mismatch is a set-up error that waiting cannot cure.
type mismatch struct{ error }

func open(ctx context.Context, conn *nats.Conn, opts Options) (*Bus, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		conn.Close()
		return nil, err
	}
	b := &Bus{conn: conn, js: js, log: opts.Log}
	if opts.Replicas == 0 && conn.ConnectedClusterName() != "" {
		opts.Replicas = 3
	}
	for deadline := time.Now().Add(setUpPatience); ; {
		if err = b.setUp(ctx, opts); err == nil {
			return b, nil
		}
		if !passing(err) || time.Now().After(deadline) || Sleep(ctx, 250*time.Millisecond) != nil {
			conn.Close()
			return nil, err
		}
	}
}

// passing reports whether a set-up error may be a cluster settling, or another process setting up too.
func passing(err error) bool {
	_, wrong := errors.AsType[mismatch](err)
	return !wrong && !errors.Is(err, ErrNoStore) &&
		!errors.Is(err, jetstream.ErrJetStreamNotEnabled) && !errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

func (b *Bus) setUp(ctx context.Context, opts Options) (err error) {
	if opts.Streams < 0 || opts.Streams > partitions {
		return mismatch{fmt.Errorf("the number of streams must be from 1 to %d", partitions)}
	}
	if b.state, err = b.bucket(ctx, jetstream.KeyValueConfig{Bucket: stateBucket}, opts); err != nil {
		return err
	}
	if err = b.agreeOnLayout(ctx, opts); err != nil {
		return err
	}
	if b.meters, err = b.bucket(ctx, jetstream.KeyValueConfig{Bucket: metersBucket, TTL: meterLife}, opts); err != nil {
		return err
	}
	b.playbooks, err = b.js.ObjectStore(ctx, playbooksBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) && opts.Create {
		b.playbooks, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: playbooksBucket, Replicas: opts.Replicas})
	}
	if err != nil {
		return err
	}
	b.logs = make([]jetstream.Stream, b.layout.Streams)
	for i := range b.logs {
		if b.logs[i], err = b.stream(ctx, b.logConfig(i, opts), opts); err != nil {
			return err
		}
	}
	events := jetstream.StreamConfig{Name: eventsStream, Subjects: []string{"gavel.events.>", "gavel.erased.>"}}
	if b.events, err = b.stream(ctx, events, opts); err != nil || !opts.Create {
		return err
	}
	if err = b.createQueues(ctx); err != nil {
		return err
	}
	// Last, so that a producer is refused until everything behind it is there.
	submit, err := b.stream(ctx, jetstream.StreamConfig{
		Name: submitStream, Subjects: []string{submitSubject}, Retention: jetstream.WorkQueuePolicy, MaxMsgs: maxWaitingSubmissions,
	}, opts)
	if err != nil {
		return err
	}
	return ensureConsumer(ctx, submit, intakeQueue)
}

func (b *Bus) bucket(ctx context.Context, config jetstream.KeyValueConfig, opts Options) (jetstream.KeyValue, error) {
	bucket, err := b.js.KeyValue(ctx, config.Bucket)
	switch {
	case !errors.Is(err, jetstream.ErrBucketNotFound):
		return bucket, err
	case !opts.Create:
		return nil, ErrNoStore
	}
	config.Replicas = opts.Replicas
	return b.js.CreateKeyValue(ctx, config)
}

func (b *Bus) agreeOnLayout(ctx context.Context, opts Options) error {
	entry, err := b.state.Get(ctx, layoutKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) && opts.Create {
		b.layout = layout{Format: storeFormat, ID: rand.Text(), Streams: cmp.Or(opts.Streams, 1)}
		encoded, _ := json.Marshal(b.layout) // Numbers and a string.
		_, err = b.state.Create(ctx, layoutKey, encoded)
		return err
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(entry.Value(), &b.layout); err != nil {
		return mismatch{fmt.Errorf("the store's layout is unreadable: %w", err)}
	}
	if b.layout.Format > storeFormat {
		return mismatch{fmt.Errorf("the store has format %d and this Gavel reads up to %d: upgrade Gavel", b.layout.Format, storeFormat)}
	}
	if opts.Streams != 0 && opts.Streams != b.layout.Streams {
		return mismatch{fmt.Errorf("this store was made with --streams %d, not %d; it cannot change, "+
			"since a case that moved to another stream could be decided twice", b.layout.Streams, opts.Streams)}
	}
	return nil
}

func (b *Bus) logConfig(i int, opts Options) jetstream.StreamConfig {
	config := jetstream.StreamConfig{Name: logStreamName(i), MaxBytes: opts.MaxLogBytes}
	for p := i; p < partitions; p += b.layout.Streams {
		config.Subjects = append(config.Subjects, fmt.Sprintf("gavel.log.%d.>", p), fmt.Sprintf("gavel.seat.%d.>", p))
	}
	return config
}

// stream opens or makes a stream. AllowDirect stays off, so that every read comes from the leader.
func (b *Bus) stream(ctx context.Context, config jetstream.StreamConfig, opts Options) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) && opts.Create {
		config.Storage, config.Discard, config.Replicas = jetstream.FileStorage, jetstream.DiscardNew, opts.Replicas
		return b.js.CreateStream(ctx, config)
	}
	if err != nil {
		return nil, err
	}
	stored, used := stream.CachedInfo().Config, stream.CachedInfo().State.Bytes
	loses := stored.MaxAge != 0 || stored.Discard == jetstream.DiscardOld && (stored.MaxBytes > 0 || stored.MaxMsgs > 0)
	if loses && config.Name != eventsStream {
		return nil, mismatch{fmt.Errorf("stream %s is set to drop old messages, which would lose cases and free their ids: "+
			"remove its max age and set its discard policy to new", config.Name)}
	}
	if config.MaxBytes == 0 || config.MaxBytes == stored.MaxBytes {
		return stream, nil
	}
	// The server meets a lower limit by dropping the oldest messages, whatever the discard policy.
	if lowered := stored.MaxBytes < 0 || config.MaxBytes < stored.MaxBytes; lowered && config.MaxBytes > 0 && uint64(config.MaxBytes) < used+used/4 { //nolint:gosec // positive
		return nil, mismatch{fmt.Errorf("stream %s already holds %d bytes: a limit of %d is too close to that", config.Name, used, config.MaxBytes)}
	}
	stored.MaxBytes = config.MaxBytes
	return b.js.UpdateStream(ctx, stored)
}
