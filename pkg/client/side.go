package client

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

var errSideLog = rejection{errors.New("this is the log of an audit or of a legal hold, which only their own acts can change")}

// actAside is act for a side log.
func (c *Client) actAside(ctx context.Context, ref ledger.Ref, next func(head bus.Entry) (ledger.Record, error)) (bus.Entry, error) {
	return c.In(ref.Namespace).extend(ctx, ref.Playbook, ref.ID, next)
}

// asRejection marks a refusal by the protocol as lasting.
func asRejection(err error) error {
	if err == nil || errors.Is(err, ErrWrongStatus) {
		return err
	}
	return rejection{err}
}
