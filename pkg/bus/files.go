package bus

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// A case's files are chunks on gavel.file.<case key>.<slot>.<part>.<n>. JetStream's object store would not do:
// it cannot remove by prefix, so an erase could not find what a crash had left, and it leaves the bytes on disk.
//
// Each case has its own copy, so that no erase or rejection has to ask who else needs it. A file's place is the
// case's key and a secret, and stands only in the case's records. A chunk is a format byte, then AES-256-GCM under
// that secret, so erasing the records leaves what is still on disk unreadable.
const (
	filesStream    = "GAVEL_FILES"
	fileFormat     = 1
	fileChunkBytes = 256 << 10
	// inlineTextBytes is how much of its files' text a record holds itself.
	inlineTextBytes = 64 << 10
	// unclaimedAfter is far longer than it takes to store a record once its files are there.
	unclaimedAfter = time.Hour

	originalPart = "original"
	textPart     = "text"
)

// Files are stored in order of age, so only the oldest few need to be waited on.
var unclaimedQueue = Queue{Name: "unclaimed", Filter: "gavel.file.*.*." + originalPart + ".0", maxPending: 256}

// openFiles makes the stream if it is missing, in a client too, since a store from before there were files lacks it.
func (b *Bus) openFiles(ctx context.Context) error {
	config := jetstream.StreamConfig{Name: filesStream, Subjects: []string{"gavel.file.>"}}
	files, err := b.stream(ctx, config, Options{Create: true, Replicas: b.events.CachedInfo().Config.Replicas})
	if err != nil {
		return err
	}
	return ensureConsumer(ctx, files, unclaimedQueue)
}

func filesOf(key string) string { return "gavel.file." + key + "." }

func holderOf(place string) string {
	key, _, _ := strings.Cut(place, ".")
	return key
}

func slotOf(place string) string {
	return filesOf(holderOf(place)) + ledger.Hash([]byte("slot " + place))[:32] + "."
}

func cipherOf(place string) (cipher.AEAD, error) {
	return opening{secret: ledger.Hash([]byte("secret " + place))}.cipher()
}

// putPart ends with a chunk that is not full, and may be empty.
func (b *Bus) putPart(ctx context.Context, place, part string, data []byte) error {
	box, err := cipherOf(place)
	for n := 0; err == nil && n*fileChunkBytes <= len(data); n++ {
		subject, chunk := slotOf(place)+part+"."+strconv.Itoa(n), data[n*fileChunkBytes:min(len(data), (n+1)*fileChunkBytes)]
		_, err = b.broker.Append(ctx, filesStream, &Message{Subject: subject, Data: box.Seal([]byte{fileFormat}, nil, chunk, []byte(subject))}, "", 0)
	}
	return err
}

func (b *Bus) getPart(ctx context.Context, place, part, hash string) (data []byte, _ error) {
	box, err := cipherOf(place)
	if err != nil {
		return nil, err
	}
	for n := 0; len(data) == n*fileChunkBytes; n++ {
		msg, err := b.broker.Last(ctx, filesStream, slotOf(place)+part+"."+strconv.Itoa(n))
		if err != nil {
			return nil, err
		}
		if len(msg.Data) == 0 || msg.Data[0] != fileFormat {
			return nil, mismatch{errors.New("the stored file has a format that this Gavel does not read: upgrade Gavel")}
		}
		if data, err = box.Open(data, nil, msg.Data[1:], []byte(msg.Subject)); err != nil {
			return nil, mismatch{fmt.Errorf("the stored file is unreadable: %w", err)}
		}
	}
	if ledger.Hash(data) != hash {
		return nil, mismatch{errors.New("the stored file does not have its hash")}
	}
	return data, nil
}

// File returns the bytes of an exhibit's file. The exhibit is attached, or else comes from a stored case.
func (b *Bus) File(ctx context.Context, item ledger.Evidence) ([]byte, error) {
	switch {
	case item.Attached():
		data, err := item.Content()
		if err != nil {
			return nil, mismatch{ledger.FileError{Exhibit: item.ID, File: item.File, Err: err}}
		}
		return data, nil
	case item.Original.Place == "":
		return nil, ErrNotFound
	}
	return b.getPart(ctx, item.Original.Place, originalPart, item.Original.Hash)
}

func (b *Bus) withTexts(ctx context.Context, c ledger.Case) (ledger.Case, error) {
	return c.WithTexts(func(o ledger.Original) ([]byte, error) { return b.getPart(ctx, o.Place, textPart, o.TextHash) })
}

