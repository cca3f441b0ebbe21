package clerk

import (
	"context"
	"net/http"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Claim says who is reviewing a case. It only saves double work: the log alone decides which review stands.
type Claim = bus.Claim

func claimedBy(claim Claim) error {
	return refuse(http.StatusConflict, "", "%s has claimed this case until %s: wait, or take the claim over", claim.By, claim.Until.Format(time.RFC3339))
}

// ClaimOn returns a case's claim, which is zero if it has none.
func (c *Clerk) ClaimOn(ctx context.Context, ref ledger.Ref) (Claim, error) {
	return c.bus.Claim(ctx, ref.Key())
}

// Claim takes or renews the claim on a held case. It is refused while another person has it, unless takeOver is set.
func (c *Clerk) Claim(ctx context.Context, ref ledger.Ref, by string, takeOver bool) (Claim, error) {
	if err := checkName(by); err != nil {
		return Claim{}, err
	}
	head, err := c.Head(ctx, ref)
	if err != nil {
		return Claim{}, err
	}
	if head.Ledger.Status != ledger.NeedsReview {
		return Claim{}, refuse(http.StatusConflict, "", "the case is %s: only a held case can be claimed", head.Ledger.Status)
	}
	claim := Claim{By: by, Until: time.Now().Add(c.opts.ClaimFor).UTC()}
	return claim, c.bus.UpdateClaim(ctx, ref.Key(), func(old Claim) (Claim, error) {
		if old.By != "" && old.By != by && !takeOver {
			return old, claimedBy(old)
		}
		return claim, nil
	})
}

// Release gives up one's own claim. Having none is no error.
func (c *Clerk) Release(ctx context.Context, ref ledger.Ref, by string) error {
	if claim, err := c.ClaimOn(ctx, ref); err != nil || claim.By == "" {
		return err
	}
	return c.bus.UpdateClaim(ctx, ref.Key(), func(old Claim) (Claim, error) {
		if old.By != "" && old.By != by {
			return old, claimedBy(old)
		}
		return Claim{}, nil
	})
}
