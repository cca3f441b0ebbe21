package actions

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"strconv"
)

// places writes a subscriber's place in the events as text. That is the event's sequence, unless the right is
// limited: the gaps would then count the others' events, so the sequence is enciphered with the store's own id.
type places struct{ cipher cipher.Block }

func (c *Service) placesFor(ctx context.Context) places {
	if permitOf(ctx).unlimited() {
		return places{}
	}
	key := sha256.Sum256([]byte("gavel places 1 " + c.bus.StoreID()))
	block, _ := aes.NewCipher(key[:]) // The key has a valid size.
	return places{block}
}

func (p places) write(seq uint64) string {
	if p.cipher == nil {
		return strconv.FormatUint(seq, 10)
	}
	block := binary.BigEndian.AppendUint64(make([]byte, aes.BlockSize/2), seq)
	p.cipher.Encrypt(block, block)
	return hex.EncodeToString(block)
}

// read refuses a place that this store did not give to this kind of right. 0 is the start for all.
func (p places) read(text string, last uint64) (uint64, error) {
	if seq, err := strconv.ParseUint(text, 10, 64); err == nil && (p.cipher == nil || seq == 0) {
		if seq > last {
			return 0, refuse(http.StatusConflict, "", "the newest event is %d, so %d is from another store or from before a restore", last, seq)
		}
		return seq, nil
	}
	if block, err := hex.DecodeString(text); err == nil && len(block) == aes.BlockSize && p.cipher != nil {
		p.cipher.Decrypt(block, block)
		if seq := binary.BigEndian.Uint64(block[aes.BlockSize/2:]); binary.BigEndian.Uint64(block) == 0 && seq <= last {
			return seq, nil
		}
	}
	return 0, refuse(http.StatusConflict, "", "this event id is from another store, from before a restore, or from a right with other limits: start again from 0")
}
