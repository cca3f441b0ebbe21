package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const claimFormat = 1

// Claim says who is reviewing a case. The zero value is no claim.
type Claim struct {
	By    string    `json:"by"`
	Until time.Time `json:"until"`
}

// Claims share the meters' bucket, which every store has and which forgets old keys by itself.
type storedClaim struct {
	Format int `json:"format"`
	Claim
}

func claimMeter(key string) string { return "claim\x00" + key }

func decodeClaim(data []byte) (Claim, error) {
	var stored storedClaim
	if len(data) == 0 {
		return Claim{}, nil
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return Claim{}, fmt.Errorf("unreadable claim: %w", err)
	}
	if stored.Format > claimFormat {
		return Claim{}, fmt.Errorf("the claim has format %d and this Gavel reads up to %d: upgrade Gavel", stored.Format, claimFormat)
	}
	if !time.Now().Before(stored.Until) {
		return Claim{}, nil
	}
	return stored.Claim, nil
}

// Claim returns the claim on the case with this key, unless it has expired.
func (b *Bus) Claim(ctx context.Context, key string) (Claim, error) {
	data, _, err := b.readFromLeader(undated{ctx}, metersBucket, meterKey(claimMeter(key)))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return Claim{}, err
	}
	return decodeClaim(data)
}

// UpdateClaim replaces a case's claim. change runs again if another process wrote in between.
func (b *Bus) UpdateClaim(ctx context.Context, key string, change func(Claim) (Claim, error)) error {
	return b.UpdateMeter(ctx, claimMeter(key), func(old []byte) ([]byte, error) {
		claim, err := decodeClaim(old)
		if err == nil {
			claim, err = change(claim)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(storedClaim{claimFormat, claim})
	})
}
