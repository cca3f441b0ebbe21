package bus

import "context"

// EventBytes is the size of the event stream.
func (b *Bus) EventBytes(ctx context.Context) (uint64, error) {
	info, err := b.streamInfo(undated{ctx}, eventsStream)
	if err != nil {
		return 0, err
	}
	return info.State.Bytes, nil
}

// LastEvent returns the sequence of the newest event, or 0 when there has been none.
func (b *Bus) LastEvent(ctx context.Context) (uint64, error) {
	info, err := b.streamInfo(undated{ctx}, eventsStream)
	if err != nil {
		return 0, err
	}
	return info.State.LastSeq, nil
}
