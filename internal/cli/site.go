package cli

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/serve/console"
)

// siteFlags set up the API and the console.
type siteFlags struct {
	doorFlags
	rateLimit int
	claimFor  time.Duration
}

func (f *siteFlags) register(flags *pflag.FlagSet) {
	f.doorFlags.register(flags)
	flags.IntVar(&f.rateLimit, "rate-limit", 200, "API requests a second for each caller; 0 for no limit")
	flags.DurationVar(&f.claimFor, "claim-for", 15*time.Minute, "how long a reviewer's claim lasts unless it is renewed")
}

func (f *siteFlags) site(health *api.Health, log zerolog.Logger) (*api.Site, error) {
	switch {
	case f.rateLimit < 0:
		return nil, errors.New("--rate-limit cannot be negative")
	case f.claimFor < time.Second || f.claimFor > 24*time.Hour:
		return nil, errors.New("--claim-for must be from 1s to 24h")
	}
	door, err := f.open(log)
	return &api.Site{Health: health, Door: door}, err
}

// openSite puts the API and the console on a store.
func (v *serve) openSite(ctx context.Context, site *api.Site, s *store) (closeSite func()) {
	c := actions.New(ctx, s.Bus, actions.Options{Playbook: v.playbooks.sole(), IndexDir: s.indexDir, ClaimFor: v.site.claimFor, Log: v.log})
	site.Serve(api.New(c, site.Door, v.site.rateLimit), console.New(c, site.Door))
	go site.Door.Watch(ctx, v.site.files, v.log)
	if provider := v.site.provider; provider != nil {
		go func() { _, _ = provider.Reach(ctx) }() // So that a wrong issuer is in the log before anyone tries it.
	}
	return c.Close
}
