package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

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
