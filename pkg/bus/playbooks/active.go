package playbooks

import (
	"context"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/playbook"
)

// AllActive returns the active version of every playbook, by name.
func (l *Store) AllActive(ctx context.Context) ([]*playbook.Playbook, error) {
	versions, err := l.activeVersions(ctx)
	if err != nil {
		return nil, err
	}
	books := make([]*playbook.Playbook, len(versions))
	for i, name := range slices.Sorted(maps.Keys(versions)) {
		if books[i], err = l.Version(ctx, versions[name]); err != nil {
			return nil, err
		}
	}
	return books, nil
}
