package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type decide struct {
	hosting
	fresh bool
	ci    ciFlags
}

func decideCommand(a *app) *cobra.Command {
	d := &decide{hosting: hosting{app: a}}
	cmd := &cobra.Command{
		Use:   "decide FILE... --playbook FILE",
		Short: "Submit cases, wait, and print the results",
		Long: "Submit cases, wait, and print the results in input order. A FILE is JSON Lines, JSON, CSV, TSV or xlsx; - is standard input.\n\n" +
			"It runs an embedded server and every role, unless --nats is set or `gavel serve` owns the data directory.\n" +
			"A rerun resumes, retries failed cases and pays for nothing twice.",
		Example: "  gavel decide claims.csv --playbook returns.yaml\n" +
			"  git diff main... | gavel decide - --diff --playbook review.yaml --fail-on request_changes --sarif out.sarif",
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, files []string) error { return d.run(cmd.Context(), files) },
	}
	d.register(cmd)
	d.registerSubmitter(cmd)
	d.ci.register(cmd)
	a.offerJSON(cmd)
	a.offerCSV(cmd)
	cmd.Flags().BoolVar(&d.fresh, "fresh", false, "decide again, in a new namespace that publishes no events")
	return cmd
}

func (d *decide) run(ctx context.Context, files []string) (err error) {
	if err := d.check(d.app, files); err != nil {
		return err
	}
	if err := d.ci.check(files, d.encoding); err != nil {
		return err
	}
	if err := d.start(); err != nil {
		return err
	}
	if d.store.nats == "" && !server.HoldsStore(d.store.data) {
		if err := requireModels(d.given, d.playbooks.files, ledger.Roles()); err != nil {
			return err
		}
	}
	if d.howToResume = "run the same command again to resume"; d.fresh {
		d.store.namespace = "fresh-" + strings.ToLower(rand.Text()[:8])
		d.say("Deciding afresh, with no events. To read or resume these cases, pass --namespace %s.", d.store.namespace)
		d.howToResume = "to resume, run the command again with --namespace " + d.store.namespace + " in place of --fresh"
	}
	s, err := d.input.open(ctx, d.app, access{host: true, models: d.given})
	if err != nil {
		return err
	}
	defer s.close()
	ctx, stop := d.attend(ctx, s)
	defer stop()
	began := s.Now()
	if err := d.serve(s, d.playbooks.all); err != nil {
		return err
	}
	return d.ci.finish(d.app, d.await(ctx, s, files, began))
}

func (d *decide) await(ctx context.Context, s *store, files []string, began time.Time) error {
	p := d.progress
	summary := batch.Summary{Playbooks: d.playbooks.all}
	if s.hosting {
		summary.Models, summary.Began = d.runner.Models, began
	}
	report := func(result ledger.Result) error { return d.print(result, render.Result(result)+"\n") }
	if d.csv {
		table := render.NewCSV(d.stdout, d.playbooks.all)
		if err := table.Begin(); err != nil {
			return err
		}
		report = table.Write
	}
	rows, report, err := d.ci.wrap(d.app, d.playbooks.all, d.rows(ctx, d.app, s, files), report)
	if err != nil {
		return err
	}
	var shadowed []ledger.Ref
	err = batch.Run(ctx, s.client, rows, batch.Options{
		Playbook: d.playbooks.sole(), Wait: true,
		CanClimb: func(result ledger.Result) bool { return s.hosting && d.canClimb(result) },
		Read:     func() { p.update(func() { p.Read++ }) },
		Done:     func() { p.update(func() { p.Done++ }) },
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
		d.finishing.Store(true)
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
		return fmt.Errorf("%w; what was accepted is stored: %s", errInterrupted, d.howToResume)
	}
	if err == nil && summary.Troubled() {
		return errCases
	}
	return err
}

// canClimb reports whether this process has a reader or a model that a held case went without.
func (d *decide) canClimb(result ledger.Result) bool {
	i := slices.IndexFunc(d.playbooks.all, func(book *playbook.Playbook) bool { return book.Version() == result.PlaybookVersion })
	return i >= 0 && d.runner.CanGoOn(d.playbooks.all[i], result)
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
