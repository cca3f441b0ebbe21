// Package eval measures playbooks on labelled or stored cases. Its cases go through the real workers,
// in namespaces that publish no events, so a study that is run again pays only for what is not stored.
package eval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// Case is a case to hear, as of a date unless that is zero.
type Case struct {
	ledger.Case
	AsOf time.Time
	// Inquiry holds any findings that it starts from.
	Inquiry ledger.Inquiry
}

// Arm is some cases under one playbook.
type Arm struct {
	Name  string
	Book  *playbook.Playbook
	Cases []Case
	// Variant tells apart arms of one playbook whose cases differ, or are to be heard twice.
	Variant string
	// KeepRecords is for a study that reads the turns.
	KeepRecords bool
}

// hearing is what became of one case in one arm.
type hearing struct {
	Case   Case
	Result ledger.Result
	// Took is the time of all its steps, without any in a queue.
	Took    time.Duration
	Records []ledger.Record
}

// Bench runs arms on a store.
type Bench struct {
	Bus *bus.Bus
	// Setting names all but the playbook that results depend on, such as the default model.
	Setting string
	// Window bounds the cases under way.
	Window int
	// Before is told of the arms that are about to run, and may call them off.
	Before func(context.Context, ...Arm) error
	// Done is called as each case ends, from many goroutines.
	Done func()
}

// Namespace is where an arm's cases are stored.
func (b Bench) Namespace(arm Arm) string {
	return "eval-" + ledger.Hash([]byte(arm.Book.Version() + "\x00" + arm.Variant + "\x00" + b.Setting))[:10]
}

// run returns each arm's hearings, in the order of its cases.
func (b Bench) run(ctx context.Context, arms ...Arm) ([][]hearing, error) {
	if err := b.Before(ctx, arms...); err != nil {
		return nil, err
	}
	return b.runAnnounced(ctx, arms...)
}

func (b Bench) runAnnounced(ctx context.Context, arms ...Arm) ([][]hearing, error) {
	all := make([][]hearing, len(arms))
	for i, arm := range arms {
		// It is stored and not activated, so live cases never get it.
		if err := b.Bus.PutPlaybook(ctx, arm.Book.Version(), arm.Book.Bundle()); err != nil {
			return nil, err
		}
		all[i] = make([]hearing, len(arm.Cases))
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(b.Window)
	cases := client.New(b.Bus)
	for i, arm := range arms {
		for j, c := range arm.Cases {
			group.Go(func() (err error) {
				if all[i][j], err = b.hear(running, cases, arm, c); err == nil {
					b.Done()
				}
				return err
			})
		}
	}
	if err := group.Wait(); ctx.Err() == nil {
		return all, err
	}
	return nil, context.Cause(ctx)
}

func (b Bench) hear(ctx context.Context, cases *client.Client, arm Arm, c Case) (h hearing, err error) {
	// Without its label, a case that is labelled anew is not paid for again.
	h.Case, c.Expected = c, nil
	first, err := protocol.Open(arm.Book, b.Namespace(arm), c.Case, time.Now())
	if first.Ledger.Dated, first.Ledger.Inquiry = c.AsOf, c.Inquiry; err != nil {
		h.Result = ledger.Rejection(c.Case, err, time.Now())
		return h, nil
	}
	inArm := cases.In(first.Namespace)
	if err := b.open(ctx, inArm, first); err != nil {
		return h, fmt.Errorf("case %q: %w", c.ID, err)
	}
	if h.Result, err = inArm.Await(ctx, first.Playbook, c.ID); err != nil {
		return h, err
	}
	records, took, err := history(ctx, cases, first.Ref)
	if h.Took = took; arm.KeepRecords {
		h.Records = records
	}
	return h, err
}

// open leaves a stored case as it is. Retrying a failure would flatter the arm at each rerun.
func (b Bench) open(ctx context.Context, cases *client.Client, first ledger.Record) error {
	refusal := b.Bus.Open(ctx, first.Key(), first)
	if refusal == nil {
		return nil
	}
	stored, err := cases.Records(ctx, first.Playbook, first.ID)
	switch {
	case errors.Is(err, client.ErrNotFound):
		return refusal
	case err == nil && stored[0].Ledger.Status != ledger.Erased && stored[0].Ledger.Fingerprint != first.Ledger.Fingerprint:
		return errors.New("an earlier evaluation heard other content under this id: give it a new id, or start another with --run NAME")
	}
	return err
}

// history returns a case's records, and the time of its steps and its children's.
func history(ctx context.Context, cases *client.Client, ref ledger.Ref) (records []ledger.Record, took time.Duration, err error) {
	if records, err = cases.In(ref.Namespace).Records(ctx, ref.Playbook, ref.ID); err != nil {
		return nil, 0, err
	}
	for _, record := range records {
		took += time.Duration(record.Turn.TookMS) * time.Millisecond
	}
	for _, child := range records[len(records)-1].Ledger.Children {
		if child.Hash == "" {
			continue
		}
		_, more, err := history(ctx, cases, ref.In(child.Namespace))
		if took += more; err != nil {
			return nil, 0, err
		}
	}
	return records, took, nil
}
