package actions

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Claim says who is reviewing a case. It only saves double work: the log alone decides which review stands.
type Claim = bus.Claim

// ClaimOn returns a case's claim, which is zero if it has none.
func (c *Service) ClaimOn(ctx context.Context, ref ledger.Ref) (Claim, error) {
	if err := c.reach(ctx, ref); err != nil {
		return Claim{}, err
	}
	return c.bus.Claim(ctx, ref.Key())
}

func (c *Service) newClaim(by string) Claim {
	return Claim{By: by, Until: c.bus.Now().Add(c.opts.ClaimFor).UTC()}
}

// Claim takes or renews the claim on a held case. It is refused while another person has it, unless takeOver is set.
func (c *Service) Claim(ctx context.Context, ref ledger.Ref, by string, takeOver bool) (Claim, error) {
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
	if why, err := c.StandsAside(ctx, head, by); err != nil || why != "" {
		return Claim{}, cmp.Or[error](err, refuse(http.StatusConflict, "", "%s", why))
	}
	claim, key := c.newClaim(by), ref.Key()
	if err := c.bus.UpdateClaim(ctx, key, func(old Claim) (Claim, error) {
		if old.By != "" && !ledger.SamePerson(old.By, by) && !takeOver {
			return old, bus.Claimed{Claim: old}
		}
		return claim, nil
	}); err != nil {
		return Claim{}, err
	}
	return claim, c.bus.UpdateClaimant(ctx, by, func(keys []string) []string {
		return append(slices.DeleteFunc(keys, func(other string) bool { return other == key }), key)
	})
}

// Renew extends one's own claim. One that has ended stays so, since a page may not have heard of that yet.
func (c *Service) Renew(ctx context.Context, ref ledger.Ref, by string) error {
	if err := c.reach(ctx, ref); err != nil {
		return err
	}
	return c.bus.UpdateClaim(ctx, ref.Key(), func(old Claim) (Claim, error) {
		if old.By == "" || !ledger.SamePerson(old.By, by) {
			return old, nil
		}
		return c.newClaim(by), nil
	})
}

// Release gives up one's own claim. Having none is no error.
func (c *Service) Release(ctx context.Context, ref ledger.Ref, by string) error {
	_, err := c.release(ctx, ref.Key(), by)
	return err
}

func (c *Service) release(ctx context.Context, key, by string) (had bool, err error) {
	if claim, err := c.bus.Claim(ctx, key); err != nil || claim.By == "" {
		return false, err
	}
	err = c.bus.UpdateClaim(ctx, key, func(old Claim) (Claim, error) {
		if old.By != "" && !ledger.SamePerson(old.By, by) {
			return old, bus.Claimed{Claim: old}
		}
		return Claim{}, nil
	})
	return err == nil, err
}

// releaseAll gives up a person's claims, and returns the key of the latest, if they had any.
func (c *Service) releaseAll(ctx context.Context, by string) (latest string, err error) {
	var claimed []string
	if err := c.bus.UpdateClaimant(ctx, by, func(keys []string) []string { claimed = keys; return nil }); err != nil {
		return "", err
	}
	for _, key := range claimed {
		had, err := c.release(ctx, key, by)
		if _, takenOver := errors.AsType[bus.Claimed](err); err != nil && !takenOver {
			return "", err
		}
		if had {
			latest = key
		}
	}
	return latest, nil
}

// ClaimNext gives up a person's claims, and claims another case that is free. It looks behind their latest claim
// first, so that passing cases over walks the whole queue. The reference is zero if there is none.
func (c *Service) ClaimNext(ctx context.Context, queue index.Filter, order index.Order, by string) (ledger.Ref, error) {
	left, err := c.releaseAll(ctx, by)
	if err != nil {
		return ledger.Ref{}, err
	}
	if order == index.Urgent {
		turn, err := c.isOldestsTurn(ctx, queue, by)
		if err != nil {
			return ledger.Ref{}, err
		}
		if turn {
			order, left = index.Oldest, ""
		}
	}
	var ahead []ledger.Ref
	for cursor, behind := "", left == ""; ; {
		page, err := c.Page(ctx, queue, order, cursor)
		if err != nil {
			return ledger.Ref{}, err
		}
		var free []ledger.Ref
		for _, held := range page.Cases {
			switch {
			case held.Ref().Key() == left:
				behind = true
			case held.Claim.By != "":
			case behind:
				free = append(free, held.Ref())
			default:
				ahead = append(ahead, held.Ref())
			}
		}
		if cursor = page.Next; cursor == "" {
			return c.claimFirst(ctx, append(free, ahead...), by)
		}
		if ref, err := c.claimFirst(ctx, free, by); err != nil || ref.ID != "" {
			return ref, err
		}
	}
}

// claimFirst passes over the cases that were claimed or decided since they were listed.
func (c *Service) claimFirst(ctx context.Context, listed []ledger.Ref, by string) (ledger.Ref, error) {
	for _, ref := range listed {
		if _, err := c.Claim(ctx, ref, by, false); err == nil || c.Explain(err).Status != http.StatusConflict {
			return ref, err
		}
	}
	return ledger.Ref{}, nil
}
