//go:build linux

package main

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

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
	if len(msg.Data) == 0 || msg.Data[0] != 1 {
		return msg.Data
	}
	for _, box := range k.boxes[at.key] {
		if text, err := box.Open(nil, nil, msg.Data[1:], nil); err == nil {
			return text
		}
	}
	return msg.Data
}
