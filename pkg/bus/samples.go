package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// Samples wait for auditors as keys of the state bucket, in order of arrival. The keys only say where to look,
// and their logs what is so. A backup needs none of them, since the outbox queues each open sample again.
const samplePrefix = "sample."

// WaitingSample is a place in that queue.
type WaitingSample struct {
	ledger.Ref
	Team string `json:"team,omitempty"`
}

func sampleKey(ref ledger.Ref) string { return samplePrefix + ref.Playbook + "." + ref.Key() }

// QueueSample puts a sample at the end of the queue, unless it has a place.
func (b *Bus) QueueSample(ctx context.Context, first ledger.Record) error {
	data, _ := json.Marshal(WaitingSample{first.Ref, first.Ledger.Team}) // Only text.
	subject := keySubject(stateBucket, sampleKey(first.Ref))
	return b.publishOnce(ctx, stateStream, &Message{Subject: subject, Data: data}, subject, 0)
}

// EachSample visits a playbook's queue, or that of all, from the oldest. It stops once visit returns true or an error.
func (b *Bus) EachSample(ctx context.Context, playbook string, visit func(WaitingSample) (done bool, err error)) error {
	switch {
	case playbook == "":
		playbook = "*"
	case !words.IsSubjectToken(playbook):
		return nil
	}
	errDone := errors.New("done")
	err := b.each(ctx, stateStream, keySubject(stateBucket, samplePrefix+playbook+".*"), func(msg *Message) error {
		var waiting WaitingSample
		if err := json.Unmarshal(msg.Data, &waiting); err != nil {
			return mismatch{fmt.Errorf("the queue of samples is unreadable: %w", err)}
		}
		if done, err := visit(waiting); !done || err != nil {
			return err
		}
		return errDone
	})
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

// DropSample takes a sample out of the queue. It purges, since a deletion would leave a marker to step over.
func (b *Bus) DropSample(ctx context.Context, ref ledger.Ref) error {
	request := fmt.Appendf(nil, `{"filter":%q}`, keySubject(stateBucket, sampleKey(ref)))
	return classify(b.call(undated{ctx}, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.PURGE."+stateStream, request, nil))
}
