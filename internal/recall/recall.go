// Package recall has decided cases heard again under a corrected playbook.
package recall

import (
	"context"
	"regexp"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Resubmit submits a case, as last amended, under a new id. Doing so twice gives the same new case.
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

var versionSuffix = regexp.MustCompile(`~[0-9a-f]{8}$`)

// NewID is the id of the case that supersedes id under a version. Every heir of one
// original gets the same, so that a case recalled twice is not decided twice.
func NewID(id, version string) string {
	original, suffix := versionSuffix.ReplaceAllString(id, ""), "~"+version[:8]
	if len(original+suffix) > ledger.MaxIDBytes {
		original = ledger.Hash([]byte(original))
	}
	return original + suffix
}
