package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	claimFormat = 1
	// mostRemembered bounds the list of one person's claims. Older ones still expire.
	mostRemembered = 100
)

// Claim says who is reviewing a case. The zero value is no claim.
type Claim struct {
	By    string    `json:"by"`
	Until time.Time `json:"until"`
}

// Claimed is the error of an act on a case that another person is reviewing.
type Claimed struct {
	Claim
	// Child names the child case that has the claim, unless the case itself does.
	Child string
}

func (c Claimed) Error() string {
	what := "this case"
	if c.Child != "" {
		what = "its child case " + c.Child
	}
	return fmt.Sprintf("%s has claimed %s until %s: wait, or take the claim over", c.By, what, c.Until.UTC().Format("2006-01-02 15:04 UTC"))
}

// Claims share the meters' bucket, which every store has and which forgets old keys by itself.
type storedClaim struct {
	Format int `json:"format"`
	Claim
}

func claimMeter(key string) string { return "claim\x00" + key }

func claimantMeter(by string) string { return "claimant\x00" + by }

func (b *Bus) decodeClaim(data []byte) (Claim, error) {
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
	if !b.Now().Before(stored.Until) {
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
	return b.decodeClaim(data)
}

// UpdateClaim replaces a case's claim. change runs again if another process wrote in between.
func (b *Bus) UpdateClaim(ctx context.Context, key string, change func(Claim) (Claim, error)) error {
	return b.UpdateMeter(ctx, claimMeter(key), func(old []byte) ([]byte, error) {
		claim, err := b.decodeClaim(old)
		if err == nil {
			claim, err = change(claim)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(storedClaim{claimFormat, claim})
	})
}

// RespectClaims returns Claimed if anyone but by is reviewing the case, or a child case, which would end with it.
// A claim counts only while its case is held.
func (b *Bus) RespectClaims(ctx context.Context, ref ledger.Ref, by string) error {
	head, err := b.Head(ctx, ref.Key())
	if errors.Is(err, ErrNotFound) {
		return nil // The act says so itself.
	}
	if err != nil {
		return err
	}
	if head.Ledger.Status == ledger.NeedsReview {
		claim, err := b.Claim(ctx, ref.Key())
		if err != nil {
			return err
		}
		if claim.By != "" && !ledger.SamePerson(claim.By, by) && !cmp.Or(head.Ledger.Approval, &ledger.Approval{}).Has(claim.By) {
			return Claimed{Claim: claim}
		}
	}
	for _, child := range head.Ledger.Children {
		if child.Namespace == "" || child.Status.Final() {
			continue
		}
		err := b.RespectClaims(ctx, ref.In(child.Namespace), by)
		if claimed, ok := errors.AsType[Claimed](err); ok {
			return Claimed{claimed.Claim, child.Name}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// UpdateClaimant changes the keys of the cases that a person has claimed, the latest last.
// Some of those claims may since have ended. change runs again if another process wrote in between.
func (b *Bus) UpdateClaimant(ctx context.Context, by string, change func(keys []string) []string) error {
	return b.UpdateMeter(ctx, claimantMeter(by), func(old []byte) ([]byte, error) {
		var keys []string
		_ = json.Unmarshal(old, &keys) // Without the list, claims still expire.
		keys = change(keys)
		return json.Marshal(keys[max(0, len(keys)-mostRemembered):])
	})
}
