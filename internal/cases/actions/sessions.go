package actions

import (
	"context"
	"time"

	"github.com/gavel/gavel/internal/cases/auth"
)

// StartSession signs a caller in, in every process, and returns the id for their browser to keep.
func (c *Service) StartSession(ctx context.Context, caller auth.Caller, life time.Duration) (string, error) {
	id, record := caller.NewSession(c.bus.Now().Add(life))
	return id, c.bus.PutSession(ctx, id, record)
}

// ResumeSession returns who a session is of. One that has ended gives auth.ErrUnknown.
func (c *Service) ResumeSession(ctx context.Context, door *auth.Door, id string) (auth.Caller, error) {
	record, err := c.bus.Session(ctx, id)
	if err != nil {
		return auth.Caller{}, err
	}
	return door.Resume(id, record, c.bus.Now())
}

// EndSession signs a session out, in every process. An id that was never given stores nothing.
func (c *Service) EndSession(ctx context.Context, id string) error {
	record, err := c.bus.Session(ctx, id)
	if err != nil || len(record) == 0 {
		return err
	}
	return c.bus.PutSession(ctx, id, []byte("{}"))
}
