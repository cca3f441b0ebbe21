package auth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// ErrUnknown means that a request proves to be nobody's.
var ErrUnknown = errors.New("this is no valid token")

// Denied is the error for someone who is known, and is not let in. Its text is for them to read.
type Denied struct{ text string }

func (d Denied) Error() string { return d.text }

func deny(format string, args ...any) error { return Denied{fmt.Sprintf(format, args...)} }

// Door turns what a request proves into a caller, by the tokens and groups as they are now. It is safe for concurrent use.
type Door struct {
	// open is fixed at the start, so that no later file can open the door.
	open     bool
	provider *Provider

	mu    sync.Mutex
	rules rules
	// replaced is closed when the rules are.
	replaced chan struct{}
}

type rules struct {
	tokens Tokens
	groups groups
}

// proof is what a request has shown: a token, or else an identity and its groups.
type proof struct {
	digest   *digest
	identity string
	groups   []string
	// until is zero for a token.
	until time.Time
}

// OpenDoor returns a door at which anyone is an admin.
func OpenDoor() *Door { return &Door{open: true, replaced: make(chan struct{})} }

// NewDoor returns a door that lets in only the holders of tokens, and the groups of a provider, which may be nil.
func NewDoor(tokens Tokens, provider *Provider) *Door {
	return &Door{provider: provider, rules: rules{tokens: tokens}, replaced: make(chan struct{})}
}

// Open reports whether whoever reaches the server is an admin.
func (d *Door) Open() bool { return d.open }

// HasProvider reports whether people can sign in by OpenID Connect.
func (d *Door) HasProvider() bool { return d.provider != nil }

// HasTokens reports whether any token could sign in to the console at present.
func (d *Door) HasTokens() bool {
	now, _ := d.current()
	return slices.ContainsFunc(now.tokens.all, func(t token) bool { return Caller{Grants: t.grants}.Has(Viewer) })
}

// Limited reports whether any token or group lacks sight of some case.
func (d *Door) Limited() bool {
	now, _ := d.current()
	for _, grants := range now.groups.grants {
		if !(Caller{Grants: grants}).Unlimited(Reader) {
			return true
		}
	}
	return slices.ContainsFunc(now.tokens.all, func(t token) bool { return !(Caller{Grants: t.grants}).Unlimited(Reader) })
}

func (d *Door) current() (rules, <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rules, d.replaced
}

func (d *Door) replace(change func(*rules)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.rules)
	close(d.replaced)
	d.replaced = make(chan struct{})
}

// SetTokens replaces the tokens, for sessions and streams under way too. A text with none withdraws them all.
func (d *Door) SetTokens(text string) error {
	tokens, err := Parse(text)
	if err == nil {
		d.replace(func(r *rules) { r.tokens = tokens })
	}
	return err
}

// SetGroups replaces the groups, for sessions and streams under way too.
func (d *Door) SetGroups(text string) error {
	groups, err := parseGroups(text)
	if err == nil {
		d.replace(func(r *rules) { r.groups = groups })
	}
	return err
}

// Bearer returns the caller behind a token's secret, or behind a JSON Web Token of the provider.
func (d *Door) Bearer(ctx context.Context, secret string) (Caller, error) {
	caller, err := d.Token(secret)
	if !errors.Is(err, ErrUnknown) || d.provider == nil || strings.Count(secret, ".") != 2 {
		return caller, err
	}
	shown, err := d.provider.verifyBearer(ctx, secret)
	if err != nil {
		return Caller{}, err
	}
	return d.admit(shown)
}

// Token returns the caller behind a token's secret.
func (d *Door) Token(secret string) (Caller, error) {
	return d.admit(proof{digest: new(digestOf(secret))})
}

func (d *Door) admit(shown proof) (caller Caller, err error) {
	now, _ := d.current()
	if shown.digest != nil {
		caller, err = d.holder(now, *shown.digest)
	} else {
		caller, err = now.member(shown)
	}
	switch {
	case err != nil:
		return Caller{}, err
	case now.groups.isWithdrawn(caller.Name) || shown.identity != "" && now.groups.isWithdrawn(shown.identity):
		return Caller{}, deny("the rights of %s have been withdrawn", caller.Name)
	}
	caller.door, caller.proof = d, shown
	return caller, nil
}

func (d *Door) holder(now rules, secret digest) (Caller, error) {
	found, known := now.tokens.find(func(t token) bool { return t.digest.equals(secret) })
	if !known {
		return Caller{}, ErrUnknown
	}
	return Caller{Name: found.name, Grants: found.grants}, d.checkTied(now, found)
}

// checkTied refuses a token that could act as a second self of someone who also signs in.
func (d *Door) checkTied(now rules, t token) error {
	acts := Caller{Grants: t.grants}.Has(Submitter)
	if d.provider == nil || !acts || slices.Contains(slices.Collect(maps.Values(now.groups.names)), t.name) || slices.Contains(now.groups.programs, t.name) {
		return nil
	}
	return deny(`the token of %[1]s could count as a second person: in the groups file, write "person IDENTITY: %[1]s" or "program %[1]s"`, t.name)
}

// Check reports a door that nobody can pass, and the tokens that the groups leave unusable.
func (d *Door) Check() (err error) {
	now, _ := d.current()
	switch {
	case d.provider == nil && len(now.tokens.all) == 0:
		return errors.New("there is no token, so nobody is let in: write NAME:RIGHT:SECRET")
	case d.provider != nil && len(now.groups.grants) == 0:
		err = errors.New(`the groups file has no group, so nobody can sign in: write "group GROUP: RIGHT"`)
	}
	for _, t := range now.tokens.all {
		err = errors.Join(err, d.checkTied(now, t))
	}
	return err
}

func (r rules) member(shown proof) (Caller, error) {
	caller := Caller{Name: r.groups.names[fold(shown.identity)]}
	if caller.Name == "" {
		if caller.Name = shown.identity; CheckName(caller.Name) != nil {
			caller.Name = "oidc-" + ledger.Hash([]byte(shown.identity))[:32]
		}
		// At some providers people pick their identity, and so could pick another's name here, or a second spelling of their own.
		if r.groups.resembles(caller.Name) || slices.ContainsFunc(r.tokens.all, func(t token) bool { return ledger.SamePerson(t.name, caller.Name) }) {
			return Caller{}, deny(`%s is the name of a token or of someone else here: ask for a "person" line in the groups file`, caller.Name)
		}
	}
	for _, group := range shown.groups {
		caller.Grants = append(caller.Grants, r.groups.grants[group]...)
	}
	if len(caller.Grants) == 0 {
		return Caller{}, deny("%s has no right here: the provider gives the groups %.300q, and the groups file has none of them", caller.Name, shown.groups)
	}
	return caller, nil
}

// While returns a context that ends once the caller's token expires or is withdrawn, or their name or rights change.
func (c Caller) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if c.door == nil {
		return ctx, cancel
	}
	var expired <-chan time.Time
	if !c.proof.until.IsZero() {
		expired = time.After(time.Until(c.proof.until))
	}
	go func() {
		defer cancel()
		for {
			_, replaced := c.door.current()
			if now, err := c.door.admit(c.proof); err != nil || now.Name != c.Name || !reflect.DeepEqual(now.Grants, c.Grants) {
				return
			}
			select {
			case <-replaced:
			case <-expired:
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
