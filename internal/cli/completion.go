package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

const mostCompletions = 200

// completionPatience is as long as anyone waits at a prompt. Tests on a busy machine wait longer.
var completionPatience = 2 * time.Second

// isPlainWord keeps what a case's author wrote away from the shell, whose completion scripts expand words.
var isPlainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./-]*$`).MatchString

var (
	yamlFiles = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	caseFiles = cobra.FixedCompletions([]string{"jsonl", "ndjson", "json", "csv", "tsv", "txt", "xlsx"}, cobra.ShellCompDirectiveFilterFileExt)
	anyFiles  = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// complete tells the shell what each flag and argument takes, in a command and all below it.
// What is not named here follows its placeholder in the help: FILE, DIR, or nothing to offer.
func (a *app) complete(cmd *cobra.Command) {
	register := func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(flag)) // It fails where the command has its own.
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = a.argumentCompletion(cmd)
	}
	for _, sub := range cmd.Commands() {
		a.complete(sub)
	}
}

func flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "playbook", "webhooks":
		return yamlFiles
	case "roles":
		return someOf(append(ledger.Roles(), "all", "none"))
	case "status":
		return someOf(ledger.Statuses())
	case "type":
		return someOf(ledger.EventTypes())
	case "encoding":
		return oneOf("utf-8", "utf-16le", "utf-16be", "windows-1252", "gbk", "gb18030", "big5", "shift_jis", "euc-kr")
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); placeholder {
	case "FILE":
		return anyFiles
	case "DIR":
		return folders
	}
	return oneOf(listedChoices(flag.Usage)...)
}

// choiceList matches help that is a list of words, such as "text or json (default text)" or "one of a, b, c".
var choiceList = regexp.MustCompile(`(?:^|: )(?:one of )?([a-z_-]+(?:(?:, | or )[a-z_-]+)+)(?: \(|$)`)

func listedChoices(usage string) []string {
	if match := choiceList.FindStringSubmatch(usage); match != nil {
		return strings.Split(strings.Replace(match[1], " or ", ", ", 1), ", ")
	}
	return nil
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// someOf completes the last item of a list with commas.
func someOf[T ~string](choices []T) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		chosen := typed[:strings.LastIndex(typed, ",")+1]
		for _, choice := range choices {
			if !slices.Contains(strings.Split(chosen, ","), string(choice)) {
				offers = append(offers, chosen+string(choice))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// byPosition has a completion for each argument, and offers nothing after them.
func byPosition(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, typed)
	}
}

func (a *app) argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	only := func(statuses ...ledger.Status) cobra.CompletionFunc {
		return a.caseIDs(index.Filter{Statuses: statuses})
	}
	switch path := strings.TrimPrefix(cmd.CommandPath(), "gavel "); {
	case path == "decide", path == "submit":
		return caseFiles
	case path == "playbook check", path == "playbook activate":
		return yamlFiles
	case path == "pause", path == "resume":
		return someOf(append(ledger.Roles(), "all"))
	case path == "show", path == "erase":
		return byPosition(only())
	case path == "export":
		return byPosition(only(), anyFiles)
	case path == "amend":
		return byPosition(only(ledger.NeedsInfo), anyFiles)
	case path == "review":
		return byPosition(only(ledger.NeedsReview), oneOf("uphold", "override", "ask"))
	case path == "cancel":
		return byPosition(only(ledger.Running, ledger.NeedsInfo, ledger.NeedsReview, ledger.Failed))
	case path == "recall":
		return byPosition(only(ledger.Decided))
	case path == "retry":
		return byPosition(a.caseIDs(index.Filter{Retryable: true}))
	case strings.HasPrefix(path, "webhooks "):
		return byPosition(a.fromStore(receiverNames))
	}
	switch arguments, _, _ := strings.Cut(cmd.Use, " --"); {
	case strings.Contains(arguments, "FILE"):
		return anyFiles
	case strings.Contains(arguments, "DIR"):
		return folders
	}
	return cobra.NoFileCompletions
}

// fromStore offers what find reads from the store, or nothing if there is none or it is slow.
func (a *app) fromStore(find func(ctx context.Context, s *store, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		if readEnvironment(cmd.Flags()) == nil {
			_ = a.with(ctx, func(s *store) (err error) { // A prompt is no place for an error.
				offers, err = find(ctx, s, typed)
				return err
			})
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func (a *app) caseIDs(filter index.Filter) cobra.CompletionFunc {
	return a.fromStore(func(ctx context.Context, s *store, typed string) (offers []string, err error) {
		filter.Namespace = a.store.namespace
		err = s.withIndex(ctx, func(x *index.Index) error {
			for row, err := range x.List(ctx, filter) {
				if err != nil || len(offers) == mostCompletions {
					return err
				}
				if strings.HasPrefix(row.ID, typed) && isPlainWord(row.ID) {
					offers = append(offers, cobra.CompletionWithDesc(row.ID, row.Playbook+", "+string(row.Status)))
				}
			}
			return nil
		})
		return offers, err
	})
}

func receiverNames(ctx context.Context, s *store, _ string) (names []string, err error) {
	webhooks, err := s.Webhooks(ctx)
	for _, w := range webhooks {
		if isPlainWord(w.Name) {
			names = append(names, w.Name)
		}
	}
	return names, err
}
