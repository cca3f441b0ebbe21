package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

type storeFlags struct {
	data, nats, database, namespace, child string
	auth                                   bus.Auth
	dataFlag                               *pflag.Flag
}

func (f *storeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.data, "data", gavel.DefaultData, "`DIR` of the embedded server")
	flags.StringVar(&f.nats, "nats", "", "`URL`s of an outside NATS server or cluster, separated by commas")
	flags.StringVar(&f.database, "database", "", "postgres:// `URL` of the archive of finished cases (default: SQLite in --data, or with --nats the database of those who serve)")
	flags.StringVar(&f.auth.Token, "nats-token", "", "token for --nats, or the one that --nats-listen demands")
	flags.StringVar(&f.auth.Creds, "nats-creds", "", "NATS credentials `FILE`")
	flags.StringVar(&f.auth.NKey, "nats-nkey", "", "NKey seed `FILE`")
	flags.StringVar(&f.auth.CA, "nats-ca", "", "`FILE` of the authority that signed the NATS server's certificate")
	flags.StringVar(&f.auth.Cert, "nats-cert", "", "TLS client certificate `FILE`")
	flags.StringVar(&f.auth.Key, "nats-key", "", "TLS client key `FILE`")
	flags.StringVar(&f.namespace, "namespace", ledger.Live, "set of cases to work on; only live publishes events")
	f.dataFlag = flags.Lookup("data")
}

// access is what a command needs of the store.
type access struct {
	// create allows a new data directory.
	create bool
	// host asks to own the data directory, on the address listen if that is set.
	host   bool
	listen string
	models gavel.Models
	bus.Options
}

// store is an open Gavel, with a client for the namespace that was asked for.
type store struct {
	*bus.Bus
	engine    *gavel.Gavel
	client    *client.Client
	playbooks *playbooks.Store
	// hosting is as it was on opening.
	hosting  bool
	indexDir string
}

func (a *app) open(ctx context.Context, need access) (*store, error) {
	need.Auth = a.store.auth
	opts := gavel.Options{Data: a.store.data, NATS: a.store.nats, Database: a.store.database, Guest: !need.host, Store: need.Options, Models: need.models, Log: a.log}
	if opts.NATS == "" {
		opts.Listen = need.listen
		if !need.create && !server.HoldsStore(opts.Data) {
			return nil, fmt.Errorf("there are no cases in %s: run `gavel decide` or `gavel serve` first, or name a store with --data or --nats", opts.Data)
		}
	}
	g, err := gavel.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	s := &store{Bus: g.Bus(), engine: g, client: g.In(a.store.namespace), playbooks: playbooks.New(g.Bus()), hosting: g.Hosting()}
	if opts.NATS == "" || a.store.dataFlag.Changed {
		s.indexDir = opts.Data
	}
	return s, nil
}

// with runs work on a store that exists already.
func (a *app) with(ctx context.Context, work func(*store) error) error {
	s, err := a.open(ctx, access{})
	if err != nil {
		return err
	}
	defer s.close()
	return work(s)
}

func (s *store) close() { s.engine.Close() }

// unattended reports whether no process is there to work on the store's cases.
func (s *store) unattended() bool { return s.engine.Unattended() }

// withIndex runs work on an index that has caught up with the log.
func (s *store) withIndex(ctx context.Context, work func(*index.Index) error) (err error) {
	x, err := index.Open(ctx, s.indexDir, s.Bus)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	if err := x.Sync(ctx); err != nil {
		return err
	}
	return work(x)
}
