package bus

import (
	"errors"
	"runtime/debug"
)

// ErrPanicked stands for a bug in Gavel.
var ErrPanicked = errors.New("internal error: see the worker's log")

// Contain turns a panic into ErrPanicked. It logs the stack and not the panic's value, which may be a case's text.
func (b *Bus) Contain(what string, work func() error) (err error) {
	defer func() {
		if recover() != nil {
			b.log.Error().Str("in", what).Bytes("stack", debug.Stack()).Msg("a handler panicked")
			err = ErrPanicked
		}
	}()
	return work()
}
