package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

// filterFlags pick cases from the index.
type filterFlags struct {
	playbook                  playbookChoice
	statuses, metadata, facts []string
	since, before             string
	index.Filter
}

func (f *filterFlags) register(cmd *cobra.Command) {
	f.playbook.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.statuses, "status", nil, "only cases in one of these statuses")
	flags.StringVar(&f.Team, "team", "", "only the cases of this `TEAM`")
	flags.StringVar(&f.Reason, "matching", "", "only cases with this `TEXT` in a reason")
	flags.StringArrayVar(&f.facts, "fact", nil, "only cases with this `NAME=VALUE` among their facts; may be repeated")
	flags.StringVar(&f.IDContains, "id-contains", "", "only cases with this `TEXT` in their id")
	f.registerChanges(cmd)
}

// registerChanges offers the filters that fit a command which picks the playbook and status itself.
func (f *filterFlags) registerChanges(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.metadata, "metadata", nil, "only cases with this `KEY=VALUE` in their metadata; may be repeated")
	flags.StringVar(&f.since, "since", "", "only cases that changed since a `TIME`: 2h, 2026-03-04 or RFC 3339")
	flags.StringVar(&f.before, "before", "", "only cases that last changed before a `TIME`")
}

func (f *filterFlags) registerVerdict(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Outcome, "outcome", "", "only verdicts with this outcome")
	cmd.Flags().StringVar(&f.Cites, "cites", "", "only verdicts that rest on this `SOURCE`, such as policy:3.2")
}

func (f *filterFlags) filter(a *app) (filter index.Filter, err error) {
	filter = f.Filter
	filter.Namespace = a.store.namespace
	if filter.Cites != "" && !strings.Contains(filter.Cites, ":") {
		filter.Cites = "policy:" + filter.Cites
	}
	if filter.Playbook, err = f.playbook.name(); err != nil {
		return filter, err
	}
	if filter.Statuses, err = pick("status", f.statuses, ledger.Statuses()); err != nil {
		return filter, err
	}
	if filter.Metadata, err = parsePairs("--metadata", f.metadata); err != nil {
		return filter, err
	}
	if filter.Facts, err = parsePairs("--fact", f.facts); err != nil {
		return filter, err
	}
	if filter.Since, err = parseTime("--since", f.since); err != nil {
		return filter, err
	}
	filter.Before, err = parseTime("--before", f.before)
	return filter, err
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found || key == "" {
			return nil, fmt.Errorf("%s takes KEY=VALUE, not %q", flag, pair)
		}
		if _, twice := values[key]; twice {
			return nil, fmt.Errorf("%s names %q twice", flag, key)
		}
		values[key] = value
	}
	return values, nil
}

func parseTime(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s takes an age such as 48h, a date such as 2026-03-04 or an RFC 3339 time, not %q", flag, text)
}

func parseRoles(names []string) ([]ledger.Role, error) {
	switch strings.Join(names, ",") {
	case "all":
		return ledger.Roles(), nil
	case "none":
		return nil, nil
	}
	return pick("role", names, ledger.Roles())
}

// pick checks names against a closed list, and drops repeats.
func pick[T ~string](noun string, names []string, known []T) ([]T, error) {
	var picked []T
	for _, name := range names {
		value := T(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(known, value) {
			return nil, fmt.Errorf("there is no %s %q: choose among %s", noun, name, listOf(known))
		}
		if !slices.Contains(picked, value) {
			picked = append(picked, value)
		}
	}
	return picked, nil
}

func listOf[T ~string](values []T) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return strings.Join(names, ",")
}
