// Package cli is the gavel command: a file for each subcommand, with its flags and its printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/client"
)

const (
	exitCases       = 1
	exitSetUp       = 2
	exitGate        = 3
	exitInterrupted = 130
)

// errCases sets the exit status for cases whose trouble has been printed already.
var errCases = errors.New("a case failed or was rejected")

var errInterrupted = errors.New("interrupted")

// Main runs the command that the process was given, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal drains. A second one ends the process at once, which loses nothing stored.
	context.AfterFunc(ctx, stop)
	return run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// Command returns the tree of commands, for its help.
func Command() *cobra.Command { return rootCommand(&app{}) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand(&app{stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errCases):
		return exitCases
	case errors.Is(err, errGate):
		return exitGate
	case ctx.Err() != nil:
		if !errors.Is(err, errInterrupted) {
			err = errInterrupted
		}
		_, _ = fmt.Fprintln(stderr, "gavel:", err)
		return exitInterrupted
	}
	_, _ = fmt.Fprintln(stderr, "gavel:", render.Safe(err.Error()))
	if errors.Is(err, client.ErrRejected) || errors.Is(err, client.ErrNotFound) || errors.Is(err, client.ErrWrongStatus) {
		return exitCases
	}
	return exitSetUp
}
