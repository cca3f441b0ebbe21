package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/rs/zerolog"
	"golang.org/x/oauth2"
	"golang.org/x/time/rate"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	providerTimeout = 10 * time.Second
	// rediscovery is how long a failure to reach the provider stands before it is asked again.
	rediscovery = 2 * time.Second
)

// ErrProviderDown means that the provider could not be asked. The cause is in the log.
var ErrProviderDown = errors.New("the sign-in provider cannot be used at present: try again, and see the server's log if it lasts")

// chosenClaims are the standard claims that people fill in themselves.
var chosenClaims = []string{"name", "given_name", "family_name", "middle_name", "nickname", "preferred_username", "profile", "website", "phone_number"}

// Client is how Gavel is known to an OpenID provider.
type Client struct {
	Issuer, ID, Secret string
	// Audience is that of the API's bearer tokens. Empty means ID.
	Audience                   string
	Scopes                     []string
	IdentityClaim, GroupsClaim string
}

// Provider is an OpenID provider. It is first asked when it is needed, so that a server starts, and tokens work, while it is down.
type Provider struct {
	Client
	log zerolog.Logger

	mu     sync.Mutex
	found  *oidc.Provider
	failed time.Time
}

// NewProvider checks the settings, without reaching the provider.
func NewProvider(client Client, log zerolog.Logger) (*Provider, error) {
	issuer, err := url.Parse(client.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.User != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname())):
		return nil, errors.New("the issuer must be an https:// address, or an http:// one on loopback")
	case client.ID == "":
		return nil, errors.New("the provider needs a client id")
	case client.IdentityClaim == "" || client.GroupsClaim == "":
		return nil, errors.New("a claim's name cannot be empty")
	case slices.Contains(chosenClaims, client.IdentityClaim):
		return nil, fmt.Errorf("people can change their %s, so it is no identity: use sub, email, or a claim that only the provider's admins set", client.IdentityClaim)
	}
	client.Audience = cmp.Or(client.Audience, client.ID)
	return &Provider{Client: client, log: log}, nil
}

// IsLoopback reports whether a host's name means this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// paced keeps strangers from making Gavel flood the provider: each token with a bad signature has the keys fetched again.
type paced struct{ *rate.Limiter }

func (p paced) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := p.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Reach fetches the provider's description, unless that is done, and logs a failure.
func (p *Provider) Reach(ctx context.Context) (*oidc.Provider, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.found == nil && time.Since(p.failed) > rediscovery {
		var err error
		if p.found, err = p.discover(context.WithoutCancel(ctx)); err != nil {
			p.failed = time.Now()
			p.log.Error().Err(err).Str("issuer", p.Issuer).Msg("nobody can sign in through the provider")
		}
	}
	if p.found == nil {
		return nil, ErrProviderDown
	}
	return p.found, nil
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout, Transport: paced{rate.NewLimiter(2, 10)}}), p.Issuer)
	if err != nil {
		return nil, err
	}
	var offers struct {
		Subjects []string `json:"subject_types_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return nil, err
	}
	if p.IdentityClaim == "sub" && p.Audience != p.ID && slices.Equal(offers.Subjects, []string{"pairwise"}) {
		return nil, errors.New("it gives a person another sub for each audience, so that one would count as two: choose another identity claim, such as oid")
	}
	return found, nil
}

func (p *Provider) verifyBearer(ctx context.Context, raw string) (proof, error) {
	found, err := p.Reach(ctx)
	if err != nil {
		return proof{}, err
	}
	token, err := found.Verifier(&oidc.Config{ClientID: p.Audience}).Verify(ctx, raw)
	if err != nil {
		p.log.Debug().Err(err).Msg("a bearer token was refused")
		return proof{}, ErrUnknown
	}
	return p.read(token)
}

// read takes the identity from one claim, and never from another in its place, which would give a person a second one.
func (p *Provider) read(token *oidc.IDToken) (proof, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return proof{}, ErrUnknown
	}
	identity, _ := claimAt(claims, p.IdentityClaim).(string)
	switch verified := claims["email_verified"]; {
	case identity == "":
		return proof{}, deny("the provider's token has no %s claim, which says who you are", p.IdentityClaim)
	case p.IdentityClaim == "email" && verified != true && verified != "true":
		return proof{}, deny("the provider has not verified your e-mail address")
	}
	shown := proof{identity: fold(identity), until: token.Expiry}
	groups, isList := claimAt(claims, p.GroupsClaim).([]any)
	if !isList {
		groups = []any{claimAt(claims, p.GroupsClaim)}
	}
	for _, group := range groups {
		if name, isText := group.(string); isText {
			shown.groups = append(shown.groups, name)
		}
	}
	return shown, nil
}

// claimAt takes a claim's own name, which may have dots, or a path such as realm_access.roles.
func claimAt(claims map[string]any, path string) any {
	if value, found := claims[path]; found {
		return value
	}
	outer, rest, _ := strings.Cut(path, ".")
	if inner, isObject := claims[outer].(map[string]any); isObject {
		return claimAt(inner, rest)
	}
	return nil
}

// Attempt is the secret of one sign-in. The browser keeps it meanwhile, so that any process can finish what another began.
type Attempt string

// NewAttempt returns a random one.
func NewAttempt() Attempt { return Attempt(rand.Text()) }

func (a Attempt) derive(purpose string) string { return ledger.Hash([]byte(purpose + " " + string(a))) }

// State is what the provider hands back, and what ties its answer to this browser.
func (a Attempt) State() string { return a.derive("state")[:32] }

func (p *Provider) flow(ctx context.Context, callback string) (*oidc.Provider, *oauth2.Config, error) {
	found, err := p.Reach(ctx)
	if err != nil {
		return nil, nil, err
	}
	scopes := slices.DeleteFunc(slices.Clone(p.Scopes), func(scope string) bool { return scope == oidc.ScopeOpenID })
	return found, &oauth2.Config{
		ClientID: p.ID, ClientSecret: p.Secret, Endpoint: found.Endpoint(), RedirectURL: callback, Scopes: append([]string{oidc.ScopeOpenID}, scopes...),
	}, nil
}

// Begin returns the provider's page at which a person signs in. With afresh, it asks them even if it knows them.
func (d *Door) Begin(ctx context.Context, attempt Attempt, callback string, afresh bool) (string, error) {
	_, flow, err := d.provider.flow(ctx, callback)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.derive("nonce")), oauth2.S256ChallengeOption(attempt.derive("verifier"))}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return flow.AuthCodeURL(attempt.State(), options...), nil
}

// Finish returns the caller that the provider vouches for with a code.
func (d *Door) Finish(ctx context.Context, attempt Attempt, callback, code string) (Caller, error) {
	found, flow, err := d.provider.flow(ctx, callback)
	if err != nil {
		return Caller{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	var token *oidc.IDToken
	granted, err := flow.Exchange(ctx, code, oauth2.VerifierOption(attempt.derive("verifier")))
	if err == nil {
		raw, _ := granted.Extra("id_token").(string)
		token, err = found.Verifier(&oidc.Config{ClientID: flow.ClientID}).Verify(ctx, raw)
	}
	if err == nil && token.Nonce != attempt.derive("nonce") {
		err = errors.New("the ID token has another sign-in's nonce")
	}
	if err != nil {
		d.provider.log.Warn().Err(err).Msg("a sign-in failed")
		return Caller{}, deny("the provider did not confirm this sign-in: try again, and see the server's log if it lasts")
	}
	shown, err := d.provider.read(token)
	if err != nil {
		return Caller{}, err
	}
	return d.admit(shown)
}
