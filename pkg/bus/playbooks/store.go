// Package playbooks stores playbooks on the bus and keeps the opened ones at hand.
package playbooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/playbook"
)

const keptVersions = 64

type storedVersion struct{ store, version string }

// kept is shared by a process's workers, intake and clients, so that each version is opened once.
var kept, _ = lru.New[storedVersion, *playbook.Playbook](keptVersions) // It fails only for a size of zero.

// Unknown means that no stored playbook fits a name.
type Unknown struct{ text string }

func (u Unknown) Error() string { return u.text }

// Store is safe for concurrent use.
type Store struct {
	bus     *bus.Bus
	opening singleflight.Group

	mu sync.Mutex
	// active is as of revision, which a read that began at checked found to be the latest.
	active   map[string]string
	revision uint64
	checked  time.Time
}

// New returns the playbooks of a store.
func New(b *bus.Bus) *Store { return &Store{bus: b} }

// Add stores a playbook, and returns the version that is now active. That is the
// playbook's own if it is the first of its name, or if replace is set and Activate has not withdrawn it.
func (l *Store) Add(ctx context.Context, book *playbook.Playbook, replace bool) (active string, err error) {
	if err := l.bus.PutPlaybook(ctx, book.Version(), book.Bundle()); err != nil {
		return "", fmt.Errorf("cannot store playbook %s: %w", book.Name, err)
	}
	if book.Deadline.After != "" {
		if err := l.bus.NoteDeadline(ctx, book.Name); err != nil {
			return "", err
		}
	}
	successor, err := l.bus.Successor(ctx, book.Version())
	if err != nil {
		return "", err
	}
	activate := l.bus.ActivateFirst
	if replace && successor == "" {
		activate = l.bus.Activate
	}
	if err := activate(ctx, book.Name, book.Version()); err != nil {
		return "", fmt.Errorf("cannot activate playbook %s: %w", book.Name, err)
	}
	return l.bus.ActivePlaybook(ctx, book.Name)
}

// Activate gives new cases a playbook's version, and returns the one that they got before, if any.
// That one is withdrawn, so that a restart with the old file does not bring it back.
func (l *Store) Activate(ctx context.Context, book *playbook.Playbook) (before string, err error) {
	before, err = l.bus.ActivePlaybook(ctx, book.Name)
	if err == nil {
		err = l.bus.SetSuccessor(ctx, before, book.Version())
	}
	if err == nil || errors.Is(err, bus.ErrNotFound) {
		err = l.bus.SetSuccessor(ctx, book.Version(), "")
	}
	if err == nil {
		_, err = l.Add(ctx, book, true)
	}
	return before, err
}

// Version returns a playbook exactly as it was stored.
func (l *Store) Version(ctx context.Context, version string) (*playbook.Playbook, error) {
	key := storedVersion{l.bus.StoreID(), version}
	if book, ok := kept.Get(key); ok {
		return book, nil
	}
	opened, err, _ := l.opening.Do(version, func() (any, error) {
		bundle, err := l.bus.Playbook(ctx, version)
		if err != nil {
			return nil, err
		}
		book, err := playbook.Open(bundle)
		if err == nil {
			kept.Add(key, book)
		}
		return book, err
	})
	if err != nil {
		return nil, fmt.Errorf("playbook version %.12s: %w", version, err)
	}
	book, _ := opened.(*playbook.Playbook)
	return book, nil
}

// Active returns the playbook that a new case gets. An empty name means the only one stored.
func (l *Store) Active(ctx context.Context, name string) (*playbook.Playbook, error) {
	version, err := l.activeVersion(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.Version(ctx, version)
}

// Names lists the playbooks that have an active version.
func (l *Store) Names(ctx context.Context) ([]string, error) {
	all, err := l.activeVersions(ctx)
	return slices.Sorted(maps.Keys(all)), err
}

// activeVersions never answers from a read that began before the call, so an activation that has
// returned is always seen. Callers that wait for one read share the next.
func (l *Store) activeVersions(ctx context.Context) (map[string]string, error) {
	called := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.checked.After(called) {
		return l.active, nil
	}
	began := time.Now()
	changed, revision, err := l.bus.ActiveSince(ctx, l.revision)
	if err != nil {
		return nil, err
	}
	if l.revision, l.checked = revision, began; changed != nil {
		l.active = changed
	}
	return l.active, nil
}

func (l *Store) activeVersion(ctx context.Context, name string) (string, error) {
	all, err := l.activeVersions(ctx)
	if err != nil {
		return "", err
	}
	names := slices.Sorted(maps.Keys(all))
	switch {
	case all[name] != "":
		return all[name], nil
	case len(names) == 0:
		return "", Unknown{"no playbook is loaded: pass one with --playbook"}
	case name != "":
		return "", Unknown{fmt.Sprintf("no playbook is named %.200q; loaded: %s", name, strings.Join(names, ", "))}
	case len(names) > 1:
		return "", Unknown{"name the playbook, since several are loaded: " + strings.Join(names, ", ")}
	}
	return all[names[0]], nil
}
