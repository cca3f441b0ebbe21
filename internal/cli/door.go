package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/cases/auth"
)

// These have no flag, whose value any user of the machine could read.
const (
	tokensVariable       = "GAVEL_TOKENS"
	clientSecretVariable = "GAVEL_OIDC_CLIENT_SECRET" //nolint:gosec // the variable's name
)

// doorFlags say who may use the API and the console.
type doorFlags struct {
	tokensFile, groupsFile string
	client                 auth.Client

	// open sets these. The provider is nil without an issuer.
	files    []*auth.File
	provider *auth.Provider
}

func (f *doorFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.tokensFile, "tokens-file", "", "`FILE` with a NAME:RIGHT:SECRET on each line, in place of "+tokensVariable+"; reloaded when it changes")
	flags.StringVar(&f.client.Issuer, "oidc-issuer", "", "`URL` of an OpenID provider at which people sign in")
	flags.StringVar(&f.client.ID, "oidc-client-id", "", "Gavel's client `ID` at the provider; its secret goes in "+clientSecretVariable)
	flags.StringVar(&f.groupsFile, "oidc-groups-file", "", "`FILE` with lines such as \"group desk: reviewer team=desk\"; reloaded when it changes")
	flags.StringSliceVar(&f.client.Scopes, "oidc-scopes", []string{"email", "groups"}, "scopes to ask for, besides openid")
	flags.StringVar(&f.client.IdentityClaim, "oidc-identity-claim", "sub", "the `CLAIM` that says who someone is; email counts only if verified")
	flags.StringVar(&f.client.GroupsClaim, "oidc-groups-claim", "groups", "the `CLAIM` that lists their groups")
	flags.StringVar(&f.client.Audience, "oidc-audience", "", "the `AUDIENCE` of the provider's bearer tokens for the API (default: the client id)")
}

func (f *doorFlags) open(log zerolog.Logger) (door *auth.Door, err error) {
	if err := f.findProvider(log); err != nil {
		return nil, err
	}
	var tokens auth.Tokens
	switch text := os.Getenv(tokensVariable); {
	case f.tokensFile != "" && text != "":
		return nil, fmt.Errorf("give the tokens in %s or in --tokens-file, not both", tokensVariable)
	case text != "":
		if tokens, err = auth.Parse(text); err != nil {
			return nil, fmt.Errorf("%s: %w", tokensVariable, err)
		}
	case f.tokensFile == "" && f.provider == nil:
		return auth.OpenDoor(), nil
	}
	door = auth.NewDoor(tokens, f.provider)
	for _, file := range []*auth.File{{Path: f.tokensFile, Apply: door.SetTokens}, {Path: f.groupsFile, Apply: door.SetGroups}} {
		if file.Path == "" {
			continue
		}
		if err := file.Load(); err != nil {
			return nil, err
		}
		f.files = append(f.files, file)
	}
	return door, door.Check()
}

func (f *doorFlags) findProvider(log zerolog.Logger) (err error) {
	switch client := f.client; {
	case client.Issuer == "" && client.ID == "" && client.Audience == "" && f.groupsFile == "":
		return nil
	case client.Issuer == "" || client.ID == "" || f.groupsFile == "":
		return errors.New("signing in needs all of --oidc-issuer, --oidc-client-id and --oidc-groups-file")
	}
	f.client.Secret = os.Getenv(clientSecretVariable)
	f.provider, err = auth.NewProvider(f.client, log)
	return err
}
