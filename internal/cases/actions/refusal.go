package actions

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Refusal is an error as a caller is told it.
type Refusal struct {
	Status  int
	Message string
	Faults  []Fault
}

// Fault is what is wrong with one field, named by its dotted path.
type Fault struct{ Field, Message string }

func (r *Refusal) Error() string { return r.Message }

func refuse(status int, field, format string, args ...any) *Refusal {
	refusal := &Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
	if field != "" {
		refusal.Faults = []Fault{{field, refusal.Message}}
	}
	return refusal
}

// Invalid refuses the value of one field, or of the whole request if field is empty.
func Invalid(field, message string) *Refusal {
	return refuse(http.StatusUnprocessableEntity, field, "%s", message)
}

// Explain turns any error of an action into a refusal. The cause of an unexpected one goes only to the log.
func (c *Service) Explain(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	if claimed, ok := errors.AsType[bus.Claimed](err); ok {
		return refuse(http.StatusConflict, "", "%s", claimed)
	}
	field, message := "", err.Error()
	if invalid, ok := errors.AsType[*ledger.FieldError](err); ok {
		field, message = invalid.Field, invalid.Error()
	}
	switch {
	case errors.Is(err, client.ErrNoFile):
		return refuse(http.StatusNotFound, "exhibit", "%s", client.ErrNoFile)
	case errors.Is(err, client.ErrNotFound):
		return refuse(http.StatusNotFound, "", "there is no such case")
	case errors.Is(err, client.ErrConflict):
		return refuse(http.StatusConflict, field, "%s", message)
	case errors.Is(err, client.ErrWrongStatus):
		return refuse(http.StatusConflict, "", "%s", err)
	case errors.Is(err, client.ErrRejected):
		return Invalid(field, err.Error())
	case errors.Is(err, client.ErrFull):
		return refuse(http.StatusServiceUnavailable, "", "the store is full: cases are admitted again once there is room")
	case !errors.Is(err, context.Canceled):
		c.opts.Log.Warn().Err(err).Msg("an HTTP request failed")
	}
	return refuse(http.StatusServiceUnavailable, "", "the store did not answer: try again, and see the server's log if it lasts")
}
