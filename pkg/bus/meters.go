package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

func meterKey(name string) string { return ledger.Hash([]byte(name))[:32] }

// UpdateMeter changes a counter that all processes share. change gets nil for
// a new counter, and runs again if another process wrote in between.
func (b *Bus) UpdateMeter(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	ctx = undated{ctx}
	key := meterKey(name)
	// Queueing here leaves only other processes to collide with.
	turn := &b.meterTurns[partitionOf(key)]
	turn.Lock()
	defer turn.Unlock()
	for {
		old, revision, err := b.readFromLeader(ctx, metersBucket, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		value, err := change(old)
		if err != nil {
			return err
		}
		_, err = b.meters.Update(ctx, key, value, revision)
		if err = classify(err); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// readFromLeader reads a key past the client library, which would take a follower's word.
// A follower that is behind could make a playbook seem unknown, and its cases be rejected.
func (b *Bus) readFromLeader(ctx context.Context, bucket, key string) (value []byte, revision uint64, err error) {
	var response struct {
		Message struct {
			Seq  uint64
			Data []byte
		}
	}
	request := fmt.Appendf(nil, `{"last_by_subj":"$KV.%s.%s"}`, bucket, key)
	err = b.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET.KV_"+bucket, request, &response)
	return response.Message.Data, response.Message.Seq, classify(err)
}

// readKeys reads, from the leader, every key that matches filter and has not been deleted.
func (b *Bus) readKeys(ctx context.Context, bucket, filter string) (map[string][]byte, error) {
	ctx = undated{ctx}
	stream, err := b.js.Stream(ctx, "KV_"+bucket)
	if err != nil {
		return nil, err
	}
	prefix := "$KV." + bucket + "."
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+filter))
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for subject := range info.State.Subjects {
		key := strings.TrimPrefix(subject, prefix)
		value, _, err := b.readFromLeader(ctx, bucket, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if len(value) > 0 {
			values[key] = value
		}
	}
	return values, nil
}
