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

// An archive is one message in the case's own log: a format byte, then every
// record as stored, one to a line, compressed with Zstandard. Being the head, it
// is also the tombstone that keeps the id taken and refuses late commits.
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

// unpack returns the archive's last record, standing at the archive's sequence.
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
		history = append(history, Entry{Record: record, Key: key, Seq: seq, Data: line})
	}
	head := history[len(history)-1]
	head.archive = history
	return head, nil
}

// archive folds a finished case into one message. It can be repeated after a crash at any point.
func (b *Bus) archive(ctx context.Context, finished Entry) error {
	head, err := b.Head(ctx, finished.Key)
	switch {
	case err != nil:
		return err
	case head.Seq < finished.Seq:
		return errors.New("the log's leader is behind")
	case head.Ledger.Status == ledger.Erased:
		return nil
	}
	if !head.Archived() {
		history, err := b.History(ctx, head)
		if err != nil {
			return err
		}
		// The outbox may not have come to these records, and they are about to leave its queue.
		if err := b.publishHistory(ctx, history); err != nil {
			return err
		}
		subject := logSubject(head.Key, head.N+1, nextArchived, readByIndex)
		if head.Seq, err = b.appendRaw(ctx, head.Key, head.Seq, subject, pack(history)); err != nil {
			return classify(err)
		}
	}
	return b.shredRecords(ctx, head, nil)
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
