package bus

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// bytesToFinish is set aside for the later records and events of each unfinished case.
	bytesToFinish = 64 << 10
	// ampleRoom is more than other processes can fill within staleness.
	ampleRoom = 8 << 30
)

// room is the space left for new cases, measured at most once a second.
type room struct {
	refresher

	mu sync.Mutex
	// limit is the space that was free, and reserved what this process has set aside since.
	reserved, limit int64
}

// staleness is how long the last reading can be trusted while another is under way.
func (r *room) staleness() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.limit-r.reserved < ampleRoom {
		return 0
	}
	return staleness
}

// Open stores record 0 of a new case. It returns ErrFull when the case could
// leave the accepted ones without the space to finish. With ErrUnchecked the record is stored.
func (b *Bus) Open(ctx context.Context, key string, record ledger.Record) error {
	// This only spares a stray: the check that counts comes after the write.
	if _, err := b.archivedCase(ctx, key); err == nil {
		return ErrConflict
	}
	return b.withFiles(ctx, key, record, func(record ledger.Record) error {
		data, err := record.Encode()
		if err != nil {
			return err
		}
		if err := b.reserve(ctx, len(data)); err != nil {
			return err
		}
		_, err = b.appendRecord(ctx, key, 0, record, data)
		return err
	})
}

func (b *Bus) reserve(ctx context.Context, size int) error {
	if err := b.room.ensure(time.Second, b.room.staleness(), func() error { return b.measureRoom(ctx) }); err != nil {
		return err
	}
	b.room.mu.Lock()
	defer b.room.mu.Unlock()
	need := int64(size) + bytesToFinish
	if b.room.limit-b.room.reserved < need {
		return fmt.Errorf("%w: what is left is kept for the cases already accepted; free disk space or raise the storage limit", ErrFull)
	}
	b.room.reserved += need
	return nil
}

// measureRoom leaves what is set aside meanwhile counted, since the store may not have seen those cases.
func (b *Bus) measureRoom(ctx context.Context) error {
	b.room.mu.Lock()
	before := b.room.reserved
	b.room.mu.Unlock()
	free, err := b.FreeBytes(ctx)
	if err == nil {
		b.room.mu.Lock()
		defer b.room.mu.Unlock()
		b.room.reserved, b.room.limit = b.room.reserved-before, free
	}
	return err
}

// FreeBytes is the space under the account's and the log streams' limits, less
// what unfinished cases will need. It is math.MaxInt64 where there is no limit.
func (b *Bus) FreeBytes(ctx context.Context) (int64, error) { return b.broker.FreeBytes(ctx) }

func (b natsBroker) FreeBytes(ctx context.Context) (int64, error) {
	ctx = undated{ctx}
	account, err := b.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	free := int64(math.MaxInt64)
	for _, name := range b.logStreams() {
		info, err := b.streamInfo(ctx, name)
		if err != nil {
			return 0, err
		}
		if limit := info.Config.MaxBytes; limit > 0 {
			free = min(free, (limit-int64(info.State.Bytes))*int64(len(b.logs))) //nolint:gosec // a size on disk
		}
		if limit := account.Limits.MaxStore; limit > 0 {
			free = min(free, (limit-int64(account.Store))/int64(max(1, info.Config.Replicas))) //nolint:gosec // a size on disk
		}
	}
	if free == math.MaxInt64 {
		return free, nil
	}
	for _, role := range ledger.Roles() {
		if err := b.eachConsumer(ctx, roleQueue(role), func(_ string, _ Queue, info *jetstream.ConsumerInfo) error {
			free -= (int64(info.NumPending) + int64(info.NumAckPending)) * bytesToFinish //nolint:gosec // a count of messages
			return nil
		}); err != nil {
			return 0, err
		}
	}
	lines, err := b.Lines(ctx)
	for _, line := range lines {
		free -= int64(line.Tasks) * bytesToFinish
	}
	return free, err
}
