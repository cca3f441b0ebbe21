// Package recall has decided cases heard again under a corrected playbook.
package recall

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Resubmit submits a case, as last amended, under an id from FreeID. Doing so twice gives the same new case.
func Resubmit(ctx context.Context, c *client.Client, playbook, id, newID string) (client.Receipt, error) {
	records, err := c.Records(ctx, playbook, id)
	if err != nil {
		return client.Receipt{}, err
	}
	head := records[len(records)-1]
	if head.Ledger.Status == ledger.Erased {
		return client.Receipt{}, client.ErrNotFound
	}
	body := *records[head.Ledger.Body].Case
	body.ID, body.Supersedes = newID, id
	return c.Submit(ctx, body)
}

var versionSuffix = regexp.MustCompile(`~[0-9a-f]{8}(-\d+)?$`)

// FreeID is the id for the case that supersedes id under a version, such as r-1001~9f2c41be.
// It goes on to -2 and so on while that is taken by a cancelled successor, or by another case.
func FreeID(ctx context.Context, c *client.Client, playbook, id, version string) (string, error) {
	for attempt := 1; ; attempt++ {
		original, suffix := versionSuffix.ReplaceAllString(id, ""), "~"+version[:8]
		if attempt > 1 {
			suffix += "-" + strconv.Itoa(attempt)
		}
		if len(original+suffix) > ledger.MaxIDBytes {
			original = ledger.Hash([]byte(original))
		}
		switch holder, err := c.Get(ctx, playbook, original+suffix); {
		case errors.Is(err, client.ErrNotFound), err == nil && holder.Supersedes == id && holder.Status != ledger.Cancelled:
			return original + suffix, nil
		case err != nil:
			return "", err
		}
	}
}
