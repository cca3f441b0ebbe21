// Package gavel runs Gavel inside a Go program: [Open] a store, [Gavel.Activate] a playbook,
// and then [Gavel.Decide] cases or [Gavel.Serve] roles. The gavel command is built on it.
//
// A program that only talks to a running Gavel needs just [client.Connect], and is much smaller for it.
package gavel

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// DefaultData is the data directory when none is named.
const DefaultData = ".gavel"

// hostPatience outlasts another process's glance at the host lock.
const hostPatience = 200 * time.Millisecond

type (
	// Case is what is to be decided.
	Case = ledger.Case
	// Evidence is one exhibit of a case.
	Evidence = ledger.Evidence
	// Result is a case as it stands. Only one whose Status is [ledger.Decided] has an outcome.
	Result = ledger.Result
)

// Options says where the store is, and what answers questions in this process. The zero value is ready for use.
type Options struct {
	// Data is the directory of the embedded server. It is made if need be.
	Data string
	// Listen is the HOST:PORT at which NATS clients reach the embedded server. Beyond loopback it needs Store.Auth.Token.
	Listen string
	// Guest leaves the data directory to any process that means to run the roles.
	Guest bool
	// NATS names an outside server or cluster, in place of Data.
	NATS string
	// Database is the postgres:// URL of the archive of finished cases. A data directory otherwise has its own, in SQLite.
	// On an outside server, a process without it asks one that serves.
	Database string
	// Store holds credentials, and the settings of a new store. On an outside server, Store.Create lets it be made.
	Store bus.Options

	Models
	// Log is silent by default.
	Log zerolog.Logger
}

// Gavel is an open store. Its Client submits, reads, acts on and follows the live cases. It is safe for concurrent use.
type Gavel struct {
	*client.Client

	bus       *bus.Bus
	playbooks *playbooks.Store
	// dir is nil on an outside server.
	dir *server.Dir
	// closeDatabase is nil unless one was named.
	closeDatabase func()
	hosting       atomic.Bool
	opts          Options
	runner        roles.Runner

	// life ends at Close, which waits for running.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	serving int
	// servesAll is set once Decide has started the roles.
	servesAll bool
	waiters   map[*waiter]bool
}

// Open starts the embedded server, or connects to the process that has, or to Options.NATS. It runs no role yet.
func Open(ctx context.Context, opts Options) (_ *Gavel, err error) {
	if opts.NATS != "" && opts.Listen != "" {
		return nil, errors.New("only the embedded server can listen: set NATS or Listen, not both")
	}
	opts.Store.Log = opts.Log
	if opts.Say == nil {
		opts.Say = func(format string, args ...any) { opts.Log.Warn().Msgf(format, args...) }
	}
	g := &Gavel{opts: opts, waiters: map[*waiter]bool{}}
	g.life, g.end = context.WithCancel(context.WithoutCancel(ctx))
	if g.runner, err = opts.Runner(); err == nil {
		err = g.connect(ctx)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	g.Client, g.playbooks = client.New(g.bus), playbooks.New(g.bus)
	return g, nil
}

func (g *Gavel) connect(ctx context.Context) (err error) {
	if g.opts.Database != "" {
		db, err := archive.Open(ctx, g.opts.Database)
		if err != nil {
			return err
		}
		g.opts.Store.Archive, g.closeDatabase = db, db.Close
	}
	if g.opts.NATS != "" {
		g.bus, err = bus.Connect(ctx, g.opts.NATS, g.opts.Store)
		return err
	}
	if err = g.openDir(ctx); err == nil && g.opts.Listen != "" {
		g.bus.ShareArchive() // It ends with the connection.
	}
	return err
}

func (g *Gavel) openDir(ctx context.Context) (err error) {
	if g.dir, err = server.OpenDir(cmp.Or(g.opts.Data, DefaultData), g.opts.Log); err != nil {
		return err
	}
	if g.opts.Listen != "" {
		if err := g.dir.Listen(g.opts.Listen, g.opts.Store.Auth.Token); err != nil {
			return err
		}
	}
	if !g.opts.Guest {
		brief, cancel := context.WithTimeout(ctx, hostPatience)
		defer cancel()
		if err := g.host(brief); err != nil {
			return err
		}
	}
	g.bus, err = g.dir.Connect(ctx, g.opts.Store)
	return err
}

// host waits, until ctx ends, to become the data directory's host.
func (g *Gavel) host(ctx context.Context) error {
	hosting, err := g.dir.Host(ctx)
	if hosting {
		g.hosting.Store(true)
	}
	return err
}

// Activate loads a playbook's file, and gives new cases that version. Cases under way keep theirs.
func (g *Gavel) Activate(ctx context.Context, file string) (*playbook.Playbook, error) {
	book, err := playbook.Load(file)
	if err == nil {
		_, err = g.playbooks.Activate(ctx, book)
	}
	if err != nil {
		return nil, err
	}
	return book, nil
}

// Bus is the store beneath the client, for backups, backlogs and the like.
func (g *Gavel) Bus() *bus.Bus { return g.bus }

// Hosting reports whether this process is the one that keeps the data directory.
func (g *Gavel) Hosting() bool { return g.hosting.Load() }

// Unattended reports whether no process is there to work on the data directory's cases.
func (g *Gavel) Unattended() bool { return g.dir != nil && !g.Hosting() && !g.dir.Hosted() }

// Address is the embedded server's HOST:PORT. It is empty on an outside server.
func (g *Gavel) Address() string {
	if g.dir == nil {
		return ""
	}
	return g.dir.Address()
}

// Close lets the steps under way finish, and gives up the store. Unfinished cases go on when it is next served.
func (g *Gavel) Close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.running.Wait()
	if g.bus != nil {
		g.bus.Close()
	}
	if g.dir != nil {
		g.dir.Close()
	}
	if g.closeDatabase != nil {
		g.closeDatabase()
	}
}
