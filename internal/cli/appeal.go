package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
)

// superseding is what appeal and correct share.
type superseding struct {
	*app
	playbook playbookChoice
	act      ledger.Act
	against  string
}

func (u *superseding) register(cmd *cobra.Command) {
	u.playbook.register(cmd)
	registerAct(cmd, &u.act)
	u.offerJSON(cmd)
	cmd.Flags().StringVar(&u.against, "against", "", "refuse unless the verdict in force is that of the case `ID`")
}

func (u *superseding) run(ctx context.Context, id string, open func(ctx context.Context, s *store, playbook string) (ledger.Result, error)) error {
	if strings.TrimSpace(u.act.By) == "" || strings.TrimSpace(u.act.Reason) == "" {
		return errors.New("say who does this and why, with --by NAME and --reason TEXT")
	}
	return u.withCase(ctx, u.playbook, id, func(ctx context.Context, s *store, playbook, _ string) error {
		result, err := open(ctx, s, playbook)
		if err != nil {
			return err
		}
		defer u.sayWhatIsLeft(s, result)
		return u.print(result, render.Result(result))
	})
}

func appealCommand(a *app) *cobra.Command {
	u, exhibits := &superseding{app: a}, &amend{}
	cmd := &cobra.Command{
		Use:   "appeal ID",
		Short: "Have a verdict heard again",
		Long: "Have the verdict in force on a case heard again, as a new case under the same version of its playbook.\n" +
			"With no new evidence it goes to a person. Nobody who had a part in the verdict can decide the appeal.\n" +
			"It needs --by and --reason. The same appeal again changes nothing, and prints where it stands.",
		Example: "  gavel appeal r-1002 --by cleo --reason 'The customer says it never fell.' --evidence 'inspection-2=No impact damage.'",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			evidence, err := exhibits.evidence()
			if err != nil {
				return err
			}
			return u.run(cmd.Context(), args[0], func(ctx context.Context, s *store, playbook string) (ledger.Result, error) {
				return s.client.Appeal(ctx, playbook, args[0], ledger.Appeal{Act: u.act, Evidence: evidence, Against: u.against})
			})
		},
	}
	u.register(cmd)
	exhibits.registerEvidence(cmd)
	return cmd
}

func correctCommand(a *app) *cobra.Command {
	u, verdict := &superseding{app: a}, &verdictFlags{}
	cmd := &cobra.Command{
		Use:   "correct ID [OUTCOME]",
		Short: "Replace a wrong verdict with your own",
		Long: "Replace the verdict in force on a case with your own, as a new case. Its event gives the change in each amount.\n" +
			"It is checked as an override is, and one that meets a limit of the playbook waits for another person's approval.\n" +
			"It needs --by and --reason. The same correction again changes nothing.",
		Example: "  gavel correct r-1001 refund --output amount=49.90 --cite policy:3.3 --by ana --reason 'None is in stock.'",
		Args:    takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			outputs, citations, err := verdict.read()
			if err != nil {
				return err
			}
			return u.run(cmd.Context(), args[0], func(ctx context.Context, s *store, playbook string) (ledger.Result, error) {
				return s.client.Correct(ctx, playbook, args[0], ledger.Correction{
					Act: u.act, Outcome: strings.Join(args[1:], ""), Outputs: outputs, Decision: verdict.decision, Citations: citations, Against: u.against,
				})
			})
		},
	}
	u.register(cmd)
	verdict.register(cmd)
	return cmd
}

// verdictFlags give a person's own verdict.
type verdictFlags struct {
	decision         string
	outputs, sources []string
}

func (v *verdictFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&v.decision, "decision", "", "your verdict in words, which are published; --reason is internal")
	flags.StringArrayVar(&v.outputs, "output", nil, "one of your verdict's outputs: `NAME=VALUE`")
	flags.StringArrayVar(&v.sources, "cite", nil, "a `SOURCE` that your verdict rests on, such as policy:3.2")
}

func (v *verdictFlags) read() (outputs map[string]any, citations []ledger.Citation, err error) {
	for _, source := range v.sources {
		citations = append(citations, ledger.Citation{Source: source})
	}
	outputs, err = parseValues("--output", v.outputs)
	return outputs, citations, err
}

// sayWhatIsLeft warns that an act on a data directory has nobody to follow it up.
func (a *app) sayWhatIsLeft(s *store, result ledger.Result) {
	if next := "publishes the event"; s.unattended() {
		if result.Status == ledger.Running {
			next = "carries the case on"
		}
		a.say("Nothing is running on %s: the next `gavel decide` or `gavel serve` %s.", a.store.data, next)
	}
}
