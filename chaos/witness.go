//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// message is a stored message of any stream.
type message struct {
	stream, subject string
	seq             uint64
	// at is by the server's clock, and read is when the witness came to it.
	at, read time.Time
	data     []byte
	// record is the last of the message's records, and nil unless that is readable.
	record *ledger.Record
}

// lines are the stored bytes of each record in a message.
func (m message) lines() [][]byte { return bytes.Split(m.data, []byte("\n")) }

type place struct {
	stream string
	seq    uint64
}

func (m message) place() place { return place{m.stream, m.seq} }

// witness copies the log and the events as they are written. Archiving and
// erasing would destroy the traces of a fork, so the proxies hold each deletion
// back until the witness has read the message.
type witness struct {
	mu      sync.Mutex
	written []message
	// read is the last sequence read of each watched stream, and lastWrite when that moved.
	read      map[string]uint64
	lastWrite time.Time
	waiting   map[place]chan struct{}
	// deleted is when each deletion was first asked for.
	deleted map[place]time.Time
	// purged is the last sequence that a purge was to reach, by case key, or under "" for the events.
	purged map[string]uint64
	// finals has the key of each record that finishes a case, and leaving is told it when that record is about to be deleted.
	finals  map[place]string
	leaving func(key string)
	// purges are those of any other form. They could remove messages unread, so there should be none.
	purges []string
	keys   keyring
}

func newWitness() *witness {
	return &witness{
		read: map[string]uint64{logStream: 0, eventsStream: 0}, lastWrite: time.Now(),
		waiting: map[place]chan struct{}{}, deleted: map[place]time.Time{}, purged: map[string]uint64{}, finals: map[place]string{},
		keys: keyring{boxes: map[string][]cipher.AEAD{}},
	}
}

// readFrom visits a stream's messages after a sequence, as its leader has them.
// It makes no consumer, so an election delays it no longer than it does the writers.
func (w *witness) readFrom(ctx context.Context, stream jetstream.Stream, after uint64, visit func(message)) (uint64, error) {
	// It asks for more at once while it is behind. Sequences can have gaps, so some answers repeat.
	for width := 1; ; width = min(2*width, 32) {
		msgs, errs := make([]*jetstream.RawStreamMsg, width), make([]error, width)
		var asking sync.WaitGroup
		for i := range uint64(width) {
			asking.Go(func() { msgs[i], errs[i] = stream.GetMsg(ctx, after+1+i, jetstream.WithGetMsgSubject(">")) })
		}
		asking.Wait()
		for i, msg := range msgs {
			switch {
			case errors.Is(errs[i], jetstream.ErrMsgNotFound):
				return after, nil
			case errs[i] != nil:
				return after, errs[i]
			case msg.Sequence > after:
				after = msg.Sequence
				visit(message{stream: stream.CachedInfo().Config.Name, subject: msg.Subject, seq: msg.Sequence, at: msg.Time, read: time.Now(), data: w.keys.open(msg)})
			}
		}
	}
}

// follow copies a stream until ctx ends, and tells observe of each message.
func (w *witness) follow(ctx context.Context, stream jetstream.Stream, observe func(message)) {
	for after := uint64(0); sleep(ctx, 20*time.Millisecond); {
		after, _ = w.readFrom(ctx, stream, after, func(m message) { // After an error it goes on from the same place.
			if parseSubject(m.subject).isRecord() {
				lines := m.lines()
				if record, err := ledger.DecodeRecord(lines[len(lines)-1]); err == nil {
					m.record = &record
				}
			}
			w.keep(m)
			observe(m)
		})
	}
}

func (w *witness) keep(m message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written, w.read[m.stream], w.lastWrite = append(w.written, m), m.seq, time.Now()
	if at := parseSubject(m.subject); at.next == "done" {
		w.finals[m.place()] = at.key
	}
	for at, seen := range w.waiting {
		if at.stream == m.stream && at.seq <= m.seq {
			close(seen)
			delete(w.waiting, at)
		}
	}
}

var casePattern = regexp.MustCompile(`^gavel\.log\.\d+\.([0-9a-f]+)\.>$`)

// beforeDeletion is told of every publication. It returns nil, or a signal that the publication must wait for.
func (w *witness) beforeDeletion(subject string, body []byte) <-chan struct{} {
	stream, isPurge := strings.CutPrefix(subject, "$JS.API.STREAM.PURGE.")
	stream, isDelete := strings.CutPrefix(stream, "$JS.API.STREAM.MSG.DELETE.")
	if !isPurge && !isDelete {
		return nil
	}
	var request struct {
		Seq    uint64
		Filter string
	}
	_ = json.Unmarshal(body, &request) // A purge may have no body.

	w.mu.Lock()
	defer w.mu.Unlock()
	read, watched := w.read[stream]
	at, ofCase := place{stream, request.Seq}, casePattern.FindStringSubmatch(request.Filter)
	switch {
	case !watched:
		return nil
	case isDelete:
		w.deleted[at] = cmp.Or(w.deleted[at], time.Now())
		w.leaving(w.finals[at])
	case at.seq > 0 && stream == logStream && ofCase != nil:
		at.seq--
		w.purged[ofCase[1]] = max(w.purged[ofCase[1]], at.seq)
	case at.seq > 0 && stream == eventsStream && request.Filter == "":
		at.seq--
		w.purged[""] = max(w.purged[""], at.seq)
	default:
		w.purges = append(w.purges, stream+" "+string(body))
	}
	if at.seq <= read {
		return nil
	}
	if w.waiting[at] == nil {
		w.waiting[at] = make(chan struct{})
	}
	return w.waiting[at]
}

func (w *witness) copies() []message {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.written)
}

func (w *witness) hasRead(at place) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	read, watched := w.read[at.stream]
	return !watched || at.seq <= read
}

func (w *witness) quietFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.lastWrite)
}

// keyring keeps the secret of every record 0 that the witness has seen, and so reads even what an erase left sealed.
// A case that forked at record 0 has several.
type keyring struct {
	mu    sync.Mutex
	boxes map[string][]cipher.AEAD
}

// open returns a message's bytes, unsealed if it is a record that a secret of its case opens.
func (k *keyring) open(msg *jetstream.RawStreamMsg) []byte {
	at := parseSubject(msg.Subject)
	if !at.isRecord() {
		return msg.Data
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	secret, _ := hex.DecodeString(msg.Header.Get("Gavel-Secret")) // A bad one makes no cipher.
	if block, err := aes.NewCipher(secret); err == nil {
		box, _ := cipher.NewGCMWithRandomNonce(block) // It fails only for a block that is not AES.
		k.boxes[at.key] = append(k.boxes[at.key], box)
	}
	if len(msg.Data) == 0 || msg.Data[0] != 1 && msg.Data[0] != 2 {
		return msg.Data
	}
	for _, box := range k.boxes[at.key] {
		if text, err := box.Open(nil, nil, msg.Data[1:], nil); err == nil {
			return text
		}
	}
	return msg.Data
}
