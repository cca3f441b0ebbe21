package playbook

import (
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Budget bounds spend. A zero means no bound.
type Budget struct {
	Case CaseBudget `json:"case,omitzero"`
	// Day is shared by all of the playbook's cases, per UTC day.
	Day Ceiling `json:"day,omitzero"`
}

// Ceiling bounds model use. Tokens are input and output together.
type Ceiling struct {
	Calls  int     `json:"calls,omitempty"`
	Tokens int     `json:"tokens,omitempty"`
	Cost   float64 `json:"cost,omitempty"`
}

// CaseBudget bounds one case.
type CaseBudget struct {
	Ceiling `json:",inline"`
	Time    time.Duration `json:"time,omitempty"`
}

// BoundsCost reports whether a case or a day has a ceiling in money.
func (b Budget) BoundsCost() bool { return b.Case.Cost > 0 || b.Day.Cost > 0 }

// parts gives a usage's calls, tokens and cost as parts of their limits, or 0 where there is none.
func (c Ceiling) parts(u ledger.Usage) (calls, tokens, cost float64) {
	part := func(amount, limit float64) float64 {
		if limit <= 0 {
			return 0
		}
		return amount / limit
	}
	return part(float64(u.Answered()), float64(c.Calls)), part(float64(u.InputTokens+u.OutputTokens), float64(c.Tokens)), part(u.Cost, c.Cost)
}

// Used is the largest part of any limit that a usage takes.
func (c Ceiling) Used(u ledger.Usage) float64 {
	calls, tokens, cost := c.parts(u)
	return max(calls, tokens, cost)
}

// Passed names the first limit of which a usage takes more than a share, or is "".
func (c Ceiling) Passed(u ledger.Usage, share float64) string {
	share *= 1 + 1e-12 // Seven calls are a third of 21, however that is rounded.
	switch calls, tokens, cost := c.parts(u); {
	case calls > share:
		return fmt.Sprintf("%d calls", c.Calls)
	case tokens > share:
		return fmt.Sprintf("%d tokens", c.Tokens)
	case cost > share:
		return fmt.Sprintf("%g in cost", c.Cost)
	}
	return ""
}
