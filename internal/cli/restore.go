package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
)

func restoreCommand(a *app) *cobra.Command {
	var opts bus.Options
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a store from a backup",
		Long: "Make a store from a backup, in a data directory or NATS account that has none; - is standard input.\n" +
			"Unfinished cases go on from their last stored step.",
		Example: "  gavel restore gavel-2026-03-04.tar --data restored\n  gavel restore gavel-2026-03-04.tar --nats nats://nats-0:4222 --database postgres://gavel@db/gavel",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := os.Stdin
			if args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return fmt.Errorf("cannot read the backup: %w", err)
				}
				defer func() { _ = file.Close() }()
			}
			summary, err := a.restore(cmd.Context(), opts, file)
			if err != nil {
				return err
			}
			defer a.say("Repeat every `gavel erase` that was run after that time.")
			return a.print(summary, safeLine("Restored %s, as of %s.", render.Backup(summary), summary.Taken.Format(time.RFC3339)))
		},
	}
	a.offerJSON(cmd)
	registerLayout(cmd, &opts)
	return cmd
}

func (a *app) restore(ctx context.Context, opts bus.Options, backup io.Reader) (bus.BackupSummary, error) {
	opts.Auth, opts.Log = a.store.auth, a.log
	if a.store.database != "" {
		db, err := archive.Open(ctx, a.store.database)
		if err != nil {
			return bus.BackupSummary{}, err
		}
		defer db.Close()
		opts.Archive = db
	}
	if a.store.nats != "" {
		return bus.Restore(ctx, bus.At(a.store.nats), opts, backup)
	}
	dir, err := server.OpenDir(a.store.data, a.log)
	if err != nil {
		return bus.BackupSummary{}, err
	}
	defer dir.Close()
	return dir.Restore(ctx, opts, backup)
}
