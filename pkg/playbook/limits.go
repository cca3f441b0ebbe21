package playbook

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

const mostApprovals = 10

// Limit is a condition on a verdict under which only people can release it.
type Limit struct {
	When   string `json:"when"`
	Reason string `json:"reason,omitempty"`
	// Approvals is how many different people must agree. Left out, it is 1.
	Approvals int `json:"approvals,omitempty"`
}

func (s *source) compileLimits(p *Playbook) {
	p.Release.limits = nil
	for i, limit := range p.Release.HoldWhen {
		key := keyPath{"release", "hold_when", strconv.Itoa(i)}
		if s.has(key.to("approvals")...) {
			within(s, limit.Approvals, 1, mostApprovals, key.to("approvals")...)
		}
		if compiled := s.compileOnVerdict(p, key.to("when"), limit.When); compiled != nil {
			p.Release.limits = append(p.Release.limits, compiled)
		}
	}
}

// Limits gives the reason of each limit that a verdict meets, and the most approvals that any of them needs.
// A limit that cannot be evaluated is met.
func (r Release) Limits(v ledger.Verdict, c ledger.Case, asOf time.Time) (reasons []string, approvals int) {
	if len(r.limits) == 0 {
		return nil, 0
	}
	variables := r.variables(v, c, asOf)
	for i, condition := range r.limits {
		reason := strings.TrimSuffix(cmp.Or(strings.TrimSpace(r.HoldWhen[i].Reason), "the playbook holds a verdict when "+condition.Text()), ".")
		switch result, err := condition.Evaluate(variables); {
		case err != nil:
			reason = fmt.Sprintf("%s, perhaps: %s cannot be evaluated: %v", reason, condition.Text(), err)
		case result.Value() == any(false):
			continue
		}
		reasons, approvals = append(reasons, reason), max(approvals, 1, r.HoldWhen[i].Approvals)
	}
	return reasons, approvals
}
