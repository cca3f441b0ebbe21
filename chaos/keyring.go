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
type keyring struct{ boxes sync.Map }

// open returns a message's bytes, unsealed if it is a record that its case's first secret opens.
func (k *keyring) open(msg *jetstream.RawStreamMsg) []byte {
	at := parseSubject(msg.Subject)
	if !at.isRecord() {
		return msg.Data
	}
	secret, _ := hex.DecodeString(msg.Header.Get("Gavel-Secret")) // A bad one makes no cipher.
	if block, err := aes.NewCipher(secret); err == nil {
		box, _ := cipher.NewGCMWithRandomNonce(block) // It fails only for a block that is not AES.
		k.boxes.LoadOrStore(at.key, box)
	}
	kept, _ := k.boxes.Load(at.key)
	if box, ok := kept.(cipher.AEAD); ok && len(msg.Data) > 0 && msg.Data[0] == 1 {
		if text, err := box.Open(nil, nil, msg.Data[1:], nil); err == nil {
			return text
		}
	}
	return msg.Data
}
