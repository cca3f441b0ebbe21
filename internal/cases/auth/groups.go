package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/pkg/ledger"
)

// groups says what the people of an OpenID provider may do, and what they are called. The zero value lets nobody in.
type groups struct {
	grants map[string][]Grant
	// names maps an identity to the name that goes on record in its place.
	names map[string]string
	// programs are names of tokens that no person holds, and withdrawn are identities.
	programs, withdrawn []string
}

// parseGroups reads lines such as "group desk: reviewer team=desk". It is not YAML, in which a long numeric identity would lose digits.
func parseGroups(text string) (groups, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return groups{}, errors.New("it is not UTF-8 text: save it as that")
	}
	parsed := groups{grants: map[string][]Grant{}, names: map[string]string{}}
	for i, line := range lines(text) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if err := parsed.add(line); err != nil {
			return groups{}, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return parsed, nil
}

func lines(text string) []string {
	return strings.Split(strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

func (g *groups) add(line string) error {
	kind := strings.Fields(line)[0]
	rest := strings.TrimSpace(line[len(kind):])
	// A group or an identity may have colons of its own.
	colon := strings.LastIndex(rest, ":")
	key, value := strings.TrimSpace(rest[:max(0, colon)]), strings.TrimSpace(rest[colon+1:])
	switch {
	case strings.Contains(line, `"`) || strings.Contains(strings.Join(strings.Fields(line), " "), " #"):
		// Either would become part of a name, and a withdrawal would then miss its person.
		return errors.New("write names without quotes, and a comment on a line of its own")
	case kind == "group" && key != "":
		grants, err := parseGrants(value)
		g.grants[key] = append(g.grants[key], grants...)
		return err
	case kind == "person" && key != "":
		if g.names[fold(key)] != "" {
			return errors.New("an earlier line names this person")
		}
		g.names[fold(key)] = value
		return CheckName(value)
	case kind == "program" && rest != "":
		g.programs = append(g.programs, rest)
	case kind == "withdrawn" && rest != "":
		g.withdrawn = append(g.withdrawn, rest)
	default:
		return errors.New(`write "group GROUP: RIGHT", "person IDENTITY: NAME", "program NAME" or "withdrawn IDENTITY"`)
	}
	return nil
}

// fold is for an e-mail address, which people type in either case. Any other identity is exact.
func fold(identity string) string {
	if strings.Contains(identity, "@") {
		return strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' {
				return r + 'a' - 'A'
			}
			return r
		}, identity)
	}
	return identity
}

// resembles reports whether a name could be taken for the identity or the name in a person line.
func (g groups) resembles(name string) bool {
	for identity, given := range g.names {
		if ledger.SamePerson(identity, name) || ledger.SamePerson(given, name) {
			return true
		}
	}
	return false
}

// isWithdrawn takes an identity or a name, and shuts out a person by either.
func (g groups) isWithdrawn(name string) bool {
	return slices.ContainsFunc(g.withdrawn, func(listed string) bool {
		return ledger.SamePerson(listed, name) || ledger.SamePerson(g.names[fold(listed)], name)
	})
}
