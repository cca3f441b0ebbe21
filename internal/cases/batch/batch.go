// Package batch puts files of cases through a client, many at a time, and reports on them in input order.
package batch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/internal/engine/inorder"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// submitting bounds the rows in memory.
	submitting = 64
	// window bounds the rows between the last one reported and the last one read.
	window = 16384
)

// Options says what to do with each row.
type Options struct {
	// Playbook is for rows that name none.
	Playbook string
	// Fallback means that Playbook is the server's default and not the submitter's choice.
	Fallback bool
	// Wait retries the cases that had failed, and waits until each case stops running.
	Wait bool
	// DryRun stores nothing, and says what would become of each row. It does not go with Wait.
	DryRun bool
	// CanClimb, if set, says whether to retry a stored case that is held after skipping a rung.
	CanClimb func(ledger.Result) bool
	// Read and Done, if set, are called as a row is read and as it is finished, from many goroutines.
	Read, Done func()
}

// Outcome is what became of one row.
type Outcome struct {
	Receipt client.Receipt
	// Result is set for a rejected row, and for every row under Options.Wait.
	Result ledger.Result
	// Stored means that the result is an earlier run's.
	Stored bool
	// Row is set in a dry run.
	Row files.Row
}

type pending struct {
	Outcome
	err  error
	done chan struct{}
}

// Run calls report for each row. If a file cannot be read to its end, the other
// rows still go on, and its error is returned last.
func Run(ctx context.Context, c *client.Client, rows iter.Seq2[files.Row, error], opts Options, report func(Outcome) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := make(chan *pending, window)
	var unreadable error
	// Nobody waits for the reader, which may be blocked on standard input.
	go func() {
		defer close(queue)
		unreadable = feed(ctx, c, rows, opts, queue)
	}()
	for {
		select {
		case row, more := <-queue:
			if !more {
				return unreadable
			}
			<-row.done
			if row.err == nil {
				row.err = report(row.Outcome)
			}
			if row.err != nil {
				return cmp.Or(context.Cause(ctx), row.err)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func feed(ctx context.Context, c *client.Client, rows iter.Seq2[files.Row, error], opts Options, queue chan<- *pending) (unreadable error) {
	var line inorder.Line
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, submitting)
	var to submitter = c
	if opts.DryRun {
		to = c.DryRun()
	}
	for row, err := range rows {
		if err != nil {
			unreadable = errors.Join(unreadable, err)
			continue
		}
		p := &pending{done: make(chan struct{})}
		select {
		case queue <- p:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		slots <- struct{}{}
		notify(opts.Read)
		// Of two contents under one id, the first must win.
		submit := line.Join(row.Case.ID, func() { p.submit(ctx, to, row, opts) })
		running.Go(func() {
			submit()
			<-slots
			if opts.Wait && p.err == nil && p.Result.Status != ledger.Rejected {
				p.Result, p.Stored, p.err = Await(ctx, c, p.Receipt, opts.CanClimb)
			}
			if p.err == nil {
				notify(opts.Done)
			}
			close(p.done)
		})
	}
	return unreadable
}

func notify(hook func()) {
	if hook != nil {
		hook()
	}
}

func (p *pending) submit(ctx context.Context, c submitter, row files.Row, opts Options) {
	if opts.DryRun {
		p.Row = row
	}
	if opts.Fallback && row.Err == nil {
		if row.Case.Playbook, p.err = c.PlaybookFor(ctx, row.Case, opts.Playbook); p.err != nil {
			return
		}
	}
	row.Case.Playbook = cmp.Or(row.Case.Playbook, opts.Playbook)
	refusal := row.Err
	if refusal == nil {
		p.Receipt, refusal = c.Submit(ctx, row.Case)
		if !errors.Is(refusal, client.ErrRejected) && !errors.Is(refusal, client.ErrFull) {
			p.err = refusal
			return
		}
	}
	row.Case.Playbook = cmp.Or(p.Receipt.Playbook, row.Case.Playbook)
	p.Result = ledger.Rejection(row.Case, refusal, time.Now().UTC())
	p.Result.File, p.Result.Line = row.File, row.Line
}

// Await waits until a submitted case stops running, after retrying it if it had failed or can climb.
// Stored means that the result is an earlier run's.
func Await(ctx context.Context, c *client.Client, receipt client.Receipt, canClimb func(ledger.Result) bool) (result ledger.Result, stored bool, err error) {
	if receipt.Status != ledger.Failed {
		result, err = c.Await(ctx, receipt.Playbook, receipt.ID)
		if err != nil || receipt.Status != ledger.NeedsReview || canClimb == nil || !canClimb(result) {
			return result, receipt.Status != ledger.Running, err
		}
	}
	// Someone else may have retried it meanwhile.
	if _, err = c.Retry(ctx, receipt.Playbook, receipt.ID, ledger.Act{Reason: "submitted again"}); err == nil || errors.Is(err, client.ErrWrongStatus) {
		result, err = c.Await(ctx, receipt.Playbook, receipt.ID)
	}
	return result, false, err
}
