package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/playbook"
)

// mostClauses is about what the limits on a playbook's rules and size leave room for.
const mostClauses = 500

type clause struct {
	id, text string
	sorted
	// heading is set for one that has no words of its own to cite.
	heading bool
}

// readPolicy has a playbook load the files, so that their clauses are those that the draft will have.
func readPolicy(files []string) (*evidence.Corpus, error) {
	var paths, names []string
	for _, file := range files {
		path, err := filepath.Abs(file)
		if err != nil {
			return nil, err
		}
		name := strings.ToLower(filepath.Base(path))
		if slices.Contains(append(names, playbookFile, notesFile, journalFile, lockFile), name) {
			return nil, fmt.Errorf("%s is copied into the draft, where its name is taken: rename it", file)
		}
		paths, names = append(paths, path), append(names, name)
	}
	scratch, err := os.MkdirTemp("", "gavel-draft")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	stub := filepath.Join(scratch, playbookFile)
	if err := os.WriteFile(stub, []byte("name: draft\npolicy: "+compact(paths)), 0o600); err != nil {
		return nil, err
	}
	book, err := playbook.Load(stub)
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %s", strings.ReplaceAll(err.Error(), stub+":2: ", ""))
	}
	if count := len(book.Corpus().Clauses()); count > mostClauses {
		return nil, fmt.Errorf("the policy has %d clauses, and a draft takes up to %d: give it the chapters that bear on one kind of decision", count, mostClauses)
	}
	return book.Corpus(), nil
}

func clausesOf(policy *evidence.Corpus) (clauses []*clause) {
	for _, source := range policy.Clauses() {
		id := strings.TrimPrefix(source.ID, "policy:")
		cited := slices.ContainsFunc(policy.Named(id), func(named evidence.Source) bool { return named.ID == source.ID })
		clauses = append(clauses, &clause{id: id, text: source.Text, heading: !cited})
	}
	return clauses
}

// inGroups keeps the clauses in order. A group has at least one.
func inGroups(clauses []*clause, most, tokens int) (groups [][]*clause) {
	used := 0
	for _, c := range clauses {
		size, last := words.Tokens(c.text), len(groups)-1
		if used += size; last < 0 || len(groups[last]) == most || used > tokens {
			groups, used, last = append(groups, nil), size, last+1
		}
		groups[last] = append(groups[last], c)
	}
	return groups
}

func where(clauses []*clause, wanted func(*clause) bool) []*clause {
	return slices.DeleteFunc(slices.Clone(clauses), func(c *clause) bool { return !wanted(c) })
}

func ids(clauses []*clause) []string {
	return each(clauses, func(c *clause) string { return c.id })
}

func (c *clause) decides() bool { return c.Kind == kindRule || c.Kind == discretion }

func each[T, U any](items []T, of func(T) U) (mapped []U) {
	for _, item := range items {
		mapped = append(mapped, of(item))
	}
	return mapped
}
