package bus

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gavel/gavel/pkg/ledger"
)

// unknownSeq is a sequence that no message has.
const unknownSeq = math.MaxInt64

// Entry is a record where it stands in the log.
type Entry struct {
	ledger.Record
	Key string
	// Seq is what a writer must name to append after this entry. It is 0 for a record inside an archive.
	Seq uint64
	// Data is the stored bytes, of which Record.Hash is the hash.
	Data []byte
	// archive is the whole case, when the entry is the last record of an archived one.
	archive []Entry
}

// Archived reports whether the entry was read from the archive.
func (e Entry) Archived() bool { return e.archive != nil }

func (b *Bus) decode(ctx context.Context, msg *Message) (Entry, error) {
	at, err := parseAddress(msg.Subject)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Key: at.key, Seq: msg.Sequence, Data: msg.Data}
	if at.next == nextArchived {
		entry, err = unpack(at.key, msg.Sequence, msg.Data)
	} else {
		if isSealed(msg.Data) {
			if entry.Data, err = b.unseal(ctx, at.key, msg.Data); err != nil {
				return Entry{}, err
			}
		}
		entry.Record, err = ledger.DecodeOwnRecord(entry.Data)
	}
	switch {
	case err != nil:
		return Entry{}, mismatch{err}
	case entry.Ledger.Status == ledger.Erased:
		b.openings.Remove(at.key)
	case entry.N == 0 && !entry.Archived():
		b.remember(at.key, msg.Header, msg.Data)
	}
	return entry, nil
}

// Append stores a record if the case's head is still at sequence after. That one
// write both stores a step and queues the next.
//
// After any error but ErrTooLarge and ErrFull the write may still have happened: read the head.
func (b *Bus) Append(ctx context.Context, key string, after uint64, record ledger.Record) (Entry, error) {
	entry := Entry{Key: key}
	err := b.withFiles(ctx, key, record, func(record ledger.Record) (err error) {
		if entry.Data, err = record.Encode(); err == nil {
			entry.Record, entry.Hash = record, ledger.Hash(entry.Data)
			entry.Seq, err = b.appendRecord(ctx, key, after, record, entry.Data)
		}
		return err
	})
	return entry, err
}

func (b *Bus) appendRecord(ctx context.Context, key string, after uint64, record ledger.Record, data []byte) (uint64, error) {
	if priority := record.Ledger.Urgency(); priority != ledger.Ordinary {
		if err := b.broker.OpenPriority(ctx, priority); err != nil {
			return 0, err
		}
	}
	msg, err := b.seal(ctx, key, record, data)
	if err != nil {
		return 0, err
	}
	return b.appendRaw(ctx, key, after, msg)
}

func (b *Bus) appendRaw(ctx context.Context, key string, after uint64, msg *Message) (uint64, error) {
	leave, err := b.lanes.enter(ctx, b.streamOf(key), laneWidth)
	if err != nil {
		return 0, err
	}
	defer leave()
	return b.broker.Append(ctx, b.logOf(key), msg, caseFilter(key), after)
}

// Head returns a case's last record. Just after a change of leader it can be
// older than a message that has been delivered.
func (b *Bus) Head(ctx context.Context, key string) (Entry, error) {
	head, err := b.last(ctx, key, caseFilter(key))
	if errors.Is(err, errUnsealable) {
		// The case was erased between the two reads, so its head is now a tombstone.
		return b.last(ctx, key, caseFilter(key))
	}
	return head, err
}

func (b *Bus) last(ctx context.Context, key, filter string) (Entry, error) {
	msg, err := b.lastRaw(ctx, key, filter)
	if err != nil {
		return Entry{}, err
	}
	return b.decode(ctx, msg)
}

func (b *Bus) lastRaw(ctx context.Context, key, filter string) (*Message, error) {
	leave, err := b.lanes.enter(ctx, b.streamOf(key), laneWidth)
	if err != nil {
		return nil, err
	}
	defer leave()
	return b.broker.Last(ctx, b.logOf(key), filter)
}

// Refresh returns the case's head, without reading it if known is still that. It returns none that is older than known.
func (b *Bus) Refresh(ctx context.Context, known Entry) (Entry, error) {
	if known.Seq > 0 {
		if seq, ok := b.probe(ctx, known.Key); ok && seq == known.Seq {
			return known, nil
		}
	}
	head, err := b.Head(ctx, known.Key)
	if err == nil && head.Seq < known.Seq {
		return Entry{}, ErrBehind
	}
	return head, err
}

// probe learns the head's sequence from the refusal of a write that cannot succeed.
// That costs the server much less than a read.
func (b *Bus) probe(ctx context.Context, key string) (uint64, bool) {
	_, err := b.appendRaw(ctx, key, unknownSeq, &Message{Subject: casePrefix(key) + "probe"})
	moved, ok := errors.AsType[Moved](err)
	return moved.Last, ok && moved.Last != unknownSeq
}

// Record returns one record of a case, from the log or the archive.
func (b *Bus) Record(ctx context.Context, key string, n int) (Entry, error) {
	entry, err := b.last(ctx, key, recordFilter(key, n))
	if errors.Is(err, ErrNotFound) {
		entry, err = b.Head(ctx, key)
	}
	switch {
	case err != nil:
		return Entry{}, err
	case 0 <= n && n < len(entry.archive):
		return entry.archive[n], nil
	case entry.N != n:
		return Entry{}, ErrNotFound
	}
	return entry, nil
}

// Body returns the case as it stood at an entry.
func (b *Bus) Body(ctx context.Context, entry Entry) (ledger.Case, error) {
	body, err := b.storedBody(ctx, entry)
	if err != nil {
		return body, err
	}
	return b.withTexts(ctx, body)
}

// storedBody is Body without the long texts of files.
func (b *Bus) storedBody(ctx context.Context, entry Entry) (ledger.Case, error) {
	var err error
	switch {
	case entry.Ledger.Status == ledger.Erased:
		return ledger.Case{}, ErrNotFound
	case entry.Archived():
		entry = entry.archive[entry.Ledger.Body]
	case entry.Case == nil:
		if kept, _ := b.openings.Get(entry.Key); entry.Ledger.Body == 0 && kept.data != nil {
			entry.Record, err = ledger.DecodeOwnRecord(kept.data)
		} else {
			entry, err = b.Record(ctx, entry.Key, entry.Ledger.Body)
		}
	}
	if err != nil {
		return ledger.Case{}, err
	}
	if entry.Case == nil {
		return ledger.Case{}, fmt.Errorf("record %d of case %s should hold the case and does not", entry.N, entry.Key)
	}
	return *entry.Case, nil
}

// History returns a case's records up to head, in order. That of an erased case is its tombstone.
func (b *Bus) History(ctx context.Context, head Entry) ([]Entry, error) {
	history, err := b.storedHistory(ctx, head)
	if err != nil {
		return nil, err
	}
	return b.historyWithTexts(ctx, history)
}

func (b *Bus) storedHistory(ctx context.Context, head Entry) ([]Entry, error) {
	if head.Archived() {
		return head.archive, nil
	}
	if head.Ledger.Status == ledger.Erased {
		return []Entry{head}, nil
	}
	history := make([]Entry, head.N+1)
	history[head.N] = head
	for n := range head.N {
		var err error
		if history[n], err = b.Record(ctx, head.Key, n); err != nil {
			return nil, fmt.Errorf("record %d: %w", n, err)
		}
	}
	return history, nil
}
