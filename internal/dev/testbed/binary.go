package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Binary returns the gavel binary that `make test` has built, or else builds one.
func Binary(t *testing.T) string {
	t.Helper()
	if built := os.Getenv("GAVEL_TEST_BINARY"); built != "" {
		// Looking at it also keeps `go test` from caching a result of an older one.
		must(os.Stat(built))(t)
		return built
	}
	binary := filepath.Join(t.TempDir(), "gavel")
	build := exec.Command("go", "build", "-trimpath", "-o", binary, "github.com/gavel/gavel/cmd/gavel") //nolint:gosec // our own code
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return binary
}
