package bus

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// After a fault, every queue has a backlog and all reach for the store at once. The queues that start or
// archive cases then yield, or their many slots would leave little of it to the cases under way.
const (
	recoveryTime = 15 * time.Second
	// yieldShare is the part of its slots that a queue keeps while it yields.
	yieldShare = 8
	yieldPoll  = 25 * time.Millisecond

	electedSubject = "$JS.EVENT.ADVISORY.STREAM.LEADER_ELECTED.*"
)

// recovery is what a process knows of its store's faults. The zero value knows of none.
type recovery struct {
	troubled atomic.Pointer[time.Time]
	// NATS drops requests in silence at a disconnection, and while a stream has no leader.
	disconnected, elected bell
}

func (r *recovery) watch(conn *nats.Conn) error {
	tell := conn.DisconnectErrHandler()
	conn.SetDisconnectErrHandler(func(conn *nats.Conn, err error) {
		r.noteTrouble()
		r.disconnected.ring()
		if tell != nil {
			tell(conn, err)
		}
	})
	if conn.ConnectedClusterName() == "" {
		return nil
	}
	_, err := conn.Subscribe(electedSubject, func(*nats.Msg) { r.elected.ring() })
	return err
}

func (r *recovery) noteTrouble() { r.troubled.Store(new(time.Now())) }

// yielded returns how many of its slots a queue that yields must now leave empty.
func (r *recovery) yielded(slots int) int {
	if at := r.troubled.Load(); at == nil || time.Since(*at) >= recoveryTime {
		return 0
	}
	return slots - max(1, slots/yieldShare)
}

// bell cuts waits short. The zero value is ready to use.
type bell struct {
	mu   sync.Mutex
	next context.Context
	end  context.CancelFunc
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		b.end()
		b.next = nil
	}
}

// until returns a context that also ends at the next ring.
func (b *bell) until(ctx context.Context) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next, b.end = context.WithCancel(context.Background())
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(b.next, cancel)
	return ctx, func() { stop(); cancel() }
}
