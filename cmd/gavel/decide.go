package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/batch"
	"github.com/gavel/gavel/internal/doctor"
	"github.com/gavel/gavel/internal/render"
	"github.com/gavel/gavel/internal/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

type decide struct {
	*app
	input
	models   modelFlags
	fresh    bool
	patience batch.Patience

	runner   roles.Runner
	progress *progress
}

func decideCommand(a *app) *cobra.Command {
	d := &decide{app: a}
	cmd := &cobra.Command{
		Use:   "decide FILE... --playbook FILE",
		Short: "Submit cases, wait, and print the results",
		Long: "Submit cases, wait, and print the results in input order. A FILE is JSON Lines, JSON, CSV, TSV or xlsx; - is standard input.\n\n" +
			"It runs an embedded server and every role, unless --nats is set or `gavel serve` owns the data directory.\n" +
			"A rerun resumes, retries failed cases and pays for nothing twice.",
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, files []string) error { return d.run(cmd.Context(), files) },
	}
	d.register(cmd)
	d.models.register(cmd)
	d.models.registerConcurrency(cmd)
	a.offerJSON(cmd)
	a.offerCSV(cmd)
	cmd.Flags().BoolVar(&d.fresh, "fresh", false, "decide again, in a new namespace that publishes no events")
	cmd.Flags().DurationVar(&d.patience.Limit, "patience", 20*time.Second,
		fmt.Sprintf("how long a model may stay unavailable before the run ends; a throttle gets %d times as long", batch.ThrottleFactor))
	return cmd
}

func (d *decide) run(ctx context.Context, files []string) (err error) {
	if err := d.check(d.app, files); err != nil {
		return err
	}
	if d.patience.Limit < 0 {
		return errors.New("--patience cannot be negative")
	}
	if d.runner, err = d.models.runner(); err != nil {
		return err
	}
	if d.store.nats == "" && !bus.HoldsStore(d.store.data) {
		if err := requireModels(d.runner, d.playbooks.files, ledger.Roles()); err != nil {
			return err
		}
	}
	if d.fresh {
		d.store.namespace = "fresh-" + strings.ToLower(rand.Text()[:8])
		d.say("Deciding afresh, with no events. To read or resume these cases, pass --namespace %s.", d.store.namespace)
	}
	d.progress = startProgress(d.stderr)
	defer d.progress.stop()
	d.stderr = d.progress
	if err := d.startLog(false); err != nil {
		return err
	}
	s, err := d.input.open(ctx, d.app, true)
	if err != nil {
		return err
	}
	defer s.close()
	if s.hosting {
		if err := requireModels(d.runner, d.playbooks.all, ledger.Roles()); err != nil {
			return err
		}
	} else if d.runner.Default.Model != "" {
		d.say("Other processes serve this store, with their own models.")
	}

	ctx, end := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer end(nil)
	background.Go(func() { d.work(ctx, s, end) })
	background.Go(func() {
		doctor.WatchQueues(ctx, s.Bus,
			func(queues []bus.Backlog) { d.progress.update(func() { d.progress.Queues = queues }) },
			func(problem string) { d.say("Waiting: %s.", problem) })
	})
	return d.await(ctx, s, files)
}

// work runs the roles from the moment that this process is the data directory's host.
func (d *decide) work(ctx context.Context, s *store, end context.CancelCauseFunc) {
	if s.dir == nil {
		return
	}
	if hosting, err := s.dir.Host(ctx); !hosting {
		end(err)
		return
	}
	runner := d.runner
	runner.Client = model.NewClient(model.Options{OnState: func(endpoint string, down bool, cause string) {
		if down {
			d.say("Waiting for %s: %s", endpoint, cause)
		}
	}})
	worker.Run(ctx, s.Bus, worker.Options{
		Roles: ledger.Roles(), Runner: runner, Concurrency: d.models.concurrency,
		Drain: usualDrain, Playbook: d.playbooks.sole(), Log: d.log,
		Observe: func(report worker.Report) {
			d.progress.update(func() { d.progress.Calls += report.Usage.Calls })
			// A juror's outage holds its own case in the end, so the run can go on.
			ours := slices.ContainsFunc(d.playbooks.all, func(book *playbook.Playbook) bool { return book.Name == report.Playbook })
			if !ours || report.Outage != nil && report.Task.PatienceMS > 0 {
				return
			}
			if err := d.patience.Note(report.Usage, report.Outage, time.Now()); err != nil {
				end(fmt.Errorf("%w\nThe cases are stored: %s", err, d.howToResume()))
			}
		},
	})
}

func (d *decide) howToResume() string {
	if d.fresh {
		return "to resume, run the command again with --namespace " + d.store.namespace + " in place of --fresh"
	}
	return "run the same command again to resume"
}

func (d *decide) await(ctx context.Context, s *store, files []string) error {
	p := d.progress
	summary := batch.Summary{Playbooks: d.playbooks.all}
	if s.hosting {
		summary.Models = d.runner.Models
	}
	report := func(result ledger.Result) error { return d.print(result, render.Result(result)+"\n") }
	if d.csv {
		table := render.NewCSV(d.stdout, d.playbooks.all)
		if err := table.Begin(); err != nil {
			return err
		}
		report = table.Write
	}
	rows := d.rows(ctx, d.app, s, files)
	var shadowed []ledger.Ref
	err := batch.Run(ctx, s.client, rows, batch.Options{
		Playbook: d.playbooks.sole(), Wait: true,
		Read: func() { p.update(func() { p.Read++ }) },
		Done: func() { p.update(func() { p.Done++ }) },
	}, func(outcome batch.Outcome) (err error) {
		summary.Add(outcome)
		if r := outcome.Result; s.hosting && d.mayHaveShadow(r) {
			shadowed = append(shadowed, ledger.Ref{Playbook: r.Playbook, ID: r.ID})
		}
		p.aside(func() { err = report(outcome.Result) })
		return err
	})
	if err == nil && len(shadowed) > 0 {
		d.say("Finishing any shadow debates.")
		err = awaitShadows(ctx, s, shadowed)
	}
	p.stop()
	for _, line := range summary.Lines() {
		d.say("%s", line)
	}
	if errors.Is(err, context.Canceled) {
		if s.hosting {
			d.say("Storing the answers under way; interrupt again to leave at once.")
		}
		return fmt.Errorf("%w; what was accepted is stored: %s", errInterrupted, d.howToResume())
	}
	if err == nil && summary.Troubled() {
		return errCases
	}
	return err
}

func (d *decide) mayHaveShadow(result ledger.Result) bool {
	return slices.ContainsFunc(d.playbooks.all, func(book *playbook.Playbook) bool {
		return book.Name == result.Playbook && book.Prefilter.Shadow > 0 && result.Route == book.Prefilter.LowRoute
	})
}

// awaitShadows keeps the roles running, since no other process will.
func awaitShadows(ctx context.Context, s *store, originals []ledger.Ref) error {
	s.AwaitOutbox(ctx) // It opens the shadows.
	for _, original := range originals {
		if _, err := s.client.In(ledger.Shadow).Await(ctx, original.Playbook, original.ID); err != nil && !errors.Is(err, client.ErrNotFound) {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}
