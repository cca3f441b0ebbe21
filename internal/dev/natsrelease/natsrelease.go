// Package natsrelease builds the NATS server that deploy/ runs as a cluster.
package natsrelease

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Version is behind the embedded server's, since a cluster of 2.15 can stall after a power cut. See docs/faults.md.
const Version = "2.14.10"

// Install builds it into dir with these further flags of `go install`, and returns the binary.
func Install(ctx context.Context, dir string, flags ...string) (string, error) {
	const source = "github.com/nats-io/nats-server/v2@v" + Version
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"install", "-trimpath"}, flags, []string{source})...) //nolint:gosec // our own flags
	cmd.Env = append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build %s: %w\n%s", source, err, output)
	}
	return filepath.Join(dir, "nats-server"), nil
}
