package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/recall"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/playbook"
)

func clausesCommand(a *app) *cobra.Command {
	var aliases bool
	cmd := &cobra.Command{
		Use: "clauses FILE", Short: "Show how a policy is split into clauses: id, page and text", Args: takes(1, 1),
		Long: "Show how a policy is split into clauses, each followed by its items: id, page and text.\n" +
			"FILE is a playbook, a policy (PDF, Word, HTML, Markdown or text), or a stored playbook's name or version.",
		Example: "  gavel playbook clauses returns.docx\n  gavel playbook clauses refunds.yaml --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, _, err := a.policyNamed(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.printClauses(policy, aliases)
		},
	}
	cmd.Flags().BoolVar(&aliases, "aliases", false, "also show the ids that count paragraphs, such as policy:returns-p3")
	return cmd
}

func (a *app) printClauses(policy *evidence.Corpus, aliases bool) error {
	clauses := policy.Citable()
	if len(clauses) == 0 {
		a.say("This playbook has no policy.")
	}
	for _, clause := range clauses {
		if clause.Alias && !aliases {
			continue
		}
		head, text := clause.ID, clause.Text[min(clause.Lead, len(clause.Text)):]
		if clause.Page > 0 {
			head += fmt.Sprintf("  page %d", clause.Page)
		}
		if clause.Within != "" {
			head += "  in " + clause.Within
		}
		line := struct {
			ID     string `json:"id"`
			Text   string `json:"text"`
			Page   int    `json:"page,omitempty"`
			Within string `json:"within,omitempty"`
		}{clause.ID, clause.Text, clause.Page, clause.Within}
		if err := a.print(line, safeLine("%s", head)+prefixed("    ", text)+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func prefixed(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(safeLine("%s", strings.TrimRight(prefix+line, " \n")))
	}
	return out.String()
}

func diffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "diff A B", Short: "Name the clauses, rules and settings that differ between two playbooks or policies", Args: takes(2, 2),
		Long: "Name the clauses, rules and settings that differ between two playbooks, or the clauses that differ between two policies.\n" +
			"Each is a file, a stored playbook's name (its active version), or a stored version (its first 8 characters or more).\n" +
			"Once B is active, `gavel recall --changed` decides again what these differences bear on.",
		Example: "  gavel playbook diff refunds refunds.yaml\n  gavel playbook diff returns-2025.pdf returns-2026.docx",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.diffPlaybooks(cmd.Context(), args[0], args[1]) },
	}
}

func (a *app) diffPlaybooks(ctx context.Context, first, second string) error {
	was, earlier, err := a.policyNamed(ctx, first)
	if err != nil {
		return err
	}
	now, later, err := a.policyNamed(ctx, second)
	if err != nil {
		return err
	}
	var changes []recall.Change
	if earlier != nil && later != nil {
		changes = recall.Changes(earlier, later)
	} else {
		changes = recall.ClauseChanges(was, now)
	}
	for _, c := range changes {
		head := fmt.Sprintf("%s %s %s", c.Change, c.Kind, c.ID)
		if c.WasID != "" {
			head += ", was " + c.WasID
		}
		text := safeLine("%s", head)
		if c.Change != evidence.Moved {
			text += prefixed("  - ", linesNotIn(c.Was, c.Now)) + prefixed("  + ", linesNotIn(c.Now, c.Was))
		}
		if err := a.print(c, text); err != nil {
			return err
		}
	}
	a.say("%s.", render.Count(len(changes), "difference"))
	return nil
}

func linesNotIn(text, other string) string {
	shared := strings.Split(other, "\n")
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || slices.Contains(shared, line) }), "\n")
}

var versionPrefix = regexp.MustCompile(`^[0-9a-f]{8,64}$`)

// policyNamed reads a playbook from a file or the store, or else a policy alone, for which the playbook is nil.
func (a *app) policyNamed(ctx context.Context, name string) (policy *evidence.Corpus, book *playbook.Playbook, err error) {
	switch info, missing := os.Stat(name); {
	case (missing != nil || info.IsDir()) && isPlaybookName(name):
		err = a.with(ctx, func(s *store) (err error) {
			book, err = s.storedPlaybook(ctx, name)
			return err
		})
	case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
		book, err = playbook.Load(name)
	default:
		policy, err = playbook.ReadPolicy(ctx, name)
		return policy, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	return book.Corpus(), book, nil
}

// storedPlaybook finds a playbook by its name, or by the start of a version that is active or that some case has.
func (s *store) storedPlaybook(ctx context.Context, name string) (*playbook.Playbook, error) {
	book, err := s.playbooks.Active(ctx, name)
	if err == nil || !versionPrefix.MatchString(name) {
		return book, err
	}
	versions, err := s.versions(ctx, index.Filter{})
	active, failed := s.playbooks.AllActive(ctx)
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	for _, book := range active {
		versions = append(versions, book.Version())
	}
	slices.Sort(versions)
	switch found := slices.DeleteFunc(slices.Compact(versions), func(version string) bool { return !strings.HasPrefix(version, name) }); {
	case len(found) == 1:
		return s.playbooks.Version(ctx, found[0])
	case len(name) == 64:
		return s.playbooks.Version(ctx, name)
	}
	return nil, fmt.Errorf("%s is no file, and not the start of just one version that is active or that a case has: give all 64 characters", name)
}

func (s *store) versions(ctx context.Context, filter index.Filter) (versions []string, err error) {
	err = s.withIndex(ctx, func(x *index.Index) (err error) {
		versions, err = x.Versions(ctx, filter)
		return err
	})
	return versions, err
}
