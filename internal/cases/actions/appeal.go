package actions

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Appeal has a case's verdict in force heard again, and returns the case that does so.
func (c *Service) Appeal(ctx context.Context, ref ledger.Ref, appeal ledger.Appeal) (ledger.Result, error) {
	return c.client.In(ref.Namespace).Appeal(ctx, ref.Playbook, ref.ID, appeal)
}

// Correct replaces a case's verdict in force with a person's, and returns the case that holds it.
func (c *Service) Correct(ctx context.Context, ref ledger.Ref, correction ledger.Correction) (ledger.Result, error) {
	return c.client.In(ref.Namespace).Correct(ctx, ref.Playbook, ref.ID, correction)
}

// StandsAside says why a held case waits for someone other than this person, or is empty if it does not.
func (c *Service) StandsAside(ctx context.Context, head ledger.Record, name string) (string, error) {
	if approval := head.Ledger.Approval; approval != nil && approval.Has(name) {
		return name + " has approved this verdict, and it waits for another person", nil
	}
	book, err := c.Version(ctx, head.PlaybookVersion)
	if err != nil {
		return "", err
	}
	return protocol.Recusal(book, head.Ledger, name), nil
}

// Signed gives the caller of a server without sign-in the name that they say they have. Anyone else keeps their own.
func Signed(ctx context.Context, given string) (context.Context, error) {
	p := permitOf(ctx)
	if p.Name != "" || given == "" {
		return ctx, nil
	}
	p.Name = given
	return p.in(ctx), checkName(given)
}
