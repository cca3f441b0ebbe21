package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/retry"
)

// StateStream is the first stream that a store gets.
const StateStream = stateStream

const (
	eventsStream    = "GAVEL_EVENTS"
	submitStream    = "GAVEL_SUBMIT"
	stateBucket     = "GAVEL_STATE"
	metersBucket    = "GAVEL_METERS"
	playbooksBucket = "GAVEL_PLAYBOOKS"
	layoutKey       = "layout"
	logStreamPrefix = "GAVEL_LOG_"

	// The streams that hold the buckets.
	stateStream     = "KV_" + stateBucket
	metersStream    = "KV_" + metersBucket
	playbooksStream = "OBJ_" + playbooksBucket

	// storeFormat is that of a store with an archive. One without has plainFormat.
	storeFormat = 2
	plainFormat = 1
	maxReplicas = 5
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
	// Archive is the Kind of database that has the finished cases, if one has.
	Archive string `json:"archive,omitempty"`
	// Restoring is set until a restore is complete.
	Restoring bool `json:"restoring,omitempty"`
}

func (l layout) encode() []byte {
	encoded, _ := json.Marshal(l) // Numbers and a string.
	return encoded
}

func (l layout) check(opts Options) error {
	switch {
	case l.Format > storeFormat:
		return fmt.Errorf("the store has format %d and this Gavel reads up to %d: upgrade Gavel", l.Format, storeFormat)
	case l.Streams < 1 || l.Streams > partitions:
		return errors.New("the store's layout is unreadable")
	case l.Restoring:
		return errors.New("a restore into this store is under way or was interrupted: wait for it, or run `gavel restore` again")
	case opts.Streams != 0 && opts.Streams != l.Streams:
		return fmt.Errorf("this store was made with --streams %d, not %d; it cannot change, "+
			"since a case that moved to another stream could be decided twice", l.Streams, opts.Streams)
	}
	return nil
}

func logStreamName(i int) string { return logStreamPrefix + strconv.Itoa(i) }

func metersConfig() jetstream.KeyValueConfig {
	return jetstream.KeyValueConfig{Bucket: metersBucket, TTL: meterLife}
}

func (b *Bus) streamOf(key string) int { return partitionOf(key) % b.layout.Streams }

func (b *Bus) logOf(key string) string { return logStreamName(b.streamOf(key)) }

// mismatch is an error that waiting cannot cure.
type mismatch struct{ error }

func (m mismatch) Unwrap() error { return m.error }

