package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

type review struct {
	*app
	playbook playbookChoice
	act      ledger.Act
	verdict  verdictFlags
	takeOver bool
}

func reviewCommand(a *app) *cobra.Command {
	r := &review{app: a}
	cmd := &cobra.Command{
		Use:   "review [ID [find NAME=VALUE... | uphold | override OUTCOME | ask WHAT...]]",
		Short: "List held cases, or resolve one",
		Long: "With no ID, list the held cases with their reasons, oldest first. With only an ID, show that case.\n\n" +
			"  find       answers what the playbook's rules have left open, and they do the rest\n" +
			"  uphold     releases the judge's leaning\n" +
			"  override   releases your own verdict, with a declared outcome\n" +
			"  ask        parks the case until it is amended\n\n" +
			"Each needs --by and, but for find, --reason. Of two reviews at once, one is stored and the other is refused.\n" +
			"So is a review of a case that someone other than --by has claimed.\n" +
			"A verdict over one of the playbook's limits stays held until enough different people have upheld it, or given the same.",
		Example: "  gavel review r-1031 find cause=fall --by ana\n" +
			"  gavel review r-1001 uphold --by ana --reason 'The inspection settles it.'\n" +
			"  gavel review r-1001 override replace --output amount=59.90 --cite policy:3.2 --by ana --reason 'No sign of a fall.'\n" +
			"  gavel review r-1001 ask evidence.photo --by ana --reason 'The report is unsigned.'",
		Args: takes(0, -1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.playbook.register(cmd)
	a.offerChild(cmd)
	registerAct(cmd, &r.act)
	offerTakeOver(cmd, &r.takeOver)
	a.offerJSON(cmd)
	r.verdict.register(cmd)
	return cmd
}

func (r *review) run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		return r.with(ctx, func(s *store) error { return r.listHeld(ctx, s) })
	case len(args) == 1 && r.act.Reason == "":
		return r.withCase(ctx, r.playbook, args[0], r.show)
	case len(args) == 1:
		return errors.New("say what to do after the id: find NAME=VALUE, uphold, override OUTCOME or ask WHAT")
	}
	resolution, err := r.resolution(args[1], args[2:])
	if err != nil {
		return err
	}
	return r.withCase(ctx, r.playbook, args[0], func(ctx context.Context, s *store, playbook, id string) error {
		if err := s.respectClaims(ctx, playbook, id, r.act.By, r.takeOver); err != nil {
			return err
		}
		result, err := s.client.Review(ctx, playbook, id, resolution)
		if err != nil {
			return err
		}
		defer r.sayWhatIsLeft(s, result)
		return r.print(result, render.Result(result))
	})
}

func (r *review) resolution(action string, rest []string) (ledger.Resolution, error) {
	resolution := ledger.Resolution{Action: strings.ToLower(action), By: r.act.By, Reason: r.act.Reason, Decision: r.verdict.decision}
	switch {
	case resolution.Action == ledger.Uphold && len(rest) == 0:
	case resolution.Action == ledger.Override && len(rest) <= 1:
		resolution.Outcome = strings.Join(rest, "")
	case resolution.Action == ledger.Ask && len(rest) > 0:
		resolution.Missing = rest
	case resolution.Action == ledger.Find && len(rest) > 0:
		var err error
		if resolution.Findings, err = parseValues("find", rest); err != nil {
			return resolution, err
		}
	default:
		return resolution, fmt.Errorf("after the id comes find NAME=VALUE, uphold, override OUTCOME or ask WHAT, not %q", strings.Join(append([]string{action}, rest...), " "))
	}
	if strings.TrimSpace(r.act.By) == "" || strings.TrimSpace(r.act.Reason) == "" && resolution.Action != ledger.Find {
		return resolution, errors.New("a review needs --by NAME and, unless it is a find, --reason TEXT")
	}
	if err := checkTakeOver(r.takeOver, r.act); err != nil {
		return resolution, err
	}
	var err error
	resolution.Outputs, resolution.Citations, err = r.verdict.read()
	return resolution, err
}

func parseValues(what string, args []string) (map[string]any, error) {
	pairs, err := parsePairs(what, args)
	values := make(map[string]any, len(pairs))
	for name, value := range pairs {
		values[name] = value
	}
	return values, err
}

func (r *review) listHeld(ctx context.Context, s *store) error {
	playbook, err := r.playbook.name()
	if err != nil {
		return err
	}
	filter := index.Filter{Namespace: r.store.namespace, Playbook: playbook, Statuses: []ledger.Status{ledger.NeedsReview}, UrgentFirst: true}
	held, err := s.eachCase(ctx, filter, func(row index.Row) error { return r.print(row, render.Held(row)) })
	if err == nil {
		r.say("%s held.", render.Count(held, "case"))
	}
	return err
}
