package bus

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/ledger"
)

func meterKey(name string) string { return ledger.Hash([]byte(name))[:32] }

// Meter reads a counter, which is nil if it is new.
func (b *Bus) Meter(ctx context.Context, name string) ([]byte, error) {
	value, _, err := b.readFromLeader(ctx, metersBucket, meterKey(name))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return value, err
}

// UpdateMeter changes a counter that all processes share. change gets nil for
// a new counter, and runs again if another process wrote in between.
func (b *Bus) UpdateMeter(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	ctx = undated{ctx}
	key := meterKey(name)
	// Queueing here leaves only other processes to collide with.
	leave, err := b.meterTurns.enter(ctx, partitionOf(key), 1)
	if err != nil {
		return err
	}
	defer leave()
	for {
		old, revision, err := b.readFromLeader(ctx, metersBucket, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		value, err := change(old)
		if err != nil {
			return err
		}
		if err = b.updateKey(ctx, metersBucket, key, value, revision); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}
