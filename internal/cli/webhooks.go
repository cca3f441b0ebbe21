package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/serve/webhook"
	"github.com/gavel/gavel/pkg/bus"
)

// webhookFlags are the receivers that serve sends events to.
type webhookFlags struct {
	file      string
	receivers []webhook.Receiver
}

// register also has the file read before the command runs, so that a mistake shows before a store is made.
func (w *webhookFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&w.file, "webhooks", "", "YAML `FILE` of the receivers to send events to")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if w.file == "" {
			return nil
		}
		text, err := files.Text(w.file, webhook.MaxFileBytes)
		if err == nil {
			w.receivers, err = webhook.Parse(w.file, text, os.Getenv)
		}
		return err
	}
}

// start sends events until ctx ends. Call it before any role runs, and stop before the store is closed.
func (w *webhookFlags) start(ctx context.Context, a *app, s *store, drain time.Duration) (stop func(), err error) {
	return webhook.Start(ctx, s.Bus, w.receivers, webhook.Options{Drain: drain, Log: a.log})
}

func webhooksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhooks",
		Short: "Show each webhook receiver's backlog and last failure",
		Long:  "Show each webhook receiver's backlog and last failure. `gavel serve --webhooks FILE` does the sending.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.with(cmd.Context(), func(s *store) error { return a.listWebhooks(cmd.Context(), s) })
		},
	}
	a.offerJSON(cmd)
	add := func(use, short, done string, arguments int, act func(context.Context, *store, []string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: takes(arguments, arguments), RunE: func(cmd *cobra.Command, args []string) error {
			err := a.with(cmd.Context(), func(s *store) error { return act(cmd.Context(), s, args) })
			if err == nil {
				a.say("%s %s", args[0], done)
			}
			return err
		}})
	}
	add("pause NAME", "Stop sending to a receiver, and keep its events", "paused", 1, func(ctx context.Context, s *store, args []string) error {
		return s.SetWebhookPaused(ctx, args[0], true)
	})
	add("resume NAME", "Send to a paused receiver again", "resumed", 1, func(ctx context.Context, s *store, args []string) error {
		return s.SetWebhookPaused(ctx, args[0], false)
	})
	add("move NAME SEQ", "Send every event from SEQ on, now, and give up on any before it", "moved", 2, moveWebhook)
	add("remove NAME", "Forget a receiver and its backlog", "removed", 1, func(ctx context.Context, s *store, args []string) error {
		return s.RemoveWebhook(ctx, args[0])
	})
	return cmd
}

func moveWebhook(ctx context.Context, s *store, args []string) error {
	seq, err := strconv.ParseUint(args[1], 10, 64)
	if err != nil || seq == 0 {
		return fmt.Errorf("SEQ is an event's number, from 1, as `gavel watch` shows it; not %q", args[1])
	}
	return s.MoveWebhook(ctx, args[0], seq)
}

type webhookLine struct {
	Name        string              `json:"name"`
	State       string              `json:"state"`
	Undelivered int                 `json:"undelivered"`
	OldestSeq   uint64              `json:"oldest_seq,omitempty"`
	OldestAt    time.Time           `json:"oldest_at,omitzero"`
	LastFailure *bus.WebhookFailure `json:"last_failure,omitempty"`
}

func (a *app) listWebhooks(ctx context.Context, s *store) error {
	webhooks, err := s.Webhooks(ctx)
	if err != nil {
		return err
	}
	if len(webhooks) == 0 {
		a.say("There are no receivers: name some with `gavel serve --webhooks FILE`.")
	}
	for _, w := range webhooks {
		line := webhookLine{w.Name, render.WebhookState(w), w.Waiting + w.Taken, w.OldestSeq, w.Oldest, w.Failure}
		if err := a.print(line, render.Webhook(w)); err != nil {
			return err
		}
	}
	return nil
}
