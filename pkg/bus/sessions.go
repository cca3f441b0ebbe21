package bus

import (
	"context"
	"errors"
)

// sessionMeter has the store's id in it, so that a restored backup brings back no session that has ended since.
func (b *Bus) sessionMeter(id string) string { return "session\x00" + b.StoreID() + "\x00" + id }

// PutSession stores the record of a sign-in to the console, for every process. Only the hash of its id is kept.
func (b *Bus) PutSession(ctx context.Context, id string, record []byte) error {
	return b.UpdateMeter(ctx, b.sessionMeter(id), func([]byte) ([]byte, error) { return record, nil })
}

// Session returns a session's record, which is empty if it has none.
func (b *Bus) Session(ctx context.Context, id string) ([]byte, error) {
	record, _, err := b.readFromLeader(undated{ctx}, metersBucket, meterKey(b.sessionMeter(id)))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return record, err
}