// newBus also checks opts, and fills in their defaults.
func newBus(conn *nats.Conn, opts Options) (*Bus, Options, error) {
	clustered := conn.ConnectedClusterName() != ""
	switch {
	case opts.Streams < 0 || opts.Streams > partitions:
		return nil, opts, fmt.Errorf("the number of streams must be from 1 to %d", partitions)
	case opts.Replicas < 0 || opts.Replicas > maxReplicas:
		return nil, opts, fmt.Errorf("the number of replicas must be from 1 to %d", maxReplicas)
	case opts.Replicas > 1 && !clustered:
		return nil, opts, fmt.Errorf("%d replicas need a NATS cluster, and this is a single server", opts.Replicas)
	case opts.MaxLogBytes < -1:
		return nil, opts, errors.New("the log's size limit must be a number of bytes, or -1 for none")
	case opts.Replicas == 0 && clustered:
		opts.Replicas = 3
	}
	if version := conn.ConnectedServerVersion(); tooOld(version) {
		return nil, opts, fmt.Errorf("this NATS server is version %.40q: upgrade it to 2.11 or later, "+
			"since earlier ones lack the compare-and-set that keeps a case from being decided twice", version)
	}
	if enabled, _ := conn.ConnectedServerJetStream(); !enabled && !clustered {
		return nil, opts, errors.New("this NATS server runs without JetStream: start it with --jetstream")
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	b := blank(opts.Log)
	b.conn, b.js, b.broker = conn, js, natsBroker{b}
	return b, opts, err
}

func tooOld(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err != nil || major < 2 || major == 2 && minor < 11
}

// Server gives the release of the NATS server at the other end, and whether it is in a cluster.
func (b *Bus) Server() (version string, clustered bool) {
	return b.conn.ConnectedServerVersion(), b.conn.ConnectedClusterName() != ""
}

// New opens the store on a connection from Dial, which it takes over.
func New(ctx context.Context, conn *nats.Conn, opts Options) (*Bus, error) {
	ctx = undated{ctx}
	b, opts, err := newBus(conn, opts)
	if err == nil && forbidden(conn, storeProbe) {
		err = ErrLimited
	}
	if err == nil {
		err = b.recovery.watch(conn)
	}
	if err == nil {
		err = persevere(ctx, func() error { return b.setUp(ctx, opts) })
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return b, nil
}

// persevere repeats a step of set-up while its error may be a cluster settling, or another process setting up too.
func persevere(ctx context.Context, step func() error) error {
	patience := retry.Policy{First: pullRetry, Longest: pullRetry, For: setUpPatience, Lasting: Lasting}
	return retry.Do(ctx, patience, func() error { return classify(step()) })
}

func (b *Bus) setUp(ctx context.Context, opts Options) (err error) {
	if b.state, err = b.bucket(ctx, jetstream.KeyValueConfig{Bucket: stateBucket}, opts); err != nil {
		return err
	}
	if err = b.clock.read(time.Now, b.serverTime, requestTimeout); err != nil {
		return err
	}
	if err = b.agreeOnLayout(ctx, opts); err != nil {
		return err
	}
	if err = b.openStreams(ctx, opts); err != nil {
		return err
	}
	return b.findSuccessions(ctx)
}

func (b *Bus) openStreams(ctx context.Context, opts Options) (err error) {
	if b.meters, err = b.bucket(ctx, metersConfig(), opts); err != nil {
		return err
	}
	_, err = b.js.ObjectStore(ctx, playbooksBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) && opts.Create {
		_, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: playbooksBucket, Replicas: opts.Replicas})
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
	if b.events, err = b.stream(ctx, events, opts); err != nil {
		return err
	}
	if err = b.openFiles(ctx); err != nil || !opts.Create {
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
	if err := ensureConsumer(ctx, submit, intakeQueue); err != nil {
		return err
	}
	return b.broker.SetIntake(ctx, true)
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
	stored, revision, err := b.readFromLeader(ctx, stateBucket, layoutKey)
	if errors.Is(err, ErrNotFound) && opts.Create {
		stored = layout{Format: plainFormat, ID: rand.Text(), Streams: cmp.Or(opts.Streams, 1)}.encode()
		revision, err = b.state.Create(ctx, layoutKey, stored)
	}
	if err != nil {
		return err
	}
	b.layout = layout{}
	if err := json.Unmarshal(stored, &b.layout); err != nil {
		return mismatch{fmt.Errorf("the store's layout is unreadable: %w", err)}
	}
	if err := b.layout.check(opts); err != nil {
		return mismatch{err}
	}
	b.shelf.inUse.Store(b.layout.Archive != "")
	return b.attach(ctx, opts, revision)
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
	// Events are no exception: until it is in the archive, a stored event is the only proof that it has been published.
	if stored.MaxAge != 0 || stored.Discard == jetstream.DiscardOld && (stored.MaxBytes > 0 || stored.MaxMsgs > 0) {
		return nil, mismatch{fmt.Errorf("stream %s is set to drop old messages, which could lose a case or repeat its verdict: "+
			"remove its max age and set its discard policy to new", config.Name)}
	}
	if stored.AllowDirect {
		return nil, mismatch{fmt.Errorf("stream %s allows direct gets, which may be answered by a replica that is behind: turn them off", config.Name)}
	}
	if config.MaxBytes == 0 || config.MaxBytes == stored.MaxBytes {
		return stream, nil
	}
	// The server meets a lower limit by dropping the oldest messages, whatever the discard policy.
	if lowered := stored.MaxBytes < 0 || config.MaxBytes < stored.MaxBytes; lowered && config.MaxBytes > 0 && uint64(config.MaxBytes) < used+used/4 {
		return nil, mismatch{fmt.Errorf("stream %s already holds %d bytes: a limit of %d is too close to that", config.Name, used, config.MaxBytes)}
	}
	stored.MaxBytes, stored.Discard = config.MaxBytes, jetstream.DiscardNew
	return b.js.UpdateStream(ctx, stored)
}
