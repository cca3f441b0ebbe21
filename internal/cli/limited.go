package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// What submit and watch do under a NATS user that may not open the store.

// errBlindTable keeps a column that was meant as metadata from reaching a model as a fact.
var errBlindTable = errors.New("a table's columns are read by its playbook, which this NATS user cannot fetch: pass the playbook's file with --playbook")

// sent is the receipt of a case that the intake has yet to admit.
type sent struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook,omitempty"`
	Status   string `json:"status"`
}

func (a *app) limitedOptions() bus.Options { return bus.Options{Auth: a.store.auth, Log: a.log} }

// produce publishes the cases one by one, since of two contents under one id the first must win.
func produce(ctx context.Context, a *app, in *input, paths []string) error {
	if a.store.namespace != ledger.Live {
		return errors.New("this NATS user can submit only live cases: leave out --namespace")
	}
	producer, err := client.ConnectProducer(a.store.nats, a.limitedOptions())
	if err != nil {
		return err
	}
	defer producer.Close()
	var queued, rejected int
	defer func() {
		a.say("%d sent, %d rejected. This NATS user only submits: it stores no playbook, and a conflict comes as a rejected event.", queued, rejected)
	}()
	fallback, blind := in.playbooks.sole(), false
	var unreadable error
	for row, err := range in.read(a, paths, func(name string) *playbook.Playbook {
		i := slices.IndexFunc(in.playbooks.files, func(book *playbook.Playbook) bool { return book.Name == cmp.Or(name, fallback) })
		if blind = blind || i < 0; i < 0 {
			return nil
		}
		return in.playbooks.files[i]
	}) {
		if blind {
			return errBlindTable
		}
		if err != nil {
			unreadable = errors.Join(unreadable, err)
			continue
		}
		if row.Case.Playbook = cmp.Or(row.Case.Playbook, fallback); row.Err == nil {
			if row.Err = producer.As(in.submitter).Submit(ctx, row.Case); row.Err != nil && !errors.Is(row.Err, client.ErrRejected) {
				return row.Err
			}
		}
		if row.Err == nil {
			queued++
			err = a.print(sent{row.Case.ID, row.Case.Playbook, "sent"}, safeLine("%s  sent", row.Case.ID))
		} else {
			rejected++
			result := ledger.Rejection(row.Case, row.Err, time.Now().UTC())
			result.File, result.Line = row.File, row.Line
			err = a.print(result, render.Result(result))
		}
		if err != nil {
			return err
		}
	}
	if unreadable == nil && rejected > 0 {
		return errCases
	}
	return unreadable
}

// subscribe follows events with whichever rights the NATS user has.
func (a *app) subscribe(ctx context.Context, sub client.Subscription, handle func(client.Event) error) error {
	err := a.with(ctx, func(s *store) error { return s.client.Subscribe(ctx, sub, handle) })
	if !errors.Is(err, client.ErrLimited) {
		return err
	}
	subscriber, err := client.ConnectSubscriber(a.store.nats, a.limitedOptions())
	if err != nil {
		return err
	}
	defer subscriber.Close()
	if sub.From != 0 && sub.Durable != "" {
		a.say("The consumer has its position already, so --from has no effect.")
	}
	return subscriber.Subscribe(ctx, sub, handle)
}
