package ledger

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxTeamBytes = 100

// CheckTeam refuses what cannot be a team's name.
func CheckTeam(name string) error {
	if name == "" || name != strings.TrimSpace(name) || len(name) > maxTeamBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a team's name is printable text of up to %d bytes", maxTeamBytes)
	}
	return nil
}

// Root names the case that a child case descends from, and any other case itself. The whole family has that one's team.
func (r Ref) Root() Ref {
	if IsSideNamespace(r.Namespace) {
		return r
	}
	namespace, _, _ := strings.Cut(r.Namespace, "/")
	return r.In(namespace)
}
