package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cli/doctor"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type checkup struct {
	*app
	playbooks playbookFlags
	models    modelFlags

	books []*playbook.Playbook
	// served says that other processes may be working on the store, with their own models.
	served  bool
	faults  int
	printed error
}

func doctorCommand(a *app) *cobra.Command {
	c := &checkup{app: a}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the store, the playbooks and the models",
		Long: "Check the store, the playbooks and the models, and say what to do about each fault.\n" +
			"It sends one tiny prompt to each model, changes nothing, and exits with 2 on a fault.",
		Example: "  gavel doctor --playbook refunds.yaml --model-url URL --model NAME",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.playbooks.register(cmd)
	c.models.register(cmd)
	c.models.registerReader(cmd)
	a.offerJSON(cmd)
	return cmd
}

func (c *checkup) run(ctx context.Context) error {
	s := c.checkStore(ctx)
	c.checkPlaybooks(ctx, s)
	if s != nil {
		s.close()
	}
	c.checkModels(ctx)
	if c.faults > 0 {
		return fmt.Errorf("%s found", render.Count(c.faults, "fault"))
	}
	return c.printed
}

func (c *checkup) tell(findings ...doctor.Finding) {
	for _, finding := range findings {
		if finding.Level == doctor.Fault {
			c.faults++
		}
		c.printed = errors.Join(c.printed, c.print(finding, findingText(finding)))
	}
}

// checkStore returns nil if there is no store to be had.
func (c *checkup) checkStore(ctx context.Context) *store {
	if c.store.nats == "" && !server.HoldsStore(c.store.data) {
		c.tell(doctor.Found(doctor.OK, "store", "there is none in %s yet; `gavel decide` or `gavel serve` makes it", c.store.data))
		return nil
	}
	s, err := c.open(ctx, access{})
	if err != nil {
		finding := doctor.Found(doctor.Fault, "store", "%v", err)
		if c.store.nats != "" && !errors.Is(err, bus.ErrNoStore) {
			finding = finding.To("Check --nats and its credentials, and that the server runs with JetStream.")
		}
		c.tell(finding)
		return nil
	}
	if c.served = !s.unattended(); c.store.nats == "" {
		c.tell(doctor.Found(doctor.OK, "store", "embedded, in %s, as one copy; `gavel backup` makes another", c.store.data))
	} else {
		c.tell(doctor.Found(doctor.OK, "store", "reached through --nats"))
	}
	c.tell(doctor.Store(ctx, s.Bus, !c.served)...)
	return s
}

func (c *checkup) checkPlaybooks(ctx context.Context, s *store) {
	args := splitPlaybooks(c.playbooks.args...)
	if len(args) == 0 && s != nil {
		var err error
		if args, err = s.playbooks.Names(ctx); err != nil {
			c.tell(doctor.Found(doctor.Fault, "playbook", "%v", err))
		}
	}
	if len(args) == 0 {
		c.tell(doctor.Found(doctor.Warning, "playbook", "none to check").To("Pass --playbook FILE."))
	}
	for _, arg := range args {
		var book *playbook.Playbook
		var err error
		if s != nil && isPlaybookName(arg) {
			book, err = s.playbooks.Active(ctx, arg)
		} else {
			book, err = playbook.Load(arg)
		}
		if err != nil {
			c.tell(doctor.Found(doctor.Fault, "playbook", "%v", err))
			continue
		}
		c.books = append(c.books, book)
		c.tell(doctor.Found(doctor.OK, "playbook", "%s", render.Playbook(book)))
		c.tell(doctor.Tools(book, c.served)...)
		if !c.served {
			continue
		}
		if active, err := s.ActivePlaybook(ctx, book.Name); err == nil && active != book.Version() {
			c.tell(doctor.Found(doctor.Warning, "playbook", "new cases get version %.12s of %s, not this file", active, book.Name).To("Run `gavel playbook activate " + arg + "`."))
		}
	}
}

func (c *checkup) checkModels(ctx context.Context) {
	runner, err := c.models.runner()
	if err != nil {
		c.tell(doctor.Found(doctor.Fault, "model", "%v", err))
		return
	}
	var lacking []string
	for _, book := range c.books {
		if none, ok := errors.AsType[*gavel.NoModelError](gavel.Models{Model: runner.Default}.Require(ledger.Roles(), book)); ok {
			lacking = append(lacking, fmt.Sprintf("%s in playbook %s", strings.Join(none.Speakers, ", "), book.Name))
		}
		c.tell(doctor.Playbook(runner, book)...)
	}
	if len(c.books) == 0 && runner.Default.Model == "" {
		lacking = []string{"any role"}
	}
	for _, roles := range lacking {
		if c.served {
			c.tell(doctor.Found(doctor.Warning, "model", "none to probe for %s", roles).To("Pass the --model-url and --model that the workers use."))
		} else {
			c.tell(doctor.Found(doctor.Fault, "model", "none is configured for %s", roles).To(howToGetAModel))
		}
	}
	if slices.ContainsFunc(c.books, (*playbook.Playbook).UsesReader) {
		c.tell(doctor.Reader(c.models.reader))
	}
	c.tell(doctor.Models(ctx, runner, c.books)...)
}

// findingText sets out one of the doctor's findings, with what to do below it.
func findingText(finding doctor.Finding) string {
	level := string(finding.Level)
	if finding.Level == doctor.Fault {
		level = strings.ToUpper(level)
	}
	lead := fmt.Sprintf("%-*s  %-*s  ", len(doctor.Warning), level, len("playbook"), finding.Check)
	return lead + strings.ReplaceAll(render.Safe(strings.TrimSuffix(finding.Message+"\n"+finding.Fix, "\n")), "\n", "\n"+strings.Repeat(" ", len(lead))) + "\n"
}
