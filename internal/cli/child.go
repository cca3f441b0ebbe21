package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/ledger"
)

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
