package bus

import (
	"context"
	"errors"
	"testing"
	"time"
)

// filledStore has no room left, and says so once it is let.
type filledStore struct {
	Broker
	asked, answer chan struct{}
}

func (s filledStore) FreeBytes(context.Context) (int64, error) {
	s.asked <- struct{}{}
	<-s.answer
	return 0, nil
}

func TestAnOldReadingAdmitsACaseOnlyWhereRoomWasAmple(t *testing.T) {
	for name, c := range map[string]struct {
		wasFree int64
		want    error
	}{
		"little": {1 << 30, ErrFull},
		"ample":  {100 << 30, nil},
	} {
		t.Run(name, func(t *testing.T) {
			store := filledStore{asked: make(chan struct{}, 2), answer: make(chan struct{})}
			b := &Bus{broker: store}
			b.room.limit = c.wasFree
			b.room.at.Store(new(time.Now().Add(-2 * time.Second)))

			first := make(chan error)
			go func() { first <- b.reserve(t.Context(), 1) }()
			<-store.asked
			time.AfterFunc(200*time.Millisecond, func() { close(store.answer) })
			if err := b.reserve(t.Context(), 1); !errors.Is(err, c.want) {
				t.Errorf("a case during the reading got %v, want %v", err, c.want)
			}
			if err := <-first; !errors.Is(err, ErrFull) {
				t.Errorf("the case that began the reading got %v", err)
			}
		})
	}
}
