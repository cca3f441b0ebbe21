package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/serve/console"
)

// tokensVariable has no flag, whose value any user of the machine could read.
const tokensVariable = "GAVEL_TOKENS"

// siteFlags set up the API and the console.
type siteFlags struct {
	tokensFile string
	rateLimit  int
	claimFor   time.Duration
}

func (f *siteFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.tokensFile, "tokens-file", "", "`FILE` with a NAME:RIGHT:SECRET on each line, in place of "+tokensVariable)
	flags.IntVar(&f.rateLimit, "rate-limit", 200, "API requests a second for each token's name; 0 for no limit")
	flags.DurationVar(&f.claimFor, "claim-for", 15*time.Minute, "how long a reviewer's claim lasts unless it is renewed")
}

func (f *siteFlags) site(health *api.Health) (*api.Site, error) {
	site := &api.Site{Health: health}
	source, text := tokensVariable, os.Getenv(tokensVariable)
	switch {
	case f.rateLimit < 0:
		return nil, errors.New("--rate-limit cannot be negative")
	case f.claimFor < time.Second || f.claimFor > 24*time.Hour:
		return nil, errors.New("--claim-for must be from 1s to 24h")
	case f.tokensFile != "" && text != "":
		return nil, fmt.Errorf("give the tokens in %s or in --tokens-file, not both", tokensVariable)
	case f.tokensFile != "":
		content, err := os.ReadFile(f.tokensFile)
		if err != nil {
			return nil, fmt.Errorf("--tokens-file: %w", err)
		}
		source, text = f.tokensFile, string(content)
	case text == "":
		return site, nil
	}
	var err error
	if site.Tokens, err = auth.Parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return site, nil
}

// openSite puts the API and the console on a store.
func (v *serve) openSite(ctx context.Context, site *api.Site, s *store) (closeSite func()) {
	c := actions.New(ctx, s.Bus, actions.Options{Playbook: v.playbooks.sole(), IndexDir: s.indexDir, ClaimFor: v.site.claimFor, Log: v.log})
	site.Serve(api.New(c, site.Tokens, v.site.rateLimit), console.New(c, site.Tokens))
	return c.Close
}
