package client

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Forecast is what the gate would make of a submission.
type Forecast struct {
	// Blocks says why it would block the case, and Missing names the fields at fault.
	Blocks  []string `json:"blocks,omitempty"`
	Missing []string `json:"missing,omitempty"`
	// Sought lists the absent facts that a model would first look for in the text.
	Sought []string `json:"sought,omitempty"`
	// Values has the submission's own facts that the gate would write in another way, by dotted path.
	Values map[string]any `json:"-"`
}

// Under returns a client that gives new cases these versions of their playbooks, whichever are active.
// Except in a DryRun, they must be stored.
func (c *Client) Under(books ...*playbook.Playbook) *Client {
	other := *c
	other.pinned = books
	return &other
}

// bookFor returns the playbook that a new case gets.
func (c *Client) bookFor(ctx context.Context, name string) (*playbook.Playbook, error) {
	switch i := slices.IndexFunc(c.pinned, func(book *playbook.Playbook) bool { return book.Name == name }); {
	case i < 0:
		return c.playbooks.Active(ctx, name)
	case c.unwritten != nil:
		return c.pinned[i], nil
	default:
		return c.playbooks.Version(ctx, c.pinned[i].Version())
	}
}

// DryRun says what would become of submissions. It stores nothing, and publishes no event.
type DryRun struct {
	client *Client
	// seen has the fingerprint of each case that it would have stored, by key.
	seen sync.Map
}

// DryRun begins a run, in which each submission counts as stored for the later ones.
func (c *Client) DryRun() *DryRun { return &DryRun{client: c} }

// trial returns a client that keeps the record which it would write.
func (d *DryRun) trial() *Client {
	trial := *d.client
	trial.unwritten = &ledger.Record{}
	return &trial
}

// PlaybookFor is as Client's.
func (d *DryRun) PlaybookFor(ctx context.Context, submitted ledger.Case, fallback string) (string, error) {
	return d.trial().PlaybookFor(ctx, submitted, fallback)
}

// Submit answers as Client's would. A case that would go to the gate has a Forecast.
func (d *DryRun) Submit(ctx context.Context, submitted ledger.Case) (Receipt, error) {
	trial := d.trial()
	receipt, err := trial.Submit(ctx, submitted)
	if err != nil || receipt.Existing {
		return receipt, err
	}
	record := *trial.unwritten
	fingerprint, _ := submitted.Fingerprint() // It has been admitted.
	switch earlier, repeated := d.seen.LoadOrStore(record.Key(), fingerprint); {
	case repeated && earlier == fingerprint:
		receipt.Existing, receipt.Amended = true, false
		return receipt, nil
	case repeated:
		return Receipt{ID: receipt.ID, Playbook: receipt.Playbook, Status: ledger.Rejected}, conflict(errors.New("an earlier row has this id and other content"))
	}
	book, err := trial.bookFor(ctx, receipt.Playbook)
	if err == nil && book.Version() != record.PlaybookVersion {
		book, err = trial.playbooks.Version(ctx, record.PlaybookVersion)
	}
	if err == nil {
		receipt.Forecast, err = forecast(book, record, submitted)
	}
	return receipt, err
}

// write stores a record 0. A dry run only fails as that would.
func (c *Client) write(ctx context.Context, first ledger.Record) error {
	if c.unwritten == nil {
		return c.bus.Open(ctx, first.Key(), first)
	}
	*c.unwritten = first
	_, err := c.bus.Head(ctx, first.Key())
	if errors.Is(err, bus.ErrNotFound) {
		return nil
	} else if err == nil {
		return bus.ErrConflict
	}
	return err
}

// writeSuccessor is write for a case that supersedes a stored one.
func (c *Client) writeSuccessor(ctx context.Context, first ledger.Record) error {
	if c.unwritten == nil {
		return c.bus.OpenSuccessor(ctx, first)
	}
	*c.unwritten = first
	_, err := c.bus.SuccessorOf(ctx, first.Superseded().Key())
	if errors.Is(err, bus.ErrNotFound) {
		return nil
	} else if err == nil {
		return bus.ErrSuperseded
	}
	return err
}

func forecast(book *playbook.Playbook, record ledger.Record, submitted ledger.Case) (*Forecast, error) {
	view := caseview.Of(book, *record.Case, record.Ledger)
	report, err := view.Admit()
	f := &Forecast{Values: map[string]any{}}
	// An amended case has facts from before, which are not this submitter's to see.
	maps.Copy(f.Values, report.Values)
	maps.DeleteFunc(f.Values, func(path string, _ any) bool { return gate.Given(submitted, path) == nil })
	extracting := slices.ContainsFunc(record.Ledger.Pending, func(task ledger.Task) bool { return task.Step != ledger.StepGate })
	for _, problem := range report.Problems {
		if fields := problem.Fields; extracting && len(fields) == 1 && slices.Contains(book.Extract.Fields, fields[0]) && gate.Given(view.Case, fields[0]) == nil {
			f.Sought = append(f.Sought, fields[0])
			continue
		}
		f.Blocks = append(f.Blocks, problem.Message)
		for _, field := range problem.Fields {
			if !slices.Contains(f.Missing, field) {
				f.Missing = append(f.Missing, field)
			}
		}
	}
	return f, err
}
