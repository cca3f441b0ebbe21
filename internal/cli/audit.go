package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func auditCommand(a *app) *cobra.Command {
	var choice playbookChoice
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Measure how often released verdicts are wrong",
		Long: "Give the error rate of each playbook version that has `audit: {sample: SHARE}`, by route, rule and finding, in cases\n" +
			"and in money. The figures come from people who decide sampled cases without seeing the verdict. Intervals are 95%.",
		Example: "  gavel audit\n  gavel audit next --by ana",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBooks(cmd.Context(), choice, func(s *store, x *index.Index, books []*playbook.Playbook) error {
				rates, err := s.samples(x).ErrorRates(cmd.Context(), books)
				if err == nil && len(rates) == 0 {
					a.say("Nothing is audited: add `audit: {sample: 0.02}` to a playbook.")
				}
				for _, rate := range rates {
					err = cmp.Or(err, a.print(rate, render.ErrorRate(rate)))
				}
				return err
			})
		},
	}
	choice.register(cmd)
	a.offerJSON(cmd)
	cmd.AddCommand(nextSampleCommand(a), sampleFileCommand(a), answerCommand(a), resumeRouteCommand(a), auditLabelsCommand(a))
	return cmd
}

// withBooks runs work on the active version of the playbook that was chosen, or of every one.
func (a *app) withBooks(ctx context.Context, choice playbookChoice, work func(*store, *index.Index, []*playbook.Playbook) error) error {
	name, err := choice.name()
	if err != nil {
		return err
	}
	var names []string
	if name != "" {
		names = []string{name}
	}
	return a.with(ctx, func(s *store) error {
		books, err := s.activeBooks(ctx, names)
		if err != nil {
			return err
		}
		return s.withIndex(ctx, func(x *index.Index) error { return work(s, x, books) })
	})
}

func (s *store) samples(x *index.Index) sampling.Reader {
	return sampling.Reader{Index: x, Client: s.engine.Client, Playbooks: s.playbooks}
}

func nextSampleCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var by string
	cmd := &cobra.Command{
		Use:   "next",
		Short: "Take the oldest sample, to decide it without seeing the verdict",
		Long: "Take the oldest sample that no other auditor has, and print its policy, facts and evidence.\n" +
			"You get the same one until you answer it. After 30 minutes another auditor may be given it.",
		Example: "  gavel audit next --by ana",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			name, err := choice.name()
			if err != nil {
				return err
			}
			if by == "" {
				return errors.New("say who is auditing, with --by NAME")
			}
			return a.with(cmd.Context(), func(s *store) error {
				if name != "" {
					if _, err := s.playbooks.Active(cmd.Context(), name); err != nil {
						return err
					}
				}
				sample, err := s.client.NextSample(cmd.Context(), name, by)
				if errors.Is(err, client.ErrNoSample) {
					a.say("No sample is waiting.")
					return nil
				}
				if err != nil {
					return err
				}
				return a.print(sample, render.Sample(sample, by))
			})
		},
	}
	choice.register(cmd)
	a.offerJSON(cmd)
	cmd.Flags().StringVar(&by, "by", "", "`NAME` of the auditor, for the record")
	return cmd
}

func sampleFileCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var by string
	var force bool
	cmd := &cobra.Command{
		Use:     "file SAMPLE EXHIBIT FILE",
		Short:   "Save an original from the sample that you have taken",
		Example: "  gavel audit file s-3f9c1b2d4e5f6a70 photo photo.jpg --by ana",
		Args:    takes(3, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.store.namespace = ledger.Samples
			return a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				_, data, err := s.client.SampleFile(ctx, playbook, id, by, args[1])
				if err != nil {
					return err
				}
				return writeWhole(args[2], force, func(w io.Writer) error { _, err := w.Write(data); return err })
			})
		},
	}
	choice.register(cmd)
	cmd.Flags().StringVar(&by, "by", "", "`NAME` of the auditor")
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func answerCommand(a *app) *cobra.Command {
	var (
		choice  playbookChoice
		act     ledger.Act
		answer  ledger.SampleAnswer
		outputs []string
	)
	cmd := &cobra.Command{
		Use:   "answer SAMPLE [OUTCOME]",
		Short: "Answer the sample that you have taken",
		Long:  "Give your own outcome and outputs for a sample. The answer is final, and you then see what was released.",
		Example: "  gavel audit answer s-3f9c1b2d4e5f6a70 replace --output amount=59.90 --by ana\n" +
			"  gavel audit answer s-3f9c1b2d4e5f6a70 --undecidable --reason 'The report is of another kettle.' --by ana",
		Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if answer.By, answer.Reason = act.By, act.Reason; act.By == "" {
				return errors.New("say who is auditing, with --by NAME")
			}
			if len(args) == 2 {
				answer.Outcome = args[1]
			}
			if answer.Outputs, err = parseValues("--output", outputs); err != nil {
				return err
			}
			a.store.namespace = ledger.Samples
			err = a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				comparison, err := s.client.AnswerSample(ctx, playbook, id, answer)
				if err != nil {
					return err
				}
				return a.print(comparison, render.Comparison(playbook, comparison))
			})
			if errors.Is(err, client.ErrNotFound) {
				return fmt.Errorf("there is no sample %q: `gavel audit next` gives you one", args[0])
			}
			return err
		},
	}
	choice.register(cmd)
	registerAct(cmd, &act)
	a.offerJSON(cmd)
	cmd.Flags().StringArrayVar(&outputs, "output", nil, "one of the outputs that the sample asks for: `NAME=VALUE`")
	cmd.Flags().BoolVar(&answer.Undecidable, "undecidable", false, "the evidence does not settle the case, so the verdict counts as wrong; needs --reason")
	return cmd
}

func resumeRouteCommand(a *app) *cobra.Command {
	var (
		choice  playbookChoice
		act     ledger.Act
		version string
	)
	cmd := &cobra.Command{
		Use:     "resume ROUTE",
		Short:   "Let a paused route release verdicts again",
		Long:    "Let a route that its error rate has paused release verdicts again. Its test starts afresh, and the cases that it held stay held.",
		Example: "  gavel audit resume rules --by ana --reason 'The scanner that garbled the reports is fixed.'",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := choice.name()
			if err != nil {
				return err
			}
			if act.By == "" || act.Reason == "" {
				return errors.New("resuming a route needs --by NAME and --reason TEXT")
			}
			return a.with(cmd.Context(), func(s *store) error {
				book, err := s.playbooks.Active(cmd.Context(), name)
				if err != nil {
					return err
				}
				state, err := s.client.ResumeRoute(cmd.Context(), book.Name, cmp.Or(version, book.Version()), args[0], act)
				if err != nil {
					return err
				}
				return a.print(state, safeLine("%s", render.RouteState(state)))
			})
		},
	}
	choice.register(cmd)
	registerAct(cmd, &act)
	a.offerJSON(cmd)
	cmd.Flags().StringVar(&version, "playbook-version", "", "`VERSION` as `gavel audit` prints it (default the active one)")
	return cmd
}

func auditLabelsCommand(a *app) *cobra.Command {
	var choice playbookChoice
	cmd := &cobra.Command{
		Use:   "labels",
		Short: "Print the audited cases, labelled for gavel eval",
		Long: "Print each audited case as a line of JSON, with its auditor's answer under `expected`.\n" +
			"The lines hold the cases' text, masked fields too, and a later `gavel erase` does not reach them.",
		Example: "  gavel audit labels --playbook refunds > audited.jsonl\n  gavel eval audited.jsonl --playbook playbook.yaml",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBooks(cmd.Context(), choice, func(s *store, x *index.Index, books []*playbook.Playbook) (err error) {
				count := 0
				for _, book := range books {
					err = cmp.Or(err, s.samples(x).Labels(cmd.Context(), book.Name, func(c ledger.Case) error {
						line, err := render.JSON(c)
						if count++; err == nil {
							_, err = io.WriteString(a.stdout, line)
						}
						return err
					}))
				}
				a.say("%s.", render.Count(count, "labelled case"))
				return err
			})
		},
	}
	choice.register(cmd)
	return cmd
}
