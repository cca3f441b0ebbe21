package cli

import (
	"github.com/spf13/cobra"
)

func pauseCommand(a *app, pause bool) *cobra.Command {
	cmd := &cobra.Command{Use: "resume (ROLE... | all)", Short: "Let paused roles take work again", Args: takes(1, -1)}
	done := "resumed"
	if pause {
		cmd.Use, cmd.Short, done = "pause (ROLE... | all)", "Stop roles from taking work, in every process", "paused"
		cmd.Long = cmd.Short + ". Steps under way finish, and cases wait in the queue."
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		roles, err := parseRoles(args)
		if err != nil {
			return err
		}
		return a.with(cmd.Context(), func(s *store) error {
			for _, role := range roles {
				if err := s.SetPaused(cmd.Context(), role, pause); err != nil {
					return err
				}
				a.say("%s %s", role, done)
			}
			return nil
		})
	}
	return cmd
}
