// Package client submits cases to Gavel, waits for them, acts on them and follows events.
package client

import (
	"context"
	"errors"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// Errors to test for with errors.Is.
var (
	// ErrRejected means that a submission or an amendment was not accepted, and never will be as it is.
	ErrRejected = errors.New("rejected")
	// ErrConflict is a rejection because the id is taken by other content.
	ErrConflict = errors.New("conflict")
	ErrNotFound = errors.New("no such case")
	// ErrWrongStatus means that the case's status does not allow the act.
	ErrWrongStatus = protocol.ErrWrongStatus
	// ErrFull means that there is no room for a new case at present.
	ErrFull = bus.ErrFull
)

const mostUnchecked = 100_000

// Client works on one namespace of a store. It is safe for concurrent use.
type Client struct {
	bus       *bus.Bus
	playbooks *playbooks.Store
	namespace string
	guard     Guard
	submitter string
	pinned    []*playbook.Playbook
	// unwritten is set in a dry run, and takes the record that a submission would store.
	unwritten *ledger.Record
	// unchecked holds, by key, the fingerprints of cases that were accepted while the archive was down.
	unchecked *lru.Cache[string, string]
}

// Connect opens the store on a NATS server. For credentials other than a user
// and password in the URL, pass the result of bus.Connect to New.
func Connect(ctx context.Context, url string) (*Client, error) {
	b, err := bus.Connect(ctx, url, bus.Options{})
	if err != nil {
		return nil, err
	}
	return New(b), nil
}

// New returns a client for the live namespace.
func New(b *bus.Bus) *Client {
	unchecked, _ := lru.New[string, string](mostUnchecked) // It fails only for a size of zero.
	return &Client{bus: b, playbooks: playbooks.New(b), namespace: ledger.Live, unchecked: unchecked}
}

// In returns a client for another namespace, where ids are taken separately and no events are published.
func (c *Client) In(namespace string) *Client {
	other := *c
	other.namespace = namespace
	return &other
}

// As returns a client whose submissions go on record as a person's. Under limits of authority, that person cannot review them.
func (c *Client) As(submitter string) *Client {
	other := *c
	other.submitter = submitter
	return &other
}

// CheckSubmitter refuses a name that a submission cannot have. It may have none.
func CheckSubmitter(name string) error {
	if name == "" {
		return nil
	}
	return ledger.CheckPerson(name)
}

// Close ends the connection.
func (c *Client) Close() { c.bus.Close() }

func (c *Client) key(playbook, id string) string {
	return ledger.Ref{Namespace: c.namespace, Playbook: playbook, ID: id}.Key()
}

// rejection is an ErrRejected that reads as its cause alone.
type rejection struct{ cause error }

func (r rejection) Error() string   { return r.cause.Error() }
func (r rejection) Unwrap() []error { return []error{ErrRejected, r.cause} }
