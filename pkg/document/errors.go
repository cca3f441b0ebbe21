package document

import (
	"errors"
	"fmt"
)

// Why a file is refused, for errors.Is.
var (
	ErrDamaged     = errors.New("is damaged")
	ErrEncrypted   = errors.New("is encrypted")
	ErrEmpty       = errors.New("has no text")
	ErrTooLarge    = errors.New("is too large")
	ErrTooSlow     = errors.New("takes too long to read")
	ErrUnsupported = errors.New("is not UTF-8 text, HTML, PDF or Word (.docx)")
)

// Error is the refusal of a file.
type Error struct {
	Name string
	// Cause is one of the Err variables.
	Cause  error
	Detail string
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return fmt.Sprintf("%s %v", e.Name, e.Cause)
	}
	return fmt.Sprintf("%s %v: %s", e.Name, e.Cause, e.Detail)
}

func (e *Error) Unwrap() error { return e.Cause }

func fail(cause error, format string, args ...any) *Error {
	return &Error{Cause: cause, Detail: fmt.Sprintf(format, args...)}
}
