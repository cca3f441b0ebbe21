package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// UpdateMeter changes a counter that all processes share. change gets nil for
// a new counter, and runs again if another process wrote in between.
func (b *Bus) UpdateMeter(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	key := ledger.Hash([]byte(name))[:32]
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
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := fmt.Appendf(nil, `{"last_by_subj":"$KV.%s.%s"}`, bucket, key)
	reply, err := b.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET.KV_"+bucket, request)
	if err != nil {
		return nil, 0, err
	}
	var response struct {
		Error   *jetstream.APIError
		Message struct {
			Seq  uint64
			Data []byte
		}
	}
	switch err := json.Unmarshal(reply.Data, &response); {
	case err != nil:
		return nil, 0, err
	case response.Error == nil:
		return response.Message.Data, response.Message.Seq, nil
	case response.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound:
		return nil, 0, ErrNotFound
	default:
		return nil, 0, response.Error
	}
}
