// Package inorder lets work run concurrently while keeping its order within a key.
package inorder

import "sync"

// Line orders the work on each key. Its zero value is ready to use.
type Line struct {
	mu   sync.Mutex
	last map[string]chan struct{}
}

// Join takes the next place for key, and returns work wrapped to wait for the
// places before it. The caller must run what it returns, once.
func (l *Line) Join(key string, work func()) func() {
	done := make(chan struct{})
	l.mu.Lock()
	if l.last == nil {
		l.last = map[string]chan struct{}{}
	}
	ahead := l.last[key]
	l.last[key] = done
	l.mu.Unlock()

	return func() {
		if ahead != nil {
			<-ahead
		}
		work()
		close(done)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.last[key] == done {
			delete(l.last, key)
		}
	}
}
