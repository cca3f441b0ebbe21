package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cli/draft"
	"github.com/gavel/gavel/pkg/playbook"
)

// mostSampleCases is enough to see each fact's type and each enum's values.
const mostSampleCases = 5000

type drafting struct {
	*app
	draft.Options
	models modelFlags
	in     input
	cases  string
}

func draftCommand(a *app) *cobra.Command {
	d := &drafting{app: a}
	cmd := &cobra.Command{
		Use:   "draft POLICY... -o DIR",
		Short: "Have a chat model draft a playbook from a policy",
		Long: "Have a chat model draft a playbook from a policy: fields, findings, rules and tests, each tied to its clause.\n\n" +
			"Code checks and tests the draft and hands the faults back, then compares it with a second draft. DIR gets the playbook,\n" +
			"a copy of the policy, and notes with the open questions. A draft holds every verdict until you remove `draft: true`.\n" +
			"A rerun pays for nothing twice, and overwrites nothing that you wrote. It exits with 1 if faults remain or a cap was reached.",
		Example: "  gavel playbook draft policy.md --cases claims.csv -o returns --model-url http://127.0.0.1:11434/v1 --model qwen3:4b",
		Args:    takes(1, -1),
		RunE:    func(cmd *cobra.Command, files []string) error { return d.run(cmd.Context(), files) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&d.Dir, "output", "o", "", "the `DIR` to write, whose name the playbook takes")
	flags.StringVar(&d.cases, "cases", "", "a `FILE` of cases. The model sees only the names and types of their facts, the values of enums, and the ids of their exhibits")
	flags.StringSliceVar(&d.Outcomes, "outcomes", nil, "the outcomes' `NAMES`, with commas (default: the model names them)")
	flags.IntVar(&d.Repairs, "repairs", 3, "the most rounds in which faults are handed back")
	flags.IntVar(&d.MaxCalls, "max-calls", 300, "the most model calls in this run")
	flags.IntVar(&d.MaxOutputTokens, "max-output-tokens", 0, "begin no call once the model has written this many tokens in this run (default: no cap)")
	flags.DurationVar(&d.Patience, "patience", time.Minute, "how long to wait for a model that does not answer")
	d.models.register(cmd)
	d.in.registerEncoding(cmd)
	a.offerJSON(cmd)
	return cmd
}

func (d *drafting) run(ctx context.Context, policy []string) error {
	if err := d.prepare(policy); err != nil {
		return err
	}
	report, err := draft.Write(ctx, d.Options)
	if report.Usage.Calls+report.Reused.Calls > 0 {
		defer func() {
			d.say("This run: %s.", render.Usage(report.Usage))
			if report.Reused.Calls > 0 {
				d.say("Used again from earlier runs: %s.", render.Usage(report.Reused))
			}
		}()
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		if err != nil {
			return fmt.Errorf("%w\nThe replies so far are kept in %s: run the same command again to go on", err, d.Dir)
		}
	}
	if err != nil {
		return err
	}
	if err := d.print(report, report.Text()); err != nil {
		return err
	}
	d.say("Wrote %s, with these notes beside it. It holds every verdict until you remove `draft: true`.", report.Playbook)
	if report.Unfinished() {
		return errCases
	}
	return nil
}

func (d *drafting) prepare(policy []string) error {
	runner, err := d.models.runner()
	switch {
	case err != nil:
		return err
	case d.Dir == "":
		return errors.New("say where the draft goes with -o DIR")
	case runner.Default.Model == "":
		return errors.New("a draft needs a chat model.\n" + howToGetAModel)
	case d.MaxCalls < 1 || d.Repairs < 0 || d.MaxOutputTokens < 0:
		return errors.New("--max-calls must be at least 1, and --repairs and --max-output-tokens cannot be negative")
	}
	dir, err := filepath.Abs(d.Dir)
	if err != nil {
		return err
	}
	if d.Name = strings.ToLower(strings.ReplaceAll(filepath.Base(dir), " ", "-")); !isPlaybookName(d.Name) || d.Name == "_" || len(d.Name) > 64 {
		d.Name = "draft"
	}
	d.Policy, d.Model, d.Say = policy, runner.Default, d.say
	for i, name := range d.Outcomes {
		d.Outcomes[i] = strings.TrimSpace(name)
	}
	return d.readCases()
}

func (d *drafting) readCases() error {
	if d.cases == "" {
		return nil
	}
	for row, err := range d.in.read(d.app, []string{d.cases}, func(string) *playbook.Playbook { return nil }) {
		if err != nil {
			return err
		}
		if row.Err != nil {
			d.say("%s:%d is passed over: %v", row.File, row.Line, row.Err)
		} else if d.Cases = append(d.Cases, row.Case); len(d.Cases) == mostSampleCases {
			break
		}
	}
	if len(d.Cases) == 0 {
		return fmt.Errorf("%s has no case to learn the facts from", d.cases)
	}
	return nil
}
