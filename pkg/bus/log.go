package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/retry"
)

// unknownSeq is a sequence that no message has.
const unknownSeq = math.MaxInt64

// Entry is a record where it stands in the log.
type Entry struct {
	ledger.Record
	Key string
	// Seq is what a writer must name to append after this entry. It is 0 for a record that was carried or is inside an archive, and shelvedSeq for a head from the database.
	Seq uint64
	// Data is the stored bytes, of which Record.Hash is the hash.
	Data []byte
	// archive is the whole case, when the entry is the last record of an archived one.
	archive []Entry
	// carried is the stored bytes of the records that came before it in its message.
	carried [][]byte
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
			if msg.Data[0] == sealCarrying {
				entry.Data, entry.carried = withCarried(entry.Data)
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
		b.remember(at.key, msg)
	}
	return entry, nil
}

// Append stores a record if the case's head is still at sequence after. That one
// write both stores a step and queues the next.
//
// After any error but ErrTooLarge and ErrFull the write may still have happened: read the head.
func (b *Bus) Append(ctx context.Context, key string, after uint64, record ledger.Record) (Entry, error) {
	return b.write(ctx, key, after, Write{Record: record})
}

func (b *Bus) write(ctx context.Context, key string, after uint64, w Write) (Entry, error) {
	entry := Entry{Key: key, carried: w.Carried}
	err := b.withFiles(ctx, key, w.Record, func(record ledger.Record) (err error) {
		if entry.Data, err = record.Encode(); err == nil {
			entry.Record, entry.Hash = record, ledger.Hash(entry.Data)
			entry.Seq, err = b.appendRecord(ctx, key, after, record, entry.Data, w.Carried...)
		}
		return err
	})
	return entry, err
}

func (b *Bus) appendRecord(ctx context.Context, key string, after uint64, record ledger.Record, data []byte, carried ...[]byte) (uint64, error) {
	lane, err := b.broker.OpenLane(ctx, record.Playbook, record.Ledger.Urgency())
	if err != nil {
		return 0, err
	}
	msg, err := b.seal(ctx, key, record, data, carried)
	if err != nil {
		return 0, err
	}
	if len(record.Queued()) > 0 {
		msg.Subject = inLane(msg.Subject, lane)
	}
	if after == shelvedSeq {
		if after = 0; record.Ledger.Status != ledger.Erased {
			return 0, mismatch{errors.New("only a tombstone can follow an archived case")}
		}
	}
	seq, err := b.appendRaw(ctx, key, after, msg)
	if err != nil || after != 0 {
		return seq, err
	}
	record.Hash = ledger.Hash(data)
	return seq, b.confirm(ctx, Entry{Record: record, Key: key, Seq: seq})
}

func (b *Bus) appendRaw(ctx context.Context, key string, after uint64, msg *Message) (uint64, error) {
	leave, err := b.lanes.enter(ctx, b.streamOf(key), laneWidth)
	if err != nil {
		return 0, err
	}
	defer leave()
	return b.broker.Append(ctx, b.logOf(key), msg, caseFilter(key), after)
}

// Head returns a case's last record, from the log or the database. Just after a
// change of leader it can be older than a message that has been delivered.
func (b *Bus) Head(ctx context.Context, key string) (Entry, error) {
	msg, err := b.lastRaw(ctx, key, caseFilter(key))
	if errors.Is(err, ErrNotFound) {
		return b.shelvedHead(ctx, key)
	}
	if err != nil {
		return Entry{}, err
	}
	head, err := b.decode(ctx, msg)
	if err == nil {
		return b.vet(ctx, head)
	}
	if !errors.Is(err, errUnsealable) {
		return Entry{}, err
	}
	// The case is leaving the log, or was erased between the two reads.
	if head, err = b.shelvedHead(ctx, key); err == nil {
		return head, b.vacate(ctx, key, msg.Sequence)
	}
	if !errors.Is(err, ErrNotFound) {
		return Entry{}, err
	}
	return b.last(ctx, key, caseFilter(key))
}

