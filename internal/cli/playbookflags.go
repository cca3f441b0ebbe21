package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/playbook"
)

// A --playbook that could be a playbook's name is one. Anything else is a file.
var isPlaybookName = regexp.MustCompile(`^[a-z0-9_-]+$`).MatchString

// playbookFlags are the playbooks that a command works with.
type playbookFlags struct {
	args []string
	// files are read before the store is opened, and the stored ones join them in all.
	files, all []*playbook.Playbook
}

func (p *playbookFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&p.args, "playbook", nil, "playbook `FILE`, or the name of a stored one; repeat it, or separate several with commas")
}

// splitPlaybooks cuts lists at their commas, but not a path that has a comma in it.
func splitPlaybooks(args ...string) (each []string) {
	for _, arg := range args {
		if _, err := os.Stat(arg); err == nil {
			each = append(each, arg)
			continue
		}
		for part := range strings.FieldsFuncSeq(arg, func(r rune) bool { return r == ',' }) {
			each = append(each, strings.TrimSpace(part))
		}
	}
	return each
}

func (p *playbookFlags) read(a *app) error {
	p.args = splitPlaybooks(p.args...)
	for _, arg := range p.args {
		if isPlaybookName(arg) {
			continue
		}
		book, err := playbook.Load(arg)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(p.files, func(other *playbook.Playbook) bool { return other.Name == book.Name }) {
			return fmt.Errorf("%s: another --playbook is also named %s", arg, book.Name)
		}
		p.files = append(p.files, book)
	}
	if len(p.files) == 0 && a.store.nats == "" && !server.HoldsStore(a.store.data) {
		return errNoPlaybook
	}
	return nil
}

// store saves the files, and finds the active version of every playbook that was
// asked for or, if none was, of every one stored.
func (p *playbookFlags) store(ctx context.Context, a *app, s *store) error {
	names := slices.DeleteFunc(slices.Clone(p.args), func(arg string) bool { return !isPlaybookName(arg) })
	for _, book := range p.files {
		// Where others may be serving, only `gavel playbook activate` changes the version.
		active, err := s.playbooks.Add(ctx, book, s.hosting || s.unattended())
		if err != nil {
			return err
		}
		if active != book.Version() {
			a.log.Warn().Str("playbook", book.Name).Str("active", active[:12]).Str("file", book.Version()[:12]).
				Msg("the file is not the active version, which new cases get; switch with `gavel playbook activate FILE`")
		}
		names = append(names, book.Name)
	}
	var err error
	p.all, err = s.activeBooks(ctx, names)
	return err
}

// activeBooks opens the named playbooks or, with no names, every stored one.
func (s *store) activeBooks(ctx context.Context, names []string) (books []*playbook.Playbook, err error) {
	if len(names) == 0 {
		return s.playbooks.AllActive(ctx)
	}
	for _, name := range names {
		book, err := s.playbooks.Active(ctx, name)
		if err != nil {
			return nil, err
		}
		books = append(books, book)
	}
	return books, nil
}

var errNoPlaybook = errors.New("pass a playbook with --playbook FILE; a file that holds just `name: general` will do for cases with their own question")

// sole is the playbook for cases that name none.
func (p *playbookFlags) sole() string {
	if len(p.args) != 1 {
		return ""
	}
	if books := slices.Concat(p.all, p.files); len(books) > 0 {
		return books[0].Name
	}
	return p.args[0] // No store has been opened.
}

// playbookChoice narrows a command to one playbook. It takes a file too, so that one GAVEL_PLAYBOOK serves every command.
type playbookChoice string

func (c *playbookChoice) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(c), "playbook", "", "only this playbook, by `NAME` or file")
}

func (c playbookChoice) name() (string, error) {
	if len(splitPlaybooks(string(c))) > 1 && string(c) == os.Getenv("GAVEL_PLAYBOOK") {
		return "", nil // The variable lists what `gavel serve` loads.
	}
	if c == "" || isPlaybookName(string(c)) {
		return string(c), nil
	}
	book, err := playbook.Load(string(c))
	if err != nil {
		return "", err
	}
	return book.Name, nil
}

// holding returns the playbook that has a case with this id.
func (c playbookChoice) holding(ctx context.Context, s *store, id string) (string, error) {
	name, err := c.name()
	names := []string{name}
	if name == "" && err == nil {
		names, err = s.playbooks.Names(ctx)
	}
	if err != nil {
		return "", err
	}
	var holders []string
	for _, name := range names {
		if _, err := s.client.Get(ctx, name, id); err == nil {
			holders = append(holders, name)
		} else if !errors.Is(err, client.ErrNotFound) {
			return "", err
		}
	}
	switch len(holders) {
	case 0:
		return "", fmt.Errorf("%w: %q; `gavel list` shows the stored ones", client.ErrNotFound, id)
	case 1:
		return holders[0], nil
	}
	return "", fmt.Errorf("%q is a case in each of %s: pick one with --playbook", id, strings.Join(holders, ", "))
}
