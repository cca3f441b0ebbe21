package actions

import (
	"context"
	"net/http"
	"time"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
)

const (
	// idleSync is how long an erased case can stay in this process's index when nobody reads it.
	idleSync = 5 * time.Second
	// syncPatience is how long a request waits for the index. A first build goes on without it.
	syncPatience = 20 * time.Second
)

// keeper keeps the index up to date from its first use on, so that a process which serves no listing never builds one.
// Requests that arrive together share one reading of the log.
type keeper struct {
	asks   chan chan synced
	cancel context.CancelFunc
	done   chan struct{}
}

type synced struct {
	index *index.Index
	err   error
}

func newKeeper(ctx context.Context, b *bus.Bus, opts Options) *keeper {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	k := &keeper{asks: make(chan chan synced), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(k.done)
		k.run(ctx, b, opts)
	}()
	return k
}

func (k *keeper) run(ctx context.Context, b *bus.Bus, opts Options) {
	var state synced
	for {
		waiting := k.gather(ctx, state.index != nil)
		if ctx.Err() != nil {
			break
		}
		if state.index == nil {
			state.index, state.err = index.Open(ctx, opts.IndexDir, b)
		}
		if state.index != nil {
			state.err = state.index.Sync(ctx)
		}
		for _, answer := range waiting {
			answer <- state
		}
	}
	if state.index != nil {
		_ = state.index.Close() // It can be rebuilt.
	}
}

// gather returns the requests that wait, or none when an open index is due a sync.
func (k *keeper) gather(ctx context.Context, open bool) (waiting []chan synced) {
	var due <-chan time.Time
	if open {
		due = time.After(idleSync)
	}
	select {
	case answer := <-k.asks:
		waiting = append(waiting, answer)
	case <-due:
	case <-ctx.Done():
	}
	for {
		select {
		case answer := <-k.asks:
			waiting = append(waiting, answer)
		default:
			return waiting
		}
	}
}

// fresh returns the index once it has all that was stored before the call.
func (k *keeper) fresh(ctx context.Context) (*index.Index, error) {
	answer, asks, late := make(chan synced, 1), k.asks, time.After(syncPatience)
	for {
		select {
		case asks <- answer:
			asks = nil
		case state := <-answer:
			return state.index, state.err
		case <-late:
			return nil, refuse(http.StatusServiceUnavailable, "", "the index is still catching up with the log: try again shortly")
		case <-k.done:
			return nil, context.Canceled
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (k *keeper) close() {
	k.cancel()
	<-k.done
}
