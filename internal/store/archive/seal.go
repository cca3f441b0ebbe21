package archive

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"fmt"
)

// noSecret has a secret's size, so that SQLite writes it over the old bytes.
var noSecret = make([]byte, 32)

func seal(data []byte) (secret, sealed []byte) {
	secret = make([]byte, len(noSecret))
	_, _ = rand.Read(secret)   // It never fails.
	box, _ := cipherOf(secret) // The size is right.
	return secret, box.Seal(nil, nil, data, nil)
}

func unseal(secret, sealed []byte) (data []byte, err error) {
	box, err := cipherOf(secret)
	if err == nil {
		data, err = box.Open(nil, nil, sealed, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the archive holds a damaged row: %w", err)
	}
	return data, nil
}

func cipherOf(secret []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
