package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gavel/gavel/pkg/version"
)

// app is what every command shares.
type app struct {
	stdout, stderr io.Writer
	log            zerolog.Logger
	store          storeFlags
	json, csv      bool

	logLevel, logFormat string
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "gavel",
		Short: "Decide cases by rules, findings and a checked debate between models",
		Long: "Gavel decides cases: models answer narrow questions, code applies the policy, and what is in doubt is debated.\n\n" +
			"Every flag has a variable: --model-url is GAVEL_MODEL_URL.\n" +
			"Exit status: 0, or 1 if a case failed or was rejected, or 2 for usage or set-up, or 3 if --fail-on stopped a case.",
		Example: "  gavel decide examples/refunds/demo.jsonl --playbook examples/refunds/playbook.yaml\n  gavel show r-1001",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if a.store.namespace == "" {
				// To the index, no namespace means all of them.
				return errors.New("--namespace cannot be empty: leave it out for the live cases")
			}
			if a.json && a.csv {
				return errors.New("pass --json or --csv, not both; either may come from GAVEL_JSON or GAVEL_CSV")
			}
			return a.startLog(cmd.Name() == "serve")
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	a.store.register(flags)
	flags.StringVar(&a.logLevel, "log-level", "", "debug, info, warn or error (default info for serve, else warn)")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Decide:", []*cobra.Command{decideCommand(a), serveCommand(a), submitCommand(a), evalCommand(a)}},
		{"Read:", []*cobra.Command{watchCommand(a), listCommand(a), showCommand(a), exportCommand(a), verifyCommand(a)}},
		{"Act on cases:", []*cobra.Command{
			amendCommand(a), reviewCommand(a), appealCommand(a), correctCommand(a), cancelCommand(a), retryCommand(a), recallCommand(a), eraseCommand(a),
			auditCommand(a), retentionCommand(a),
		}},
		{"Operate:", []*cobra.Command{
			playbookCommand(a), doctorCommand(a), webhooksCommand(a), pauseCommand(a, true), pauseCommand(a, false),
			backupCommand(a), restoreCommand(a), simCommand(a), versionCommand(a),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.complete(root)
	return root
}

// readEnvironment gives each flag that was not typed the value of its variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "GAVEL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if failure := flags.Set(flag.Name, value); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
			}
		}
	})
	return err
}

func (a *app) startLog(serving bool) error {
	usual := "warn"
	if serving {
		usual = "info"
	}
	level, err := zerolog.ParseLevel(cmp.Or(a.logLevel, usual))
	if err != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", a.logLevel)
	}
	out := zerolog.SyncWriter(a.stderr)
	switch a.logFormat {
	case "json":
	case "text":
		out = zerolog.ConsoleWriter{Out: out, NoColor: true, TimeFormat: time.TimeOnly}
	default:
		return fmt.Errorf("--log-format is text or json, not %q", a.logFormat)
	}
	a.log = zerolog.New(out).Level(level).With().Timestamp().Logger()
	return nil
}

// takes checks the number of arguments, and on a mistake shows the usage line. A most of -1 means any number.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		// An unset shell variable must not widen `erase "$ID" --metadata …` to every match.
		if slices.Contains(args, "") {
			return fmt.Errorf("an argument is empty; usage: %s", cmd.UseLine())
		}
		return nil
	}
}
