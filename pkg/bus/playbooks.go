package bus

import (
	"context"
	"errors"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	activePrefix    = "playbook."
	withdrawnPrefix = "withdrawn."
)

// PutPlaybook stores a playbook's bundle under its version.
func (b *Bus) PutPlaybook(ctx context.Context, version string, bundle []byte) error {
	return b.broker.PutObject(ctx, playbooksBucket, version, bundle)
}

// Playbook returns a stored bundle.
func (b *Bus) Playbook(ctx context.Context, version string) ([]byte, error) {
	return b.broker.Object(ctx, playbooksBucket, version)
}

// Activate makes a version the one that new cases get.
func (b *Bus) Activate(ctx context.Context, name, version string) error {
	// Its first case then waits for no consumer to be made.
	if _, err := b.broker.OpenLane(ctx, name, ledger.Ordinary); err != nil {
		return err
	}
	return b.putKey(ctx, stateBucket, activePrefix+name, []byte(version))
}

// ActivateFirst activates a version only if the playbook has none, so that a rolling deploy cannot flip it.
func (b *Bus) ActivateFirst(ctx context.Context, name, version string) error {
	if _, err := b.broker.OpenLane(ctx, name, ledger.Ordinary); err != nil {
		return err
	}
	if err := b.updateKey(ctx, stateBucket, activePrefix+name, []byte(version), 0); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// SetSuccessor records the version that a person put in another's place. An empty one clears that.
func (b *Bus) SetSuccessor(ctx context.Context, version, successor string) error {
	return b.putKey(ctx, stateBucket, withdrawnPrefix+version, []byte(successor))
}

// Successor returns what SetSuccessor recorded, or "".
func (b *Bus) Successor(ctx context.Context, version string) (string, error) {
	successor, _, err := b.readFromLeader(ctx, stateBucket, withdrawnPrefix+version)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return string(successor), err
}

// ActivePlaybooks maps each playbook's name to its active version.
func (b *Bus) ActivePlaybooks(ctx context.Context) (map[string]string, error) {
	active, _, err := b.ActiveSince(ctx, 0)
	return active, err
}

// ActiveSince is ActivePlaybooks with its revision. If that is still known, it takes one read and gives a nil map.
func (b *Bus) ActiveSince(ctx context.Context, known uint64) (active map[string]string, revision uint64, _ error) {
	versions, revision, err := b.changedKeys(ctx, stateBucket, activePrefix+"*", known)
	if versions != nil {
		active = map[string]string{}
	}
	for key, version := range versions {
		active[strings.TrimPrefix(key, activePrefix)] = string(version)
	}
	return active, revision, err
}

// ActivePlaybook returns the active version of one playbook.
func (b *Bus) ActivePlaybook(ctx context.Context, name string) (string, error) {
	if !words.IsSubjectToken(name) {
		return "", ErrNotFound
	}
	version, _, err := b.readFromLeader(ctx, stateBucket, activePrefix+name)
	return string(version), err
}
