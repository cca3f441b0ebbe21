package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// ErrLimited means that the NATS user may not open the store. It may still be able to submit, or to subscribe.
var ErrLimited = errors.New("this NATS user may not open the store: it can do no more than `gavel submit` or `gavel watch --durable NAME` " +
	"(in Go, client.ConnectProducer or client.ConnectSubscriber)")

const (
	// storeProbe is the first thing that opening a store asks for.
	storeProbe = "$JS.API.STREAM.INFO." + stateStream
	// subscriberDomain is the JetStream domain under which a subscriber's account imports its consumer.
	subscriberDomain = "gavel"
)

// forbids reports whether an error is the server's refusal of a subject. Only its text says which.
func forbids(err error, subject string) bool {
	return errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), strconv.Quote(subject))
}

// forbidden tries a request that changes nothing. A refusal comes before the answer to a flush, where the request itself would only time out.
func forbidden(conn *nats.Conn, subject string) bool {
	return conn.PublishRequest(subject, conn.NewInbox(), nil) == nil && conn.FlushTimeout(requestTimeout) == nil && forbids(conn.LastError(), subject)
}

// Limited is a connection that opens no store, so that its user needs only the rights for what it does.
type Limited struct{ conn *nats.Conn }

// ConnectLimited connects to a NATS server, and asks nothing of it yet.
func ConnectLimited(servers string, opts Options) (*Limited, error) {
	conn, err := Dial(servers, opts)
	if err != nil {
		return nil, err
	}
	return &Limited{conn}, nil
}

// Close ends the connection, after sending the acknowledgements that are still buffered.
func (l *Limited) Close() { hangUp(l.conn) }

// Submit returns once the intake's stream has stored a submission. by may be empty.
func (l *Limited) Submit(ctx context.Context, data []byte, by string) error {
	msg := nats.NewMsg(submitSubject)
	if msg.Data = data; by != "" {
		msg.Header.Set(submitterHeader, by)
	}
	js, err := jetstream.New(l.conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err == nil {
		_, err = js.PublishMsg(undated{ctx}, msg)
	}
	switch {
	case err != nil && forbids(l.conn.LastError(), submitSubject):
		return mismatch{errors.New("this NATS user may not publish to " + submitSubject)}
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return errors.New("nothing takes submissions: the store is full, or `gavel serve` has not made it yet")
	}
	return classify(err)
}

// Subscribe is Bus.Subscribe through a consumer that someone else has made, and that sub.Durable names.
// Its own start and filter stand. Events that sub does not want are passed over.
func (l *Limited) Subscribe(ctx context.Context, sub Subscription, handle func(Event) error) error {
	ctx = undated{ctx}
	if _, err := sub.filters(); err != nil {
		return err
	}
	if sub.Durable == "" || strings.ContainsAny(sub.Durable, " \t\r\n.*>") {
		return errors.New("this NATS user cannot make a consumer: name the one that it has, as in --durable subscriber")
	}
	if forbidden(l.conn, "$JS."+subscriberDomain+".API.CONSUMER.INFO."+eventsStream+"."+sub.Durable) {
		return fmt.Errorf("this NATS user may not read the consumer %q", sub.Durable)
	}
	js, err := jetstream.NewWithDomain(l.conn, subscriberDomain, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return err
	}
	var consumer jetstream.Consumer
	if err := persevere(ctx, func() (err error) {
		if consumer, err = js.Consumer(ctx, eventsStream, sub.Durable); errors.Is(err, jetstream.ErrConsumerNotFound) {
			return mismatch{fmt.Errorf("there is no consumer %q: make it once as a user who may, with `gavel watch --durable %[1]s`", sub.Durable)}
		}
		return err
	}); err != nil {
		return err
	}
	return followDurable(ctx, consumer, func(event Event) error {
		// A consumer without a filter also gets the markers of erased events, which have no body.
		if len(event.Body) == 0 || !sub.wants(event.Type, event.Playbook) {
			return nil
		}
		return handle(event)
	})
}

func (s Subscription) wants(event ledger.EventType, playbook string) bool {
	return (len(s.Types) == 0 || slices.Contains(s.Types, event)) && (s.Playbook == "" || s.Playbook == playbook)
}
