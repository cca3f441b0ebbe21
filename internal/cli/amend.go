package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/pkg/ledger"
)

type amend struct {
	playbook                       playbookChoice
	act                            ledger.Act
	facts, unset, texts, textFiles []string
	filesUnder                     string
}

func amendCommand(a *app) *cobra.Command {
	m := &amend{}
	cmd := &cobra.Command{
		Use:   "amend ID [FILE]",
		Short: "Supply what a blocked case lacks",
		Long: "Supply what a blocked case lacks, and send it back to the gate.\n" +
			`FILE (or - for standard input) holds {"facts": {…}, "evidence": [{"id": "…", "text": "…"}, {"id": "…", "file": "PATH"}]}.`,
		Example: "  gavel amend r-1003 --evidence 'receipt=Order A-226: 1 x toaster, 34.00 paid.'\n  gavel amend r-1017 --fact delivery_date=2026-03-12\n  gavel amend r-1003 --evidence-file receipt=scans/A-226.pdf",
		Args:    takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			amendment, err := m.amendment(args[1:])
			if err != nil {
				return err
			}
			return a.withCase(cmd.Context(), m.playbook, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				before, err := s.client.Get(ctx, playbook, id)
				if err != nil {
					return err
				}
				book, err := s.playbooks.Version(ctx, before.PlaybookVersion)
				if err == nil {
					err = requireName(book, m.act.By)
				}
				if err != nil {
					return err
				}
				result, err := s.client.Amend(ctx, playbook, id, amendment, m.act)
				if left := untouched(before.Missing, amendment); err == nil && len(left) > 0 {
					defer a.say("The case also asked for: %s.", strings.Join(left, ", "))
				}
				return a.reportAct(s, "amended", result, err)
			})
		},
	}
	m.playbook.register(cmd)
	registerAct(cmd, &m.act)
	a.offerJSON(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&m.facts, "fact", nil, "set a fact: `NAME=VALUE`, with a dotted name for a nested one")
	flags.StringArrayVar(&m.unset, "unset", nil, "remove the fact `NAME`")
	m.registerEvidence(cmd)
	registerFilesUnder(cmd, &m.filesUnder)
	return cmd
}

func (m *amend) registerEvidence(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&m.texts, "evidence", nil, "add evidence, or a new version of it: `ID=TEXT`")
	cmd.Flags().StringArrayVar(&m.textFiles, "evidence-file", nil, "the same from a PDF, Word, HTML, text or e-mail file, or a picture: `ID=FILE`")
}

func (m *amend) evidence() (items []ledger.Evidence, err error) {
	texts, badTexts := parsePairs("--evidence", m.texts)
	textFiles, badFiles := parsePairs("--evidence-file", m.textFiles)
	if err := errors.Join(badTexts, badFiles); err != nil {
		return nil, err
	}
	// A blocked case lists what it lacks as evidence.ID.
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		items = append(items, ledger.Evidence{ID: strings.TrimPrefix(id, "evidence."), Text: texts[id]})
	}
	for _, id := range slices.Sorted(maps.Keys(textFiles)) {
		item, err := files.Exhibit(strings.TrimPrefix(id, "evidence."), textFiles[id])
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (m *amend) amendment(paths []string) (amendment ledger.Amendment, err error) {
	for _, file := range paths {
		if amendment, err = files.Amendment(file, m.filesUnder); err != nil {
			return amendment, err
		}
	}
	facts, badFacts := parsePairs("--fact", m.facts)
	evidence, badEvidence := m.evidence()
	if err := errors.Join(badFacts, badEvidence); err != nil {
		return amendment, err
	}
	if amendment.Facts == nil {
		amendment.Facts = map[string]any{}
	}
	for name, value := range facts {
		amendment.Facts[name] = value
	}
	for _, name := range m.unset {
		amendment.Facts[name] = nil
	}
	amendment.Evidence = append(amendment.Evidence, evidence...)
	if len(amendment.Facts)+len(amendment.Evidence) == 0 {
		return amendment, errors.New("say what to amend, with --fact, --evidence or a FILE")
	}
	return amendment, nil
}

// untouched lists what a case lacked and an amendment does not name, as after a typing mistake.
func untouched(missing []string, amendment ledger.Amendment) []string {
	return slices.DeleteFunc(slices.Clone(missing), func(name string) bool {
		parent, _, _ := strings.Cut(name, ".")
		return amendment.Facts[name] != nil || amendment.Facts[parent] != nil ||
			slices.ContainsFunc(amendment.Evidence, func(e ledger.Evidence) bool { return "evidence."+e.ID == name })
	})
}
