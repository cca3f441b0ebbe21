package document

import (
	"testing"
	"time"
)

// SetPageTime is for a test that does not run in parallel.
func SetPageTime(t *testing.T, limit time.Duration) {
	usual := pageTime
	pageTime = limit
	t.Cleanup(func() { pageTime = usual })
}
