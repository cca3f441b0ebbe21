// Package server runs NATS inside the process, on a data directory that several processes can share.
package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/pkg/bus"
)

const (
	lockPoll    = 100 * time.Millisecond
	dialTimeout = 5 * time.Second
	// ownerPatience covers an owner that is recovering a large store.
	ownerPatience = 2 * time.Minute
)

var errOwnerNotReady = errors.New("the process that owns the data directory does not answer")

// Dir is a data directory with an embedded server.
//
// Whoever holds its lock runs the server, and other processes connect to that.
// A process that is there to stay (decide, serve) also holds the host lock. An
// owner without it, such as a `watch`, hands the directory over when a host arrives.
type Dir struct {
	path       string
	lock, host *flock.Flock
	log        zerolog.Logger
	archive    *archive.DB

	mu     sync.Mutex
	listen string
	token  string
	server *embedded
	// reached is the server that was last dialled.
	reached owner
	closed  bool
}

// owner is how to reach the running server. The file is readable by its user only.
type owner struct {
	Address string `json:"address"`
	Token   string `json:"token,omitempty"`
}

// OpenDir makes the directory if need be. It starts nothing yet.
func OpenDir(path string, log zerolog.Logger) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the data directory: %w", err)
	}
	return &Dir{
		path: path, log: log, listen: "127.0.0.1:0", token: rand.Text(), archive: archive.InDir(path),
		lock: flock.New(filepath.Join(path, "owner.lock")), host: flock.New(filepath.Join(path, "host.lock")),
	}, nil
}

// HoldsStore reports whether a store has been made in a directory.
func HoldsStore(path string) bool {
	_, err := os.Stat(filepath.Join(path, "jetstream", "$G", "streams", bus.StateStream))
	return err == nil
}

// Listen sets the server's address and token, in place of a private port. Call it before Connect.
func (d *Dir) Listen(address, token string) error {
	d.listen, d.token = address, token
	return CheckAddress(address, token)
}

// CheckAddress refuses an address that cannot be listened on, or that is beyond loopback with no token.
func CheckAddress(address, token string) error {
	_, _, err := listenAddress(address, token)
	return err
}

// Host waits, until ctx ends, to become the directory's host, and reports whether it did.
func (d *Dir) Host(ctx context.Context) (bool, error) {
	hosting, err := d.host.TryLockContext(ctx, lockPoll/4)
	if ctx.Err() != nil {
		return hosting, nil //nolint:nilerr // the end of the wait is an answer
	}
	return hosting, err
}

// Hosted reports whether another process is the directory's host.
func (d *Dir) Hosted() bool {
	if d.host.Locked() {
		return false
	}
	probe := flock.New(d.host.Path())
	free, err := probe.TryRLock()
	_ = probe.Close() // Closing the file releases the lock in any case.
	return err == nil && !free
}

// Connect opens the store. The connection follows the directory from owner to owner.
func (d *Dir) Connect(ctx context.Context, opts bus.Options) (*bus.Bus, error) {
	conn, err := d.dial(ctx, opts)
	if err != nil {
		return nil, err
	}
	opts.Create = true
	return bus.New(ctx, conn, d.withArchive(opts))
}

func (d *Dir) withArchive(opts bus.Options) bus.Options {
	if opts.Archive == nil {
		opts.Archive = d.archive
	}
	return opts
}

// Restore makes the directory's store from a backup.
func (d *Dir) Restore(ctx context.Context, opts bus.Options, r io.Reader) (bus.BackupSummary, error) {
	return bus.Restore(ctx, d.dial, d.withArchive(opts), r)
}

func (d *Dir) dial(ctx context.Context, opts bus.Options) (*nats.Conn, error) {
	opts.Auth = bus.Auth{}
	for deadline := time.Now().Add(ownerPatience); ; {
		_, err := d.locate()
		if err != nil && !errors.Is(err, errOwnerNotReady) {
			return nil, err
		}
		if err == nil {
			var conn *nats.Conn
			conn, err = bus.Dial("nats://127.0.0.1", opts, nats.SetCustomDialer(dialer{d}), nats.TokenHandler(d.reachedToken), nats.IgnoreDiscoveredServers())
			if err == nil {
				return conn, nil
			}
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%s: %w", d.path, errOwnerNotReady)
		}
		if err := bus.Sleep(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
}

// Address is where the directory's server was last reached.
func (d *Dir) Address() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reached.Address
}

func (d *Dir) reachedToken() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reached.Token
}

type dialer struct{ dir *Dir }

func (d dialer) Dial(network, _ string) (net.Conn, error) {
	address, err := d.dir.locate()
	if err != nil {
		return nil, err
	}
	d.dir.mu.Lock()
	own := d.dir.server
	d.dir.mu.Unlock()
	if own != nil {
		return own.server.InProcessConn()
	}
	return (&net.Dialer{Timeout: dialTimeout}).Dial(network, address)
}

// locate finds the running server, or becomes the owner and starts it.
func (d *Dir) locate() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return "", net.ErrClosed
	}
	if d.server == nil && !d.Hosted() {
		if err := d.tryToOwn(); err != nil {
			return "", err
		}
	}
	if d.server != nil {
		return d.reached.Address, nil
	}
	// A host waits for the directory itself, since it may have an address to listen on.
	data, err := os.ReadFile(d.ownerFile())
	d.reached = owner{}
	if d.host.Locked() || err != nil || json.Unmarshal(data, &d.reached) != nil {
		return "", errOwnerNotReady
	}
	return d.reached.Address, nil
}

func (d *Dir) ownerFile() string { return filepath.Join(d.path, "owner.json") }

func (d *Dir) tryToOwn() error {
	if locked, err := d.lock.TryLock(); !locked {
		return err
	}
	_ = os.Remove(d.ownerFile()) // A killed owner leaves it behind.
	var err error
	if d.server, err = startEmbedded(d.path, d.listen, d.token, d.log); err == nil {
		d.reached = owner{Address: d.server.address(), Token: d.token}
		data, _ := json.Marshal(d.reached)
		err = os.WriteFile(d.ownerFile(), data, 0o600)
	}
	if err != nil {
		d.disown()
		return err
	}
	go d.yieldToHost(d.server)
	return nil
}

func (d *Dir) yieldToHost(owned *embedded) {
	for owning := true; owning && !d.host.Locked(); {
		time.Sleep(lockPoll)
		d.mu.Lock()
		if d.server == owned && d.Hosted() {
			d.disown()
		}
		owning = d.server == owned
		d.mu.Unlock()
	}
}

func (d *Dir) disown() {
	if d.server != nil {
		_ = os.Remove(d.ownerFile()) // The next owner removes it too.
		d.server.close()
		d.server = nil
	}
	_ = d.lock.Close() // Closing the file releases the lock in any case.
}

// Close stops the server, if this process runs it, and gives up the directory.
func (d *Dir) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.archive.Close()
	d.disown()
	_ = d.host.Close() // As above.
}
