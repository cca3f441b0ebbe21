package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
)

// A process with no database of its own, such as a Go client, asks one that serves. So NATS stays all that it needs.
const (
	archiveSubject = "gavel.archive.1"
	sizeHeader     = "Gavel-Size"
	// answerers bounds the requests that one process works on at once.
	answerers = 16
)

// archiveRequest has one field set.
type archiveRequest struct {
	PutCases  []ArchivedCase  `json:",omitempty"`
	Case      string          `json:",omitempty"`
	Cases     *uint64         `json:",omitempty"`
	PutEvents []ArchivedEvent `json:",omitempty"`
	Events    *EventQuery     `json:",omitempty"`
}

type archiveAnswer struct {
	Cases  []ArchivedCase  `json:",omitempty"`
	Events []ArchivedEvent `json:",omitempty"`
	Ends   Ends
	Error  string `json:",omitempty"`
}

// ShareArchive answers for the archive until stop is called, if this process has its database.
func (b *Bus) ShareArchive() (stop func()) {
	if b.shelf.own == nil || b.conn == nil {
		return func() {}
	}
	ctx := context.Background() // The database bounds each request.
	var turns turnstiles
	// Either call fails only once the connection is closed.
	sub, _ := b.conn.QueueSubscribe(archiveSubject, "archive", func(msg *nats.Msg) {
		leave, _ := turns.enter(ctx, 0, answerers)
		go func() {
			defer leave()
			answer, err := b.answer(ctx, msg.Data)
			if err != nil && !errors.Is(err, ErrNotFound) {
				answer = archiveAnswer{Error: err.Error()}
			}
			data, _ := json.Marshal(answer) // Text, numbers and bytes.
			for part := range slices.Chunk(data, chunkBytes) {
				// If one is lost the answer never reaches its size, and is asked for again.
				_ = msg.RespondMsg(&nats.Msg{Header: nats.Header{sizeHeader: {strconv.Itoa(len(data))}}, Data: part})
			}
		}()
	})
	return func() { _ = sub.Drain() }
}

func (b *Bus) answer(ctx context.Context, data []byte) (archiveAnswer, error) {
	var request archiveRequest
	if err := json.Unmarshal(data, &request); err != nil {
		return archiveAnswer{}, err
	}
	return ask(ctx, b, func(archive Archive) (answer archiveAnswer, err error) {
		switch {
		case request.PutCases != nil:
			err = archive.PutCases(ctx, request.PutCases)
		case request.Case != "":
			var row ArchivedCase
			if row, err = archive.Case(ctx, request.Case); err == nil {
				answer.Cases = []ArchivedCase{row}
			}
		case request.Cases != nil:
			answer.Cases, err = archive.Cases(ctx, *request.Cases)
		case request.PutEvents != nil:
			err = archive.PutEvents(ctx, request.PutEvents)
		case request.Events != nil:
			answer.Events, err = archive.Events(ctx, *request.Events)
		default:
			answer.Ends, err = archive.Ends(ctx)
		}
		return answer, err
	})
}

type remoteArchive struct{ conn *nats.Conn }

func (r remoteArchive) request(ctx context.Context, request archiveRequest) (answer archiveAnswer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	parts, err := r.conn.SubscribeSync(r.conn.NewInbox())
	if err != nil {
		return answer, err
	}
	defer func() { _ = parts.Unsubscribe() }() // It fails only once the connection is closed.
	data, _ := json.Marshal(request)           // Text, numbers and bytes.
	if err := r.conn.PublishRequest(archiveSubject, parts.Subject, data); err != nil {
		return answer, err
	}
	var whole []byte
	for size := 1; len(whole) < size; {
		part, err := parts.NextMsgWithContext(ctx)
		if err == nil && whole == nil {
			size, err = strconv.Atoi(part.Header.Get(sizeHeader))
		}
		if err != nil {
			return answer, err
		}
		whole = append(whole, part.Data...)
	}
	if err := json.Unmarshal(whole, &answer); err != nil || answer.Error == "" {
		return answer, err
	}
	return answer, errors.New(answer.Error)
}

func (r remoteArchive) PutCases(ctx context.Context, cases []ArchivedCase) error {
	_, err := r.request(ctx, archiveRequest{PutCases: cases})
	return err
}

func (r remoteArchive) Case(ctx context.Context, key string) (ArchivedCase, error) {
	answer, err := r.request(ctx, archiveRequest{Case: key})
	if len(answer.Cases) == 0 {
		return ArchivedCase{}, cmp.Or(err, ErrNotFound)
	}
	return answer.Cases[0], err
}

func (r remoteArchive) Cases(ctx context.Context, after uint64) ([]ArchivedCase, error) {
	answer, err := r.request(ctx, archiveRequest{Cases: &after})
	return answer.Cases, err
}

func (r remoteArchive) PutEvents(ctx context.Context, events []ArchivedEvent) error {
	_, err := r.request(ctx, archiveRequest{PutEvents: events})
	return err
}

func (r remoteArchive) Events(ctx context.Context, query EventQuery) ([]ArchivedEvent, error) {
	answer, err := r.request(ctx, archiveRequest{Events: &query})
	return answer.Events, err
}

func (r remoteArchive) Ends(ctx context.Context) (Ends, error) {
	answer, err := r.request(ctx, archiveRequest{})
	return answer.Ends, err
}
