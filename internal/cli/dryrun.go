package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// submitDryRun says what submit would do. It stores no case and no playbook, and makes no data directory.
func submitDryRun(ctx context.Context, a *app, in *input, paths []string) error {
	if err := in.check(a, paths); err != nil {
		return err
	}
	var need access
	if need.create = a.store.nats == "" && !server.HoldsStore(a.store.data); need.create {
		empty, err := os.MkdirTemp("", "gavel-dry-run-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(empty) }() // It holds no case.
		a.store.data = empty
	}
	s, err := a.open(ctx, need)
	if errors.Is(err, client.ErrLimited) {
		return fmt.Errorf("--dry-run reads the stored cases: leave out --nats to check the files against --playbook alone: %w", err)
	} else if err != nil {
		return err
	}
	defer s.close()
	if err := in.playbooks.suppose(ctx, s); err != nil {
		return err
	}
	return a.forecast(ctx, s, in, paths)
}

// suppose is store with nothing saved.
func (p *playbookFlags) suppose(ctx context.Context, s *store) (err error) {
	if names := slices.DeleteFunc(slices.Clone(p.args), func(arg string) bool { return !isPlaybookName(arg) }); len(names) > 0 || len(p.files) == 0 {
		if p.all, err = s.activeBooks(ctx, names); err != nil {
			return err
		}
	}
	for _, book := range p.files {
		active, err := s.playbooks.Active(ctx, book.Name)
		if _, unknown := errors.AsType[playbooks.Unknown](err); unknown || s.hosting || s.unattended() {
			active = book
		} else if err != nil {
			return err
		}
		p.all = append(p.all, active)
	}
	if len(p.all) == 0 {
		return errNoPlaybook
	}
	return nil
}

func (a *app) forecast(ctx context.Context, s *store, in *input, paths []string) error {
	var reading batch.Reading
	in.placed = reading.Place
	rows := in.read(a, paths, func(name string) *playbook.Playbook {
		name = cmp.Or(name, in.playbooks.sole())
		if i := slices.IndexFunc(in.playbooks.all, func(book *playbook.Playbook) bool { return book.Name == name }); i >= 0 {
			return in.playbooks.all[i]
		}
		book, _ := s.playbooks.Active(ctx, name) // The row's forecast reports it.
		return book
	})
	var queued, blocked, known, rejected int
	c := s.client.As(in.submitter).Under(in.playbooks.all...)
	err := batch.Run(ctx, c, rows, batch.Options{Playbook: in.playbooks.sole(), DryRun: true}, func(row batch.Outcome) error {
		reading.Note(row)
		switch receipt := row.Receipt; {
		case row.Result.Status == ledger.Rejected:
			rejected++
			return a.print(row.Result, render.Result(row.Result))
		case receipt.Existing:
			known++
			return a.print(receipt, safeLine("%s  already stored: %s", receipt.ID, receipt.Status))
		default:
			if queued++; receipt.Forecast.Blocks != nil {
				blocked++
			}
			return a.print(receipt, safeLine("%s  %s", receipt.ID, foretold(receipt)))
		}
	})
	for _, column := range reading.Columns() {
		if column.Heading != "" {
			a.say("Column %q is read as %s: %s", column.Heading, column.Field, strings.Join(column.First, " | "))
		}
	}
	a.say("Nothing was stored. %d would be queued (%d of them then blocked), %d already stored, %d rejected.", queued, blocked, known, rejected)
	if err == nil && rejected > 0 {
		return errCases
	}
	return err
}

func foretold(receipt client.Receipt) string {
	text := "would be queued"
	if receipt.Amended {
		text = "would amend the blocked case"
	}
	if sought := receipt.Forecast.Sought; sought != nil {
		text += ", for a model to look for " + strings.Join(sought, ", ")
	}
	if blocks := receipt.Forecast.Blocks; blocks != nil {
		text += ", and then be blocked: " + strings.Join(blocks, "; ")
	}
	return text
}
