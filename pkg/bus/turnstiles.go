package bus

import (
	"context"
	"sync"
)

// turnstiles bound how many callers are in each of some places at once. The zero value is ready to use.
type turnstiles struct{ places sync.Map }

// enter waits for room in a place that holds width callers.
func (t *turnstiles) enter(ctx context.Context, place, width int) (leave func(), err error) {
	known, ok := t.places.Load(place)
	if !ok {
		known, _ = t.places.LoadOrStore(place, make(chan struct{}, width))
	}
	inside, _ := known.(chan struct{})
	select {
	case inside <- struct{}{}:
		return func() { <-inside }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
