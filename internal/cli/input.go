package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/playbook"
)

// input is the files of cases that decide and submit take, with their playbooks.
type input struct {
	playbooks  playbookFlags
	encoding   string
	filesUnder string
	placed     func(files.Placement)
	submitter  string
}

func (in *input) register(cmd *cobra.Command) {
	in.playbooks.register(cmd)
	in.registerEncoding(cmd)
}

func (in *input) registerSubmitter(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.submitter, "by", "", "`NAME` of who submits; under limits of authority they cannot review these cases")
}

func (in *input) registerEncoding(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.encoding, "encoding", "", "encoding of the files, such as gbk or windows-1252 (default UTF-8)")
	registerFilesUnder(cmd, &in.filesUnder)
}

func registerFilesUnder(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "files-under", "", "let a case name files anywhere in `DIR`, and not only in the folder of its own file")
}

// check finds the mistakes that need no store, before one is made.
func (in *input) check(a *app, paths []string) error {
	for _, file := range paths {
		if _, err := os.Stat(file); err != nil && file != "-" {
			return fmt.Errorf("cannot read the cases: %w", err)
		}
	}
	if _, err := files.Encoding(cmp.Or(in.encoding, "utf-8")); err != nil {
		return err
	}
	if err := client.CheckSubmitter(in.submitter); err != nil {
		return fmt.Errorf("--by: %w", err)
	}
	return in.playbooks.read(a)
}

func (in *input) open(ctx context.Context, a *app, need access) (*store, error) {
	need.create = len(in.playbooks.files) > 0
	s, err := a.open(ctx, need)
	if err != nil {
		return nil, err
	}
	if err = in.playbooks.store(ctx, a, s); err == nil && len(in.playbooks.all) == 0 {
		err = errNoPlaybook
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.client = s.client.As(in.submitter)
	return s, nil
}

// rows reads the files against the store's playbooks.
func (in *input) rows(ctx context.Context, a *app, s *store, paths []string) iter.Seq2[files.Row, error] {
	return in.read(a, paths, func(name string) *playbook.Playbook {
		book, _ := s.playbooks.Active(ctx, cmp.Or(name, in.playbooks.sole())) // Submitting the row reports it.
		return book
	})
}

func (in *input) read(a *app, paths []string, bookNamed func(string) *playbook.Playbook) iter.Seq2[files.Row, error] {
	opts := files.Options{
		Encoding:   in.encoding,
		FilesUnder: in.filesUnder,
		Placed:     in.placed,
		Notice:     func(notice string) { a.say("%s", notice) },
		Names: func(name string) (names files.Names) {
			book := bookNamed(name)
			if book == nil {
				return names
			}
			names.Declared, names.Mentioned = book.Names()
			return names
		},
	}
	return func(yield func(files.Row, error) bool) {
		for _, file := range paths {
			for row, err := range files.Read(file, opts) {
				if !yield(row, err) {
					return
				}
			}
		}
	}
}
