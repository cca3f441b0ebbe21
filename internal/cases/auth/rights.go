// Package auth says who is behind an HTTP request, and what they may do.
package auth

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Right is a kind of thing that a caller may do.
type Right int

// The rights. A reviewer has a viewer's and a submitter's, and an admin has all.
const (
	// Reader is part of every right, and is not given alone: results, lists, events and playbooks.
	Reader Right = iota
	// Viewer reads hearings too, and the console. It changes nothing.
	Viewer
	// Submitter opens and amends cases.
	Submitter
	Reviewer
	Admin
)

var rightNames = []string{"reader", "viewer", "submitter", "reviewer", "admin"}

func (r Right) String() string { return rightNames[r] }

func (r Right) includes(needed Right) bool {
	return needed == Reader || needed == r || r >= Reviewer && r > needed
}

// Grant is a right over the cases of some playbooks and teams. An empty list is no limit.
type Grant struct {
	Right            Right
	Playbooks, Teams []string
}

func admits(limit []string, name string) bool { return len(limit) == 0 || slices.Contains(limit, name) }

func (g Grant) limited() bool { return len(g.Playbooks)+len(g.Teams) > 0 }

// Caller is who makes a request. The zero value may do nothing.
type Caller struct {
	// Name goes on record with each act. On an open server it is whatever the caller says.
	Name   string
	Grants []Grant

	// door admitted the caller on this proof. It is nil on an open server.
	door  *Door
	proof proof
}

// Anyone is the caller at an open door.
func Anyone() Caller { return Caller{Grants: []Grant{{Right: Admin}}} }

// Holding returns the grants that include a right.
func (c Caller) Holding(needed Right) []Grant {
	return slices.DeleteFunc(slices.Clone(c.Grants), func(g Grant) bool { return !g.Right.includes(needed) })
}

// Has reports whether the caller has a right over any case at all.
func (c Caller) Has(needed Right) bool { return len(c.Holding(needed)) > 0 }

// Unlimited reports whether the caller has a right over every case.
func (c Caller) Unlimited(needed Right) bool {
	return slices.ContainsFunc(c.Holding(needed), func(g Grant) bool { return !g.limited() })
}

// HasWhole reports whether the caller has a right over all the cases of any playbook.
func (c Caller) HasWhole(needed Right) bool {
	return slices.ContainsFunc(c.Holding(needed), func(g Grant) bool { return len(g.Teams) == 0 })
}

// May reports whether the caller has a right over one team's cases in a playbook.
// No limit names the empty team, so that asks for the whole playbook.
func (c Caller) May(needed Right, playbook, team string) bool {
	return slices.ContainsFunc(c.Holding(needed), func(g Grant) bool { return admits(g.Playbooks, playbook) && admits(g.Teams, team) })
}

// MaySome reports whether the caller has a right over any team's cases in a playbook.
func (c Caller) MaySome(needed Right, playbook string) bool {
	return slices.ContainsFunc(c.Holding(needed), func(g Grant) bool { return admits(g.Playbooks, playbook) })
}

// Rights names what the caller has, without the limits.
func (c Caller) Rights() string {
	var names []string
	for _, g := range c.Grants {
		names = append(names, g.Right.String())
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and ")
}

// parseGrants reads rights such as "reviewer playbook=refunds team=desk + viewer". An error never quotes the text, which may be a misplaced secret.
func parseGrants(text string) ([]Grant, error) {
	var grants []Grant
	for one := range strings.SplitSeq(text, "+") {
		name, limits, _ := strings.Cut(strings.Join(strings.Fields(one), " "), " ")
		grant := Grant{Right: Right(slices.Index(rightNames, name))}
		if grant.Right <= Reader {
			return nil, errors.New("its right must be viewer, submitter, reviewer or admin")
		}
		for limit := range strings.FieldsSeq(limits) {
			if err := grant.limit(limit); err != nil {
				return nil, err
			}
		}
		grants = append(grants, grant)
	}
	return grants, nil
}

func (g *Grant) limit(text string) error {
	kind, written, _ := strings.Cut(text, "=")
	name, err := url.PathUnescape(written)
	switch {
	case err != nil:
		return errors.New("a % in a limit must start an escape, such as %20 for a space")
	case kind == "playbook" && name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == "":
		g.Playbooks = append(g.Playbooks, name)
	case kind == "team" && ledger.CheckTeam(name) == nil && !strings.ContainsAny(written, ",*"):
		g.Teams = append(g.Teams, name)
	default:
		return errors.New("after its right, write each limit as playbook=NAME or team=NAME, with one name in each")
	}
	return nil
}

// CheckName refuses what cannot go on record as a person's name.
func CheckName(name string) error { return ledger.CheckPerson(name) }
