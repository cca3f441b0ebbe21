package bus

import (
	"context"
	"sync"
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
	mu   sync.Mutex
	read time.Time
	keys map[string][]byte
}

func (b *Bus) used(ctx context.Context, what string) (bool, error) {
	keys, err := b.usesKeys(ctx)
	return keys[usesPrefix+what] != nil, err
}

func (b *Bus) usesKeys(ctx context.Context) (map[string][]byte, error) {
	b.uses.mu.Lock()
	defer b.uses.mu.Unlock()
	if time.Since(b.uses.read) > usesLife {
		keys, err := b.readKeys(ctx, stateBucket, usesPrefix+"*")
		if err == nil {
			b.uses.keys = keys
		} else if b.uses.keys == nil {
			return nil, err
		}
		// After a failure the earlier answer stands, so that callers do not queue for one time-out each.
		b.uses.read = time.Now()
	}
	return b.uses.keys, nil
}

func (b *Bus) use(ctx context.Context, what string) error {
	defer b.uses.forget()
	return b.putKey(ctx, stateBucket, usesPrefix+what, []byte("1"))
}

func (u *uses) forget() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.read = time.Time{}
}

// NoteDeadline records that some version of a playbook has a deadline. Its cases keep that when a later version has none.
func (b *Bus) NoteDeadline(ctx context.Context, playbook string) error {
	return b.use(ctx, usesDeadline+playbook)
}

// HadDeadline reports what NoteDeadline recorded.
func (b *Bus) HadDeadline(ctx context.Context, playbook string) (bool, error) {
	return b.used(ctx, usesDeadline+playbook)
}
