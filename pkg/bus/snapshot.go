package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// chunkBytes fits under any usual max_payload.
	chunkBytes = 128 << 10
	// chunkPatience covers a server that syncs each message of a chunk.
	chunkPatience = 2 * time.Minute
)

// snapshot describes a stream as its snapshot began. The client library has no call for either direction.
type snapshot struct {
	Config jetstream.StreamConfig `json:"config"`
	State  jetstream.StreamState  `json:"state"`
}

// call makes a request of JetStream's API. An empty reply is a success.
func (b *Bus) call(ctx context.Context, patience time.Duration, subject string, request []byte, response any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := b.conn.RequestWithContext(ctx, subject, request)
	if err != nil || len(reply.Data) == 0 {
		return err
	}
	var outcome struct{ Error *jetstream.APIError }
	// A reply may hold a whole record, and is not parsed twice for nothing.
	if response == nil || bytes.Contains(reply.Data, []byte(`"error"`)) {
		err = json.Unmarshal(reply.Data, &outcome)
	}
	switch {
	case err != nil:
		return err
	case outcome.Error != nil:
		return outcome.Error
	case response == nil:
		return nil
	}
	return json.Unmarshal(reply.Data, response)
}

// saveStream writes the messages that a stream held at the start, less those
// that were removed before the server came to them.
func (b *Bus) saveStream(ctx context.Context, tape *tapeWriter, name string, withConsumers bool) (saved snapshot, err error) {
	chunks, err := b.conn.SubscribeSync(b.conn.NewInbox())
	if err != nil {
		return saved, err
	}
	defer func() { _ = chunks.Unsubscribe() }() // It fails only once the connection is closed.
	reconnects := b.conn.Stats().Reconnects
	request := fmt.Appendf(nil, `{"deliver_subject":%q,"no_consumers":%t,"chunk_size":%d}`, chunks.Subject, !withConsumers, chunkBytes)
	if err := b.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.SNAPSHOT."+name, request, &saved); err != nil {
		return saved, err
	}
	if err := tape.writeJSON(name+".json", saved); err != nil {
		return saved, err
	}
	for {
		wait, cancel := context.WithTimeout(ctx, setUpPatience)
		chunk, err := chunks.NextMsgWithContext(wait)
		cancel()
		switch {
		case err != nil:
			return saved, err
		case b.conn.Stats().Reconnects != reconnects:
			return saved, errors.New("the connection was interrupted")
		case len(chunk.Data) > 0:
		case chunk.Header.Get("Status") == "" || chunk.Header.Get("Status") == "204":
			return saved, nil
		default:
			return saved, fmt.Errorf("the server gave up: %s", chunk.Header.Get("Description"))
		}
		if err := tape.write(name+".snapshot", chunk.Data); err != nil {
			return saved, err
		}
		if chunk.Reply != "" {
			if err := chunk.Respond(nil); err != nil {
				return saved, err
			}
		}
	}
}

// loadStream makes a stream from its snapshot, with the settings that adjust leaves.
func (b *Bus) loadStream(ctx context.Context, tape *tapeReader, name string, adjust func(*jetstream.StreamConfig)) (saved snapshot, err error) {
	if err := tape.takeJSON(name+".json", &saved); err != nil {
		return saved, err
	}
	// Both describe the servers that the backup came from.
	saved.Config.Placement, saved.Config.Metadata = nil, nil
	adjust(&saved.Config)
	request, err := json.Marshal(saved)
	if err != nil {
		return saved, err
	}
	var inlet struct {
		Subject string `json:"deliver_subject"`
	}
	if err := b.call(ctx, setUpPatience, jetstream.DefaultAPIPrefix+"STREAM.RESTORE."+name, request, &inlet); err != nil {
		return saved, classify(err)
	}
	err = tape.each(name+".snapshot", func(chunk []byte) error { return b.feed(ctx, inlet.Subject, chunk) })
	if err != nil {
		// Ending the transfer makes the server let go of the stream, so that it can be removed.
		_ = b.call(context.WithoutCancel(ctx), requestTimeout, inlet.Subject, nil, nil)
		return saved, classify(err)
	}
	return saved, classify(b.feed(ctx, inlet.Subject, nil))
}

// feed sends a chunk to a restore's inlet. In a cluster, the inlet's name can arrive before the route
// to it does. Only a chunk that reached nobody is sent again, since a repeat would spoil the stream.
func (b *Bus) feed(ctx context.Context, inlet string, chunk []byte) error {
	for deadline := time.Now().Add(requestTimeout); ; {
		err := b.call(ctx, chunkPatience, inlet, chunk, nil)
		if !errors.Is(err, nats.ErrNoResponders) || time.Now().After(deadline) || Sleep(ctx, retryPause) != nil {
			return err
		}
	}
}
