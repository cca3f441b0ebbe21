package bus

import (
	"context"
	"sync/atomic"
	"time"
)

// A key with usesPrefix says that the store needs something which costs too much to give every store. It is never removed.
const (
	usesPrefix   = "uses."
	usesDeadline = "deadline-"
	// usesLife is how soon a process learns of another's key.
	usesLife = time.Second
)

// uses is what a process last read of those keys.
type uses struct {
	refresher
	keys     atomic.Pointer[map[string][]byte]
	revision uint64
}

func (b *Bus) used(ctx context.Context, what string) (bool, error) {
	keys, err := b.usesKeys(ctx)
	return keys[usesPrefix+what] != nil, err
}

func (b *Bus) usesKeys(ctx context.Context) (map[string][]byte, error) {
	u := &b.uses
	err := u.ensure(usesLife, staleness, func() error {
		keys, revision, err := b.changedKeys(ctx, stateBucket, usesPrefix+"*", u.revision)
		if err == nil && keys != nil {
			u.keys.Store(&keys)
			u.revision = revision
		}
		if u.keys.Load() != nil {
			return nil // After a failure the earlier answer stands, so that callers do not queue for one time-out each.
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return *u.keys.Load(), nil
}

func (b *Bus) use(ctx context.Context, what string) error {
	defer b.uses.forget()
	return b.putKey(ctx, stateBucket, usesPrefix+what, []byte("1"))
}

// NoteDeadline records that some version of a playbook has a deadline. Its cases keep that when a later version has none.
func (b *Bus) NoteDeadline(ctx context.Context, playbook string) error {
	return b.use(ctx, usesDeadline+playbook)
}

// HadDeadline reports what NoteDeadline recorded.
func (b *Bus) HadDeadline(ctx context.Context, playbook string) (bool, error) {
	return b.used(ctx, usesDeadline+playbook)
}
