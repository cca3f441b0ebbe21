package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

func showCommand(a *app) *cobra.Command {
	var choice playbookChoice
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Read how one case was decided, step by step",
		Long:  "Read how one case was decided, step by step. With --json, print its result with every record under `records`.",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withCase(cmd.Context(), choice, args[0], a.show)
		},
	}
	choice.register(cmd)
	a.offerChild(cmd)
	a.offerJSON(cmd)
	return cmd
}

// withCase runs work on the one stored case that has an id.
func (a *app) withCase(ctx context.Context, choice playbookChoice, id string, work func(ctx context.Context, s *store, playbook, id string) error) error {
	return a.with(ctx, func(s *store) error {
		playbook, err := choice.holding(ctx, s, id)
		if err == nil {
			err = a.enterChild(ctx, s, playbook, id)
		}
		if err != nil {
			return err
		}
		return work(ctx, s, playbook, id)
	})
}

func (a *app) show(ctx context.Context, s *store, playbook, id string) error {
	records, err := s.client.Records(ctx, playbook, id)
	if err != nil {
		return err
	}
	result, err := s.client.ResultOf(ctx, records, id)
	if err != nil {
		return err
	}
	explanation, err := s.client.Explain(ctx, records)
	if err != nil {
		return err
	}
	return a.print(struct {
		ledger.Result
		Explanation *rules.Explanation `json:"explanation,omitempty"`
		Records     []ledger.Record    `json:"records"`
	}{result, explanation, records}, render.Transcript(records, result)+render.Explanation(explanation))
}

func (a *app) offerChild(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.store.child, "child", "", "the case's child of this `NAME`: a stage, run-1 or part-1, or STAGE/run-1")
}

// enterChild points the store at the namespace of the child that --child names, if it names one.
func (a *app) enterChild(ctx context.Context, s *store, playbook, id string) error {
	for name := range strings.FieldsFuncSeq(a.store.child, func(r rune) bool { return r == '/' }) {
		parent, err := s.client.Get(ctx, playbook, id)
		if err != nil {
			return err
		}
		var names []string
		for _, child := range parent.Children {
			names = append(names, child.Name)
		}
		switch i := slices.Index(names, name); {
		case parent.Status == ledger.Erased:
			return fmt.Errorf("%s was erased, with its children", id)
		case len(names) == 0:
			return fmt.Errorf("%s has no children", id)
		case i < 0:
			return fmt.Errorf("%s has no child %q; so far it has %s", id, name, strings.Join(names, ", "))
		case parent.Children[i].Status == ledger.Skipped:
			return fmt.Errorf("%s was skipped, since its condition did not hold", name)
		case parent.Children[i].Namespace == "":
			return fmt.Errorf("%s has not been opened", name)
		default:
			s.client = s.client.In(parent.Children[i].Namespace)
		}
	}
	return nil
}
