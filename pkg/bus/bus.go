// Package bus keeps Gavel's state in NATS JetStream: the compare-and-set log of
// every case, the queues that read it, events, playbooks and shared counters.
// It knows no debate rules.
package bus

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Errors that callers act on.
var (
	ErrNotFound = errors.New("not found")
	// ErrConflict means that another writer came first.
	ErrConflict = errors.New("another writer came first")
	ErrFull     = errors.New("the store is full")
	ErrTooLarge = errors.New("the record is larger than the NATS server's max_payload")
	ErrNoStore  = errors.New("this NATS server holds no Gavel store: start `gavel serve` on it first")
)

// requestTimeout bounds one exchange with JetStream.
const requestTimeout = 5 * time.Second

// laneWidth bounds a process's requests to one log stream. The rest wait their turn here: in the
// server's queue they would time out, and their repeats would make the overload worse.
const laneWidth = 128

// undated ends with its context but hides the deadline. The client library applies requestTimeout
// only where it sees none, so a request lost in an election would use up all of the caller's time.
type undated struct{ context.Context }

func (undated) Deadline() (time.Time, bool) { return time.Time{}, false }

// Auth is how to prove oneself to a NATS server. A user and password go in the URL.
type Auth struct {
	Token string
	// The rest are file names.
	Creds, NKey, CA, Cert, Key string
}

// Options configures a connection.
type Options struct {
	Auth Auth
	// Create makes the store if it is not there, with the settings below.
	Create bool
	// Streams is how many streams share the log's partitions. Zero takes the stored number, or 1.
	Streams int
	// Replicas defaults to 3 on a cluster, and to 1 otherwise.
	Replicas int
	// MaxLogBytes, unless zero, sets the size limit of each log stream. -1 lifts it.
	MaxLogBytes int64
	// Archive is the database for finished cases and old events. With Create, a store that has none takes it.
	// Without one, the store's archive is reached through the processes that serve it.
	Archive Database
	Log     zerolog.Logger
}

// Bus is a connection to a store. It is safe for concurrent use.
type Bus struct {
	broker   Broker
	conn     *nats.Conn
	js       jetstream.JetStream
	log      zerolog.Logger
	layout   layout
	logs     []jetstream.Stream
	events   jetstream.Stream
	state    jetstream.KeyValue
	meters   jetstream.KeyValue
	room     room
	openings *lru.Cache[string, opening]

	uses     uses
	clock    clock
	recovery recovery
	// pauses holds a *pause for each role.
	pauses sync.Map

	shelf shelf
	// vetted holds the first records that are known to be no strays.
	vetted *lru.Cache[placed, struct{}]
	// stay is shortestStay, but in tests.
	stay time.Duration
	// overwritePaidAt is when, in Unix nanoseconds, the time spent on overwriting will have been earned.
	overwritePaidAt atomic.Int64

	// lanes bound the requests to each log stream, meterTurns queue the writers of a meter, and opening those who open a priority.
	lanes, meterTurns, opening, overwriters turnstiles
}

// Connect opens the store on a NATS server, or on a cluster given as a comma-separated list.
func Connect(ctx context.Context, servers string, opts Options) (*Bus, error) {
	conn, err := Dial(servers, opts)
	if err != nil {
		return nil, err
	}
	return New(ctx, conn, opts)
}

// Dial connects to NATS with the settings that a store needs.
func Dial(servers string, opts Options, extra ...nats.Option) (*nats.Conn, error) {
	options := []nats.Option{
		nats.Name("gavel"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// A frozen server is left within a few seconds. Writes fail meanwhile, and their callers retry.
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(3), nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				opts.Log.Warn().Err(err).Msg("lost the connection to NATS; reconnecting")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { opts.Log.Info().Msg("reconnected to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !forbids(err, storeProbe) {
				opts.Log.Warn().Err(err).Msg("NATS error")
			}
		}),
	}
	auth, err := opts.Auth.options()
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(servers, append(append(options, auth...), extra...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// Its text would repeat the password.
		return nil, errors.New("the NATS URL cannot be read: write it as nats://USER:PASSWORD@HOST:PORT, with any punctuation in the password percent-encoded")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", withoutUsers(servers), err)
	}
	return conn, nil
}

func withoutUsers(servers string) string {
	hosts := strings.Split(servers, ",")
	for i, server := range hosts {
		hosts[i] = server[strings.LastIndex(server, "@")+1:]
	}
	return strings.Join(hosts, ",")
}

func (a Auth) options() ([]nats.Option, error) {
	var options []nats.Option
	if a.Token != "" {
		options = append(options, nats.Token(a.Token))
	}
	if a.Creds != "" {
		options = append(options, nats.UserCredentials(a.Creds))
	}
	if a.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(a.NKey)
		if err != nil {
			return nil, fmt.Errorf("cannot read the NKey seed: %w", err)
		}
		options = append(options, option)
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Cert != "" || a.Key != "" {
		options = append(options, nats.ClientCert(a.Cert, a.Key))
	}
	return options, nil
}

// Close ends the connection, after sending the acknowledgements that are still buffered.
func (b *Bus) Close() { hangUp(b.conn) }

func hangUp(conn *nats.Conn) {
	_ = conn.FlushTimeout(time.Second) // An acknowledgement that is lost only causes a redelivery.
	conn.Close()
}

// StoreID tells this store from every other, and from one restored from its backup.
func (b *Bus) StoreID() string { return b.layout.ID }

// Ping reports whether JetStream answers.
func (b *Bus) Ping(ctx context.Context) error {
	_, err := b.js.AccountInfo(undated{ctx})
	return err
}

// JetStream's error codes that the client library has no name for.
const (
	codeWriteInFlight    jetstream.ErrorCode = 10164
	codeAccountFull      jetstream.ErrorCode = 10002
	codeServerFull       jetstream.ErrorCode = 10023
	codeNoStorage        jetstream.ErrorCode = 10047
	codeStreamStoreFails jetstream.ErrorCode = 10077
)

// classify turns JetStream's errors into this package's.
func classify(err error) error {
	if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotFound
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		return ErrTooLarge
	}
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return err
	}
	switch refusal.ErrorCode {
	case jetstream.JSErrCodeStreamWrongLastSequence, codeWriteInFlight:
		return ErrConflict
	case codeAccountFull, codeServerFull, codeNoStorage:
		return fmt.Errorf("%w: %s", ErrFull, refusal.Description)
	case codeStreamStoreFails:
		if strings.Contains(refusal.Description, "maximum") || strings.Contains(refusal.Description, "no space") {
			return fmt.Errorf("%w: %s", ErrFull, refusal.Description)
		}
	}
	return err
}

// Lasting reports whether an error of this package will still be there on the next attempt.
func Lasting(err error) bool {
	_, wrong := errors.AsType[mismatch](err)
	return wrong || slices.ContainsFunc([]error{
		ErrNoStore, ErrFull, ErrTooLarge, ErrSuperseded, ErrWrongDatabase, nats.ErrConnectionClosed,
		jetstream.ErrJetStreamNotEnabled, jetstream.ErrJetStreamNotEnabledForAccount,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

// Sleep waits for d, or returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
