package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/serve/telemetry"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

type serve struct {
	*app
	playbooks             playbookFlags
	models                modelFlags
	access                access
	site                  siteFlags
	webhooks              webhookFlags
	roles                 []string
	listen, metricsListen string
	profile               string
	drain, archiveAfter   time.Duration
	events                bus.Window
}

func serveCommand(a *app) *cobra.Command {
	v := &serve{app: a, access: access{create: true, host: true, Options: bus.Options{Create: true}}}
	cmd := &cobra.Command{
		Use:   "serve --playbook FILE...",
		Short: "Run roles until stopped",
		Long: "Run roles until stopped, on an embedded server or on the one at --nats.\n" +
			"Every process also admits submissions, publishes events and archives. SIGTERM drains it.",
		Example: "  gavel serve --playbook refunds.yaml --model-url URL --model NAME\n" +
			"  gavel serve --nats nats://127.0.0.1:4222 --roles judge --listen off --model-url URL --model NAME",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			paceCollector()
			stopProfile, err := startProfile(v.profile)
			if err != nil {
				return fmt.Errorf("--cpu-profile: %w", err)
			}
			return errors.Join(v.run(cmd.Context()), stopProfile())
		},
	}
	v.playbooks.register(cmd)
	v.models.register(cmd)
	v.models.registerConcurrency(cmd)
	v.webhooks.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&v.roles, "roles", []string{"all"}, "some of "+listOf(ledger.Roles())+"; or all, or none")
	flags.StringVar(&v.listen, "listen", "127.0.0.1:7420", "`HOST:PORT` of the API, the console and the probes, or off; beyond loopback it needs tokens or sign-in")
	v.site.register(flags)
	flags.StringVar(&v.metricsListen, "metrics-listen", "off", "a second `HOST:PORT` for just /healthz, /readyz and /metrics, on any interface")
	flags.StringVar(&v.access.listen, "nats-listen", "127.0.0.1:4222", "`HOST:PORT` of the embedded server; beyond loopback it needs --nats-token")
	registerLayout(cmd, &v.access.Options)
	flags.IntVar(&v.access.Streams, "streams", 0, "streams that share the log, fixed when the store is made (default 1)")
	flags.Int64Var(&v.access.MaxLogBytes, "max-log-bytes", 0, "size limit of each log stream; -1 lifts it")
	flags.DurationVar(&v.archiveAfter, "archive-after", gavel.DefaultArchiveAfter, "age at which finished cases move to the archive; 0 for never")
	flags.DurationVar(&v.events.Age, "events-age", gavel.DefaultEventsAge, "age past which events move from the stream to the archive; 0 for no bound")
	flags.Int64Var(&v.events.Bytes, "events-bytes", gavel.DefaultEventsBytes, "size of the event stream past which its oldest events move to the archive; 0 for no bound")
	flags.DurationVar(&v.drain, "drain", gavel.DefaultDrain, "how long steps under way may take after SIGTERM")
	flags.StringVar(&v.profile, "cpu-profile", "", "write a Go CPU profile of the whole run to this `FILE`")
	return cmd
}

func registerLayout(cmd *cobra.Command, opts *bus.Options) {
	cmd.Flags().IntVar(&opts.Replicas, "replicas", 0, "copies of a new store (default 3 on a cluster, else 1)")
}

func (v *serve) run(ctx context.Context) error {
	served, err := parseRoles(v.roles)
	if err != nil {
		return err
	}
	if v.access.models, err = v.models.models(nil); err != nil {
		return err
	}
	if err := v.playbooks.read(v.app); err != nil {
		return err
	}
	if v.store.nats == "" {
		// A refusal must come before anything listens.
		if err := server.CheckAddress(v.access.listen, v.store.auth.Token); err != nil {
			return fmt.Errorf("--nats-listen: %w", err)
		}
	}
	if err := requireModels(v.access.models, v.playbooks.files, served); err != nil {
		return err
	}
	// Probes are answered while a large store is still being opened.
	health := &api.Health{}
	site, err := v.site.site(health, v.log)
	if err != nil {
		return err
	}
	stopListening, err := v.startListeners(site)
	if err != nil {
		return err
	}
	defer stopListening()

	s, err := v.open(ctx, v.access)
	if err != nil {
		return err
	}
	defer s.close()
	if err := v.playbooks.store(ctx, v.app, s); err != nil {
		return err
	}
	if err := requireModels(v.access.models, v.playbooks.all, served); err != nil {
		return err
	}
	if slices.Contains(served, ledger.Facts) {
		// A failure is logged, and tried again when a case needs it.
		go func() { _ = s.engine.LoadReader(ctx, v.playbooks.all...) }()
	}
	stopWebhooks, err := v.webhooks.start(ctx, v.app, s, v.drain)
	if err != nil {
		return err
	}
	defer stopWebhooks()
	observer, err := telemetry.New(ctx, s.Bus, v.log)
	if err != nil {
		return err
	}
	defer v.flush(ctx, observer)

	if v.listen != "off" {
		defer v.openSite(ctx, site, s)()
		defer stopListening() // Requests under way finish before the store closes.
	}

	if has, err := s.HasArchive(ctx); err == nil && !has {
		v.log.Warn().Msg("this store has no database, so NATS keeps every finished case in memory: give --database")
	}
	started := v.log.Info().Str("roles", listOf(served))
	if address := s.engine.Address(); address != "" {
		started = started.Str("nats", "nats://"+address).Bool("host", s.hosting)
	}
	started.Msg("serving")
	health.Serve(ctx, s.Ping, observer.Handler())
	defer context.AfterFunc(ctx, func() { v.log.Info().Msg("draining") })()
	// To the library, nothing given means the default.
	return s.engine.Serve(ctx, gavel.Serving{
		Roles: append([]ledger.Role{}, served...), Drain: cmp.Or(v.drain, -1), ArchiveAfter: cmp.Or(v.archiveAfter, -1),
		EventsAge: cmp.Or(v.events.Age, -1), EventsBytes: cmp.Or(v.events.Bytes, -1),
		Concurrency: v.models.concurrency, Playbook: v.playbooks.sole(), Observe: observer.Observe, OnOutage: observer.EndpointState,
	})
}

func (v *serve) startListeners(site *api.Site) (stop func(), err error) {
	var servers []*api.Server
	stop = func() {
		for _, server := range servers {
			server.Close()
		}
	}
	for _, listener := range []struct {
		flag, address string
		loopbackOnly  bool
		handler       http.Handler
	}{{"listen", v.listen, site.Door.Open(), site}, {"metrics-listen", v.metricsListen, false, site.Health}} {
		if listener.address == "off" {
			continue
		}
		server, err := api.Listen(listener.address, listener.loopbackOnly, listener.handler)
		if errors.Is(err, api.ErrNotLoopback) {
			err = fmt.Errorf("%w, and there are no tokens: set %s, --tokens-file or --oidc-issuer, or for probes and metrics alone use --metrics-listen", err, tokensVariable)
		}
		if err != nil {
			stop()
			return nil, fmt.Errorf("--%s: %w (or pass --%[1]s off)", listener.flag, err)
		}
		servers = append(servers, server)
		v.log.Info().Str(listener.flag, server.URL).Msg("listening")
	}
	return stop, nil
}

func (v *serve) flush(ctx context.Context, observer *telemetry.Telemetry) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := observer.Close(ctx); err != nil {
		v.log.Warn().Err(err).Msg("the last traces were not sent")
	}
}

// startProfile writes a CPU profile until stop is called. With no path it does nothing.
func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