// historyWithTexts leaves the entries that it is given as they are, since an archive shares them.
func (b *Bus) historyWithTexts(ctx context.Context, history []Entry) ([]Entry, error) {
	history = slices.Clone(history)
	for n, entry := range history {
		if entry.Case == nil {
			continue
		}
		body, err := b.withTexts(ctx, *entry.Case)
		if err != nil {
			return nil, err
		}
		history[n].Case = &body
	}
	return history, nil
}

// withFiles stores the files that a record brings, and then has write store the record, which now says where they are.
// A crash between the two leaves files that no case claims, for ServeUnclaimed.
func (b *Bus) withFiles(ctx context.Context, key string, record ledger.Record, write func(ledger.Record) error) error {
	// A child or a shadow is erased with the case that opened it, and so can share that one's files.
	shares := record.Ledger.Parent != nil || record.Ledger.Shadows != nil
	brought := func(e ledger.Evidence) bool {
		return e.Attached() || !shares && e.Original.Place != "" && holderOf(e.Original.Place) != key
	}
	if record.Case == nil || !slices.ContainsFunc(record.Case.Evidence, brought) {
		return write(record)
	}
	body := *record.Case
	body.Evidence, record.Case = slices.Clone(body.Evidence), &body
	places, err := b.putFiles(ctx, key, body.Evidence, brought)
	if err == nil {
		// After any other error the record may have been stored all the same.
		if err = write(record); !errors.Is(err, ErrConflict) && !errors.Is(err, ErrTooLarge) && !errors.Is(err, ErrFull) {
			return err
		}
	}
	for _, place := range places {
		_ = b.dropFiles(context.WithoutCancel(ctx), slotOf(place)) // What stays is unclaimed.
	}
	return err
}

// putFiles gives each attempt places of its own, so that undoing one never touches another's.
func (b *Bus) putFiles(ctx context.Context, key string, items []ledger.Evidence, brought func(ledger.Evidence) bool) (places []string, _ error) {
	size, inline := 0, 0
	for _, item := range items {
		if brought(item) {
			size += item.Original.Bytes + len(item.Text)
		} else if item.IsFile() && item.Original.TextHash == "" {
			inline += len(item.Text)
		}
	}
	if err := b.reserve(ctx, size); err != nil {
		return nil, err
	}
	for i, item := range items {
		if !brought(item) {
			continue
		}
		data, err := b.File(ctx, item)
		if err != nil {
			return places, err
		}
		place, textHash := key+"."+rand.Text(), ""
		places, err = append(places, place), b.putPart(ctx, place, originalPart, data)
		if inline+len(item.Text) <= inlineTextBytes {
			inline += len(item.Text)
		} else if err == nil {
			textHash, err = ledger.Hash([]byte(item.Text)), b.putPart(ctx, place, textPart, []byte(item.Text))
		}
		if err != nil {
			return places, err
		}
		items[i] = item.Stored(place, textHash)
	}
	return places, nil
}

// dropFiles goes from the newest chunk to the oldest, which is the one that ServeUnclaimed would come to after a crash.
func (b *Bus) dropFiles(ctx context.Context, prefix string) error {
	var chunks []uint64
	err := b.each(ctx, filesStream, prefix+">", func(chunk *Message) error {
		chunks = append(chunks, chunk.Sequence)
		return nil
	})
	for i := len(chunks) - 1; i >= 0 && err == nil; i-- {
		err = b.broker.Remove(ctx, filesStream, chunks[i], false)
	}
	return err
}

// ServeUnclaimed removes the files of submissions and amendments that were cut short before their record was stored, until ctx ends.
func (b *Bus) ServeUnclaimed(ctx context.Context, shift Shift) {
	b.broker.Consume(ctx, []string{filesStream}, unclaimedQueue, shift, func(msg *Message, _ int) func(context.Context) error {
		return func(ctx context.Context) error {
			if wait := unclaimedAfter - b.Now().Sub(msg.Time); wait > 0 {
				return Later{wait}
			}
			return b.dropUnclaimed(ctx, strings.TrimSuffix(msg.Subject, originalPart+".0"))
		}
	})
}

// dropUnclaimed asks only the case's last body, since an amendment keeps the exhibits that it replaces.
func (b *Bus) dropUnclaimed(ctx context.Context, slot string) error {
	var body ledger.Case
	head, err := b.Head(ctx, strings.Split(slot, ".")[2])
	switch {
	case errors.Is(err, ErrNotFound), err == nil && head.Ledger.Status == ledger.Erased:
		return b.dropFiles(ctx, slot)
	case err == nil:
		body, err = b.storedBody(ctx, head)
	}
	if err != nil || slices.ContainsFunc(body.Evidence, func(e ledger.Evidence) bool { return slotOf(e.Original.Place) == slot }) {
		return err
	}
	return b.dropFiles(ctx, slot)
}
