package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func watchCommand(a *app) *cobra.Command {
	var (
		choice playbookChoice
		types  []string
		sub    client.Subscription
		count  int
	)
	cmd := &cobra.Command{
		Use:     "watch",
		Short:   "Follow events",
		Long:    "Follow events from now on. With --json, each line is the event's body with `event` and `seq` added.",
		Example: "  gavel watch --type verdict --json\n  gavel watch --from 1\n  gavel watch --durable subscriber --nats \"$SUBSCRIBER_URL\"",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if sub.Playbook, err = choice.name(); err != nil {
				return err
			}
			if sub.Types, err = pick("event type", types, ledger.EventTypes()); err != nil {
				return err
			}
			ctx, enough := context.WithCancel(cmd.Context())
			defer enough()
			seen := 0
			err = a.subscribe(ctx, sub, func(event client.Event) error {
				if err := ctx.Err(); err != nil {
					return err
				}
				if seen++; seen == count {
					defer enough()
				}
				return a.printEvent(event)
			})
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
	choice.register(cmd)
	a.offerJSON(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&types, "type", nil, "only some of "+listOf(ledger.EventTypes()))
	flags.Uint64Var(&sub.From, "from", 0, "replay from this `seq`; 1 is the first event")
	flags.StringVar(&sub.Durable, "durable", "", "keep the position under this `NAME`, and resume from it")
	flags.IntVar(&count, "count", 0, "stop after this many events")
	return cmd
}

func (a *app) printEvent(event client.Event) error {
	text, err := render.Event(event)
	if err != nil {
		return err
	}
	// The body is an object with fields, or it could not have been rendered.
	return a.print(json.RawMessage(fmt.Appendf(nil, `{"event":%q,"seq":%d,%s`, event.Type, event.Seq, event.Body[1:])), text)
}