// RouteHead is Head for the log of a route's test, which is never archived, and so can be read while the database is down.
func (b *Bus) RouteHead(ctx context.Context, key string) (Entry, error) {
	return b.last(ctx, key, caseFilter(key))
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

// Refresh brings an entry up to the case's head, without reading that if it is still the same. It never goes back.
// It works in place, as an entry is large, and a goroutine keeps the stack that its copies took for all of a model call.
func (b *Bus) Refresh(ctx context.Context, known *Entry) error {
	seq := known.Seq
	if seq == shelvedSeq {
		seq = 0 // A tombstone in the log would be newer.
	}
	if seq > 0 {
		if last, err := retry.Value(ctx, inFlight, func() (uint64, error) { return b.probe(ctx, known.Key) }); err == nil && last == seq {
			return nil
		}
	}
	return b.readHeadFrom(ctx, seq, known)
}

func (b *Bus) readHeadFrom(ctx context.Context, seq uint64, into *Entry) error {
	head, err := b.Head(ctx, into.Key)
	switch {
	case err != nil:
		return err
	case head.Seq < seq:
		return ErrBehind
	}
	*into = head
	return nil
}

// inFlight waits while a cluster's leader is storing a write to the case. Followers can deliver that record
// well before a busy leader has it, and to read the head, or hand the task back, would make the leader busier.
var inFlight = retry.Policy{
	First: 20 * time.Millisecond, Longest: 250 * time.Millisecond, For: 2 * time.Second,
	Lasting: func(err error) bool { return !errors.Is(err, ErrConflict) },
}

// probe learns the head's sequence from the refusal of a write that cannot succeed.
// That costs the server much less than a read. While another write is in flight, the refusal is a bare ErrConflict.
func (b *Bus) probe(ctx context.Context, key string) (uint64, error) {
	_, err := b.appendRaw(ctx, key, unknownSeq, &Message{Subject: casePrefix(key) + "probe"})
	if moved, ok := errors.AsType[Moved](err); ok {
		return moved.Last, nil
	}
	return 0, err
}

// Record returns one record of a case, from the log or the archive.
func (b *Bus) Record(ctx context.Context, key string, n int) (Entry, error) {
	return b.recordUpTo(ctx, Entry{Key: key, Seq: unknownSeq}, n)
}

// recordUpTo is Record for one that comes no later than a known entry, which a stray would.
func (b *Bus) recordUpTo(ctx context.Context, known Entry, n int) (Entry, error) {
	entry, err := known, error(nil)
	if !known.Archived() {
		entry, err = b.last(ctx, known.Key, recordFilter(known.Key, n))
	}
	if errors.Is(err, ErrNotFound) || err == nil && known.Seq > 0 && entry.Seq > known.Seq {
		if entry, err = b.Head(ctx, known.Key); err == nil && entry.N > n && !entry.Archived() && entry.Ledger.Status != ledger.Erased {
			if entry, err = b.carriedRecord(ctx, entry, n); errors.Is(err, ErrNotFound) {
				// The case may be half-way out of the log.
				entry, err = b.shelvedHead(ctx, known.Key)
			}
		}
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
		if kept, _ := b.openings.Get(entry.Key); entry.Ledger.Body == 0 && kept.data != nil && kept.seq < entry.Seq {
			entry.Record, err = ledger.DecodeOwnRecord(kept.data)
		} else {
			entry, err = b.recordUpTo(ctx, entry, entry.Ledger.Body)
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
	for n := head.N; n >= 0; n-- {
		var err error
		if n < head.N {
			history[n], err = b.recordUpTo(ctx, head, n)
		}
		carried, unreadable := history[n].Carried()
		if err = cmp.Or(err, unreadable); err != nil {
			return nil, fmt.Errorf("record %d: %w", n, err)
		}
		n -= len(carried)
		copy(history[n:], carried)
	}
	return history, nil
}
