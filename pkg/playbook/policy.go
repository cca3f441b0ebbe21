package playbook

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/evidence"
)

// maxPolicyBytes bounds the text of all of a policy's files together.
const maxPolicyBytes = 32 << 20

// ReadPolicy splits one file as a playbook that names it would.
func ReadPolicy(ctx context.Context, path string) (*evidence.Corpus, error) {
	doc, err := readDocument(ctx, path, path)
	if err != nil {
		return nil, err
	}
	clauses, err := evidence.Split(doc, nil)
	return evidence.NewCorpus(clauses), err
}

func readDocument(ctx context.Context, path, name string) (*document.Document, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, document.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return document.ReadOnce(ctx, name, data)
}

func openRegular(path string) (*os.File, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func (s *source) readPolicy(p *Playbook) []evidence.Source {
	var clauses []evidence.Source
	owners, size := map[string]string{}, 0
	for i, name := range p.Policy {
		key := keyPath{"policy", strconv.Itoa(i)}
		var path string
		path, p.Policy[i] = s.locate(name)
		doc, err := readDocument(context.Background(), path, p.Policy[i])
		if err != nil {
			s.fail(key, "%v", err)
			continue
		}
		for _, page := range doc.Pages {
			size += len(page.Text)
		}
		if size > maxPolicyBytes {
			s.fail(key, "the policy files together are over the limit of %d MiB of text", maxPolicyBytes>>20)
			break
		}
		split, err := evidence.Split(doc, clauses)
		if err != nil {
			s.fail(key, "%v", err)
			continue
		}
		// The first item of clause 3 is 3.1 only if no clause has that number.
		own := map[string]bool{}
		for _, clause := range split {
			own[clause.ID] = true
		}
		clauses = slices.DeleteFunc(clauses, func(c evidence.Source) bool { return isItem(c) && own[c.ID] })
		for _, clause := range split {
			if owner, taken := owners[clause.ID]; taken {
				s.fail(key, "%s and %s both have the clause %s, so a citation could mean either: renumber one", owner, name, clause.ID)
				break
			}
			if !isItem(clause) {
				owners[clause.ID] = name
			}
		}
		clauses = append(clauses, split...)
	}
	return clauses
}

func isItem(c evidence.Source) bool { return c.Within != "" && !c.Alias }
