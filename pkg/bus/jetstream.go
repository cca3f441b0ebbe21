package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// objectPatience bounds an object's transfer, which is many exchanges.
const objectPatience = 3 * requestTimeout

// natsBroker is the Broker of a real store.
type natsBroker struct{ *Bus }

// Append never sets Nats-Msg-Id: a duplicate's acknowledgement would hide a failed comparison.
func (b natsBroker) Append(ctx context.Context, _ string, msg *Message, filter string, after uint64) (uint64, error) {
	var expect []jetstream.PublishOpt
	if filter != "" {
		expect = append(expect, jetstream.WithExpectLastSequenceForSubject(after, filter))
	}
	ack, err := b.js.PublishMsg(undated{ctx}, &nats.Msg{Subject: msg.Subject, Header: msg.Header, Data: msg.Data}, expect...)
	if err == nil {
		return ack.Sequence, nil
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		moved := Moved{Last: unknownSeq}
		_, _ = fmt.Sscanf(refusal.Description, "wrong last sequence: %d", &moved.Last) // Else the head is read.
		return 0, moved
	}
	if ctx.Err() == nil && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrNoStreamResponse)) {
		b.recovery.noteTrouble()
	}
	return 0, classify(err)
}

func (b natsBroker) Last(ctx context.Context, stream, filter string) (*Message, error) {
	return b.get(ctx, stream, map[string]any{"last_by_subj": filter})
}

func (b natsBroker) Next(ctx context.Context, stream, filter string, from uint64) (*Message, error) {
	return b.get(ctx, stream, map[string]any{"next_by_subj": filter, "seq": from})
}

// get asks the stream's leader, where the client library would ask any replica of a bucket.
func (b natsBroker) get(ctx context.Context, stream string, query map[string]any) (*Message, error) {
	var response struct {
		Message struct {
			Subject    string
			Seq        uint64
			Hdrs, Data []byte
			Time       time.Time
		}
	}
	request, _ := json.Marshal(query) // Text and a number.
	err := b.callLeader(ctx, "STREAM.MSG.GET."+stream, request, &response)
	if err != nil {
		return nil, classify(err)
	}
	found := response.Message
	msg := &Message{Subject: found.Subject, Sequence: found.Seq, Data: found.Data, Time: found.Time}
	if len(found.Hdrs) > 0 {
		msg.Header, err = nats.DecodeHeadersMsg(found.Hdrs)
	}
	return msg, err
}

// callLeader makes a request that can be repeated. It does so at each election, and does not wait out one that found no leader.
func (b natsBroker) callLeader(ctx context.Context, api string, request []byte, response any) error {
	for deadline := time.Now().Add(requestTimeout); ; {
		term, release := b.recovery.elected.until(ctx)
		err := b.call(term, time.Until(deadline), jetstream.DefaultAPIPrefix+api, request, response)
		if release(); !errors.Is(err, context.Canceled) || ctx.Err() != nil {
			return err
		}
	}
}

func (b natsBroker) Count(ctx context.Context, stream, filter string) (map[string]int, error) {
	var info struct {
		State struct{ Subjects map[string]int }
	}
	err := b.callLeader(ctx, "STREAM.INFO."+stream, fmt.Appendf(nil, `{"subjects_filter":%q}`, filter), &info)
	return info.State.Subjects, err
}

// Remove overwrites a message by rewriting a block of up to 8 MB, and the server stores nothing else in that stream meanwhile.
func (b natsBroker) Remove(ctx context.Context, stream string, seq uint64, overwrite bool) error {
	err := b.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.MSG.DELETE."+stream, fmt.Appendf(nil, `{"seq":%d,"no_erase":%t}`, seq, !overwrite), nil)
	if err != nil {
		if _, lookup := b.get(ctx, stream, map[string]any{"seq": seq}); errors.Is(lookup, ErrNotFound) {
			return nil // Another process was quicker.
		}
	}
	return err
}

func (b natsBroker) Purge(ctx context.Context, stream, filter string, through uint64) error {
	return classify(b.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.PURGE."+stream, fmt.Appendf(nil, `{"filter":%q,"seq":%d}`, filter, through+1), nil))
}

func (b natsBroker) PutObject(ctx context.Context, bucket, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, objectPatience)
	defer cancel()
	objects, err := b.js.ObjectStore(ctx, bucket)
	if err != nil {
		return err
	}
	if _, err = objects.GetInfo(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) {
		_, err = objects.PutBytes(ctx, name, data)
	}
	return classify(err)
}

func (b natsBroker) Object(ctx context.Context, bucket, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, objectPatience)
	defer cancel()
	objects, err := b.js.ObjectStore(ctx, bucket)
	if err != nil {
		return nil, err
	}
	data, err := objects.GetBytes(ctx, name)
	return data, classify(err)
}

// SetIntake sets the submit stream's subject. A lower limit would not do to turn producers away: it drops messages.
func (b natsBroker) SetIntake(ctx context.Context, open bool) error {
	subject := shutSubject
	if open {
		subject = submitSubject
	}
	info, err := b.streamInfo(ctx, submitStream)
	if err != nil || slices.Contains(info.Config.Subjects, subject) {
		return err
	}
	info.Config.Subjects = []string{subject}
	_, err = b.js.UpdateStream(ctx, info.Config)
	return err
}

func (b natsBroker) Signal(subject string) { _ = b.conn.Publish(subject, nil) }

func (b natsBroker) Listen(subject string, heard func()) (stop func(), err error) {
	sub, err := b.conn.Subscribe(subject, func(*nats.Msg) { heard() })
	return func() { _ = sub.Unsubscribe() }, err
}

// delivered returns a consumer's message, and how many times it has been delivered.
func delivered(msg jetstream.Msg) (*Message, int, error) {
	meta, err := msg.Metadata()
	if err != nil {
		return nil, 0, err
	}
	return &Message{Subject: msg.Subject(), Sequence: meta.Sequence.Stream, Header: msg.Headers(), Data: msg.Data(), Time: meta.Timestamp},
		int(meta.NumDelivered), nil //nolint:gosec // a count of deliveries
}
