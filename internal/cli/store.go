package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// hostPatience outlasts another command's glance at the host lock.
const hostPatience = 200 * time.Millisecond

type storeFlags struct {
	data, nats, namespace, child string
	auth                         bus.Auth
	dataFlag                     *pflag.Flag
}

func (f *storeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.data, "data", ".gavel", "`DIR` of the embedded server")
	flags.StringVar(&f.nats, "nats", "", "`URL`s of an outside NATS server or cluster, separated by commas")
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
	bus.Options
}

// store is an open connection.
type store struct {
	*bus.Bus
	client    *client.Client
	playbooks *playbooks.Store
	// dir is nil under --nats.
	dir      *bus.Dir
	hosting  bool
	indexDir string
}

func (a *app) open(ctx context.Context, need access) (*store, error) {
	need.Auth, need.Log = a.store.auth, a.log
	s := &store{}
	if a.store.nats == "" || a.store.dataFlag.Changed {
		s.indexDir = a.store.data
	}
	var err error
	if a.store.nats != "" {
		s.Bus, err = bus.Connect(ctx, a.store.nats, need.Options)
	} else {
		err = a.openDir(ctx, s, need)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.client, s.playbooks = client.New(s.Bus).In(a.store.namespace), playbooks.New(s.Bus)
	return s, nil
}

func (a *app) openDir(ctx context.Context, s *store, need access) (err error) {
	if !need.create && !bus.HoldsStore(a.store.data) {
		return fmt.Errorf("there are no cases in %s: run `gavel decide` or `gavel serve` first, or name a store with --data or --nats", a.store.data)
	}
	if s.dir, err = bus.OpenDir(a.store.data, a.log); err != nil {
		return err
	}
	if need.listen != "" {
		if err := s.dir.Listen(need.listen, a.store.auth.Token); err != nil {
			return err
		}
	}
	if need.host {
		brief, cancel := context.WithTimeout(ctx, hostPatience)
		defer cancel()
		if s.hosting, err = s.dir.Host(brief); err != nil {
			return err
		}
	}
	s.Bus, err = s.dir.Connect(ctx, need.Options)
	return err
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

func (s *store) close() {
	if s.Bus != nil {
		s.Close()
	}
	if s.dir != nil {
		s.dir.Close()
	}
}

// unattended reports whether no process is there to work on the store's cases.
func (s *store) unattended() bool { return s.dir != nil && !s.hosting && !s.dir.Hosted() }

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
