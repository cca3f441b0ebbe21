package tools

import (
	"context"
	"errors"
	"fmt"
)

// Func is a look-up written in Go. Each argument is a string, a json.Number or a bool, and has passed its declared checks.
// It must only read, since it can be called twice for one step, and must return when ctx ends.
// Its result and its error are stored with the case, and shown to models.
type Func func(ctx context.Context, args map[string]any) (string, error)

func (b *Box) callFunc(ctx context.Context, name string, c call) (text string, err error) {
	lookUp, given := b.Funcs[name]
	if !given {
		return "", fmt.Errorf("this process has no function named %q: run the facts role in the program that has it", name)
	}
	defer func() {
		// The panic's value may be a case's text.
		if recover() != nil {
			err = errors.New("the function panicked")
		}
	}()
	return lookUp(ctx, c.args)
}
