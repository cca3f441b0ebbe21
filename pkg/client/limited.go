package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// ErrLimited is what Connect gives a NATS user that can be only a Producer or a Subscriber.
var ErrLimited = bus.ErrLimited

// Producer only submits, and needs only the right to publish to gavel.submit. It is safe for concurrent use.
type Producer struct {
	conn      *bus.Limited
	submitter string
}

var errProducerFile = errors.New("a NATS user that may only publish cases cannot store a file: upload it to the API's /v1/cases, or connect as one that may open the store")

// ConnectProducer connects to a NATS server. opts holds any credentials other than a user and password in the URL.
func ConnectProducer(url string, opts bus.Options) (*Producer, error) {
	conn, err := bus.ConnectLimited(url, opts)
	if err != nil {
		return nil, err
	}
	return &Producer{conn: conn}, nil
}

// As is Client.As, on the same connection.
func (p *Producer) As(submitter string) *Producer { return &Producer{p.conn, submitter} }

// Submit returns once a case is safe in the queue of submissions. Submitting it again changes nothing.
// A malformed case is ErrRejected here. What only the store can tell, such as a conflict, comes as a rejected event.
func (p *Producer) Submit(ctx context.Context, submitted ledger.Case) error {
	if i := slices.IndexFunc(submitted.Evidence, ledger.Evidence.IsFile); i >= 0 {
		return rejection{ledger.FileError{Exhibit: submitted.Evidence[i].ID, File: submitted.Evidence[i].File, Err: errProducerFile}}
	}
	data, err := exactjson.Marshal(submitted)
	if err == nil {
		err = cmp.Or(submitted.Validate(), CheckSubmitter(p.submitter))
	}
	if err == nil {
		// The intake reads it so, and has a limit on the whole text.
		_, err = ledger.ParseCase(data)
	}
	if err != nil {
		return rejection{err}
	}
	_, err = persist(ctx, func() (struct{}, error) { return struct{}{}, p.conn.Submit(ctx, data, p.submitter) })
	if errors.Is(err, bus.ErrTooLarge) {
		return rejection{err}
	}
	return err
}

// Close ends the connection.
func (p *Producer) Close() { p.conn.Close() }

// Subscriber only follows events, and needs only the rights to one consumer that has been made for it.
type Subscriber struct{ conn *bus.Limited }

// ConnectSubscriber connects to a NATS server. opts holds any credentials other than a user and password in the URL.
func ConnectSubscriber(url string, opts bus.Options) (*Subscriber, error) {
	conn, err := bus.ConnectLimited(url, opts)
	if err != nil {
		return nil, err
	}
	return &Subscriber{conn}, nil
}

// Subscribe is Client.Subscribe for the consumer that sub.Durable names. It exists already, so sub.From has no effect.
func (s *Subscriber) Subscribe(ctx context.Context, sub Subscription, handle func(Event) error) error {
	return s.conn.Subscribe(ctx, sub, handle)
}

// Close ends the connection.
func (s *Subscriber) Close() { s.conn.Close() }
