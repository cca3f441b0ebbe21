package bus

import (
	"context"
	"errors"
)

func sessionMeter(session string) string { return "session\x00" + session }

// EndSession notes for every process that a console's session was signed out of. Only its hash is kept, for longer than a session lasts.
func (b *Bus) EndSession(ctx context.Context, session string) error {
	return b.UpdateMeter(ctx, sessionMeter(session), func([]byte) ([]byte, error) { return []byte("{}"), nil })
}

// SessionEnded reports whether EndSession was called for a session.
func (b *Bus) SessionEnded(ctx context.Context, session string) (bool, error) {
	_, _, err := b.readFromLeader(undated{ctx}, metersBucket, meterKey(sessionMeter(session)))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
