package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/serve/api"
)

func simCommand(a *app) *cobra.Command {
	var listen, hold string
	var delay time.Duration
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Serve a scripted model, for tests and load",
		Long:  "Serve a scripted OpenAI-compatible endpoint under /v1. Its answers are valid and mean nothing.",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := api.Listen(listen, false, sim.Server{Delay: delay, Script: sim.Wavering(hold)})
			if err != nil {
				return err
			}
			defer server.Close()
			a.say("This is a simulator: its answers are valid and mean nothing.\nUse it with --model-url %s/v1 --model sim", server.URL)
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7430", "`HOST:PORT` to serve on")
	cmd.Flags().DurationVar(&delay, "delay", 0, "time that each answer takes")
	cmd.Flags().StringVar(&hold, "hold", "", "have the judge waver between outcomes, which holds a debate, where its sources contain this `TEXT`")
	return cmd
}
