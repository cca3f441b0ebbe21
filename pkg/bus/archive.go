package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gavel/gavel/pkg/ledger"
)

// A case is packed as a format byte, then every record, unsealed, one to a line, compressed with Zstandard.
// A store with no database folds it into one message of the case's own log. Being the head,
// that is also the tombstone which keeps the id taken and refuses late commits.
const archiveFormat = 1

const maxUnpackedBytes = 256 << 20

// Neither constructor can fail with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpackedBytes))
		return decoder
	})
)

func pack(history []Entry) []byte {
	lines := make([][]byte, len(history))
	for i, entry := range history {
		lines[i] = entry.Data
	}
	return packer().EncodeAll(bytes.Join(lines, []byte("\n")), []byte{archiveFormat})
}

func archiveOf(history []Entry) *Message {
	head := history[len(history)-1]
	return &Message{Subject: logSubject(head.Key, head.N+1, nextArchived, readByIndex), Data: pack(history)}
}

// unpack returns the archive's last record, standing at the archive's sequence. The records
// inside get none: with the archive's, any of them would pass for the head.
func unpack(key string, seq uint64, data []byte) (Entry, error) {
	if len(data) == 0 || data[0] != archiveFormat {
		return Entry{}, errors.New("the archived case has a format that this Gavel does not read: upgrade Gavel")
	}
	lines, err := unpacker().DecodeAll(data[1:], nil)
	if err != nil {
		return Entry{}, fmt.Errorf("unreadable archive: %w", err)
	}
	var history []Entry
	for line := range bytes.SplitSeq(lines, []byte("\n")) {
		record, err := ledger.DecodeOwnRecord(line)
		if err != nil {
			return Entry{}, err
		}
		history = append(history, Entry{Record: record, Key: key, Data: line})
	}
	head := history[len(history)-1]
	head.Seq, head.archive = seq, history
	return head, nil
}

// archive moves a finished case to the database or, with none, folds it. It can be repeated after a crash at any point.
func (b *Bus) archive(ctx context.Context, finished Entry) error {
	head, err := b.Head(ctx, finished.Key)
	switch {
	case err != nil:
		return err
	case head.Seq < finished.Seq:
		return ErrBehind
	case head.Seq == shelvedSeq:
		return b.vacate(ctx, head.Key, finished.Seq)
	case head.Ledger.Status == ledger.Erased:
		return nil
	case head.Archived() && b.shelf.own == nil:
		return b.clearArchived(ctx, head)
	}
	history, err := b.storedHistory(ctx, head)
	if err != nil {
		return err
	}
	// The outbox may not have come to these records, and they are about to leave its queue.
	if err := b.publishHistory(ctx, history); err != nil {
		return err
	}
	if b.shelf.own != nil {
		return b.shelve(ctx, head, history)
	}
	if _, err = b.appendRaw(ctx, head.Key, head.Seq, archiveOf(history)); err != nil {
		return err
	}
	return b.clear(ctx, head.Key, history)
}

// clearArchived removes the records that are still stored beside their archive.
func (b *Bus) clearArchived(ctx context.Context, head Entry) error {
	var stored []Entry
	for n := range head.N + 1 {
		switch msg, err := b.lastRaw(ctx, head.Key, recordFilter(head.Key, n)); {
		case err == nil:
			stored = append(stored, Entry{Record: ledger.Record{N: n}, Seq: msg.Sequence})
		case !errors.Is(err, ErrNotFound):
			return err
		}
	}
	return b.clear(ctx, head.Key, stored)
}

// clear removes a case's seats, and then its records, oldest first. So the record that queued the archiving
// goes last, and a crash leaves that task on its queue. A record 0 with a secret stays, for an erase to overwrite.
func (b *Bus) clear(ctx context.Context, key string, records []Entry) error {
	kept, err := b.openingOf(ctx, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := b.dropSeats(ctx, key); err != nil {
		return err
	}
	for _, record := range records {
		if record.Seq == 0 || kept.secret != "" && record.N == 0 {
			continue
		}
		if err := b.broker.Remove(ctx, b.logOf(key), record.Seq, kept.secret == ""); err != nil {
			return err
		}
	}
	b.openings.Remove(key)
	return nil
}

func (b *Bus) publishHistory(ctx context.Context, history []Entry) error {
	for _, entry := range history {
		// The stream would refuse a repeat, but a subscription without a consumer would hear it.
		entry.Events = slices.DeleteFunc(slices.Clone(entry.Events), func(event ledger.EventType) bool {
			_, err := b.Published(ctx, entry, event)
			return err == nil
		})
		if len(entry.Events) > 0 {
			// The log may no longer have the record that holds the case.
			entry.Case = history[entry.Ledger.Body].Case
		}
		if err := b.publishEvents(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}
