package playbook

import (
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

func (s *source) compileTeam(p *Playbook) {
	if p.Team == "" || p.checker == nil {
		return
	}
	var err error
	if p.team, err = p.checker.CompileText(p.Team); err != nil && words.IsName(p.Team) {
		s.fail(keyPath{"team"}, `%v; a team's own name goes in two pairs of quotes, as in team: '"%s"'`, err, p.Team)
		return
	}
	s.failAll(keyPath{"team"}, err)
}

// TeamOf names the team whose case this is. It is empty if the playbook has no teams, or if the facts do not tell.
func (p *Playbook) TeamOf(c ledger.Case, asOf time.Time) string {
	if p.team == nil {
		return ""
	}
	team, told := p.checker.Text(p.team, c, asOf)
	if team = strings.TrimSpace(team); !told || ledger.CheckTeam(team) != nil {
		return ""
	}
	return team
}

// TeamAwaitsExtraction reports whether the team turns on a fact that a model has yet to take from the case's text.
func (p *Playbook) TeamAwaitsExtraction(c ledger.Case) bool {
	return p.team != nil && slices.ContainsFunc(p.Extract.Fields, func(path string) bool {
		return gate.Given(c, path) == nil && slices.Contains(p.team.Reads(), path)
	})
}
