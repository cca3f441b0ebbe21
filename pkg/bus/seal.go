package bus

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/gavel/gavel/pkg/ledger"
)

// A deleted message's bytes stay on disk, and overwriting one rewrites its whole block. So a case's
// later records are sealed with a secret that only its record 0 holds. Archiving just deletes them,
// and erasing overwrites record 0, which leaves them unreadable.
//
// A sealed record is a format byte, then AES-256-GCM's nonce, text and tag. In format 2 the text is several records, one to a line.
const (
	sealFormat   = 1
	sealCarrying = 2
	secretHeader = "Gavel-Secret"
	secretBytes  = 32
)

// Openings are kept between a case's steps, within a bound on memory.
const (
	keptOpenings       = 16384
	largestKeptOpening = 8 << 10
)

// opening is what a process remembers of a case's record 0.
type opening struct {
	// secret is empty for a case whose records are stored as they are.
	secret string
	// data is nil for a large record.
	data []byte
	seq  uint64
}

func (b *Bus) remember(key string, msg *Message) opening {
	kept := opening{secret: msg.Header.Get(secretHeader), seq: msg.Sequence}
	if len(msg.Data) <= largestKeptOpening {
		kept.data = msg.Data
	}
	b.openings.Add(key, kept)
	return kept
}

func (b *Bus) openingOf(ctx context.Context, key string) (opening, error) {
	if kept, ok := b.openings.Get(key); ok {
		return kept, nil
	}
	msg, err := b.lastRaw(ctx, key, recordFilter(key, 0))
	if err != nil {
		return opening{}, err
	}
	return b.remember(key, msg), nil
}

func (o opening) cipher() (cipher.AEAD, error) {
	secret, err := hex.DecodeString(o.secret)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// isSealed tells a sealed record from JSON. An archive is told by its subject.
func isSealed(data []byte) bool { return len(data) > 0 && data[0] != '{' }

// seal returns the message that stores a record. A tombstone must outlive the secret.
func (b *Bus) seal(ctx context.Context, key string, record ledger.Record, data []byte, carried [][]byte) (*Message, error) {
	msg := &Message{Subject: recordSubject(key, record), Data: data}
	if record.Ledger.Status == ledger.Erased {
		return msg, nil
	}
	if record.N == 0 {
		secret := make([]byte, secretBytes)
		_, _ = rand.Read(secret) // It never fails.
		msg.Header = nats.Header{secretHeader: {hex.EncodeToString(secret)}}
		return msg, nil
	}
	kept, err := b.openingOf(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return nil, ErrConflict // The case has been erased, or the leader is behind.
	}
	format := byte(sealFormat)
	if len(carried) > 0 {
		format, data = sealCarrying, bytes.Join(append(slices.Clip(carried), data), []byte("\n"))
	} else if kept.secret == "" {
		return msg, err
	}
	if err != nil {
		return nil, err
	}
	box, err := kept.cipher()
	if err != nil {
		return nil, err
	}
	msg.Data = box.Seal(append(make([]byte, 0, 1+len(data)+box.Overhead()), format), nil, data, nil)
	return msg, nil
}

var errUnsealable = fmt.Errorf("the case's record 0 is %w", ErrNotFound)

// unseal returns errUnsealable once the case's secret has been erased.
func (b *Bus) unseal(ctx context.Context, key string, data []byte) ([]byte, error) {
	if data[0] != sealFormat && data[0] != sealCarrying {
		return nil, mismatch{errors.New("the record has a format that this Gavel does not read: upgrade Gavel")}
	}
	kept, err := b.openingOf(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return nil, errUnsealable
	}
	if err != nil {
		return nil, err
	}
	box, err := kept.cipher()
	if err == nil {
		data, err = box.Open(nil, nil, data[1:], nil)
	}
	if err != nil {
		// The secret may be a stray's, or the store may have been replaced by one that has another case of this id.
		b.openings.Remove(key)
		if _, unarchived := b.archivedCase(ctx, key); unarchived == nil {
			return nil, errUnsealable
		}
		return nil, mismatch{fmt.Errorf("unreadable record: %w", err)}
	}
	return data, nil
}
