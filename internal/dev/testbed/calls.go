package testbed

import (
	"slices"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
)

// Call is a completion request as the model saw it arrive.
type Call struct {
	Role ledger.Role
	// Step is the X-Gavel-Step header.
	Step, Model, Prompt string
	At                  time.Time
	// Picture is the address of the image that was shown, if one was.
	Picture string
}

// Calls is a call log, in order of arrival.
type Calls []Call

// Calls returns every completion request so far.
func (b *Bed) Calls() Calls {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.calls)
}

func (b *Bed) record(call *sim.Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = append(b.calls, Call{
		Role: ledger.Role(call.Role), Step: call.Step, Model: call.Model, Prompt: call.Prompt, At: time.Now(),
		Picture: call.Messages[len(call.Messages)-1].Picture,
	})
}

// Of returns one role's calls.
func (c Calls) Of(role ledger.Role) Calls {
	return slices.DeleteFunc(slices.Clone(c), func(call Call) bool { return call.Role != role })
}

// Roles returns who made each call.
func (c Calls) Roles() []ledger.Role {
	roles := make([]ledger.Role, len(c))
	for i, call := range c {
		roles[i] = call.Role
	}
	return roles
}
