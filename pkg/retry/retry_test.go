package retry_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gavel/gavel/pkg/retry"
)

func TestWhatEndsTheAttempts(t *testing.T) {
	never, always := func(error) bool { return false }, func(error) bool { return true }
	for name, c := range map[string]struct {
		policy       retry.Policy
		want         error
		fewest, most int
	}{
		"a lasting error": {retry.Policy{Lasting: always}, io.EOF, 1, 1},
		"the tries":       {retry.Policy{Lasting: never, Tries: 3}, io.EOF, 3, 3},
		"the time":        {retry.Policy{Lasting: never, For: 10 * time.Second}, io.EOF, 11, 11},
		"the context":     {retry.Policy{Lasting: never}, context.DeadlineExceeded, 3600, 3601},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			c.policy.First, c.policy.Longest = time.Second, time.Second
			tries := 0
			err := retry.Do(ctx, c.policy, func() error { tries++; return io.EOF })
			if !errors.Is(err, c.want) || errors.Is(c.want, io.EOF) && err.Error() != "EOF" || tries < c.fewest || tries > c.most {
				t.Errorf("%s: %v after %d tries", name, err, tries)
			}
		})
	}
}
