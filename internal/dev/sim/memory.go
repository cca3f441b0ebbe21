package sim

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// The readings that check a verdict are not told its outcome, and the simulator cannot read.
// So it remembers what it answered in each case, and they agree with that unless a script says otherwise.

// A script sees these in place of the role, so that one written for a role's main work leaves the checks alone.
const (
	VerdictCheck  = "verdict_check"
	SecondReading = "second_reading"
	Sweep         = "sweep"
)

const rememberedCases = 1 << 15

type position struct {
	Outcome any `json:"outcome"`
	Outputs any `json:"outputs"`
}

// answers are a case's latest, by one kind of step: a judge's two rulings, or the ballots of a vote.
type answers struct {
	mu               sync.Mutex
	kind             string
	steps, positions []string
}

var memory, _ = lru.New[string, *answers](rememberedCases) // The size is valid.

func answersIn(host string, call *Call) *answers {
	key, fresh := host+" "+call.Step[:max(0, strings.LastIndex(call.Step, "-"))], &answers{}
	if known, ok, _ := memory.PeekOrAdd(key, fresh); ok {
		return known
	}
	return fresh
}

// Checking reports whether the call checks a verdict.
func (c *Call) Checking() bool { return checkOf(c) != "" }

func checkOf(call *Call) string {
	switch {
	case call.Asks("grounds"):
		return VerdictCheck
	case call.Asks("stands"):
		return Sweep
	case call.Asks("reason") && (call.Asks("outcome") || call.Asks("outputs")):
		return SecondReading
	}
	return ""
}

func (a *answers) remember(call *Call) {
	if call.Checking() || !call.Asks("outcome") && !call.Asks("outputs") || call.Step == "" {
		return
	}
	given := position{call.Answer["outcome"], call.Answer["outputs"]}
	if call.Text != nil {
		_ = json.Unmarshal([]byte(*call.Text), &given) // A script's text may be anything.
	}
	encoded, _ := json.Marshal(given) // JSON values only.
	a.mu.Lock()
	defer a.mu.Unlock()
	if kind := call.Role + strings.Join(call.Schema.Required, " "); kind != a.kind {
		a.kind, a.steps, a.positions = kind, nil, nil
	}
	if i := slices.Index(a.steps, call.Step); i >= 0 {
		a.positions[i] = string(encoded)
		return
	}
	a.steps, a.positions = append(a.steps, call.Step), append(a.positions, string(encoded))
}

// agree gives a check the commonest of the answers or, in a tie, the latest.
func (a *answers) agree(call *Call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	counts, lead := map[string]int{}, ""
	for _, given := range a.positions {
		if counts[given]++; counts[given] >= counts[lead] {
			lead = given
		}
	}
	a.kind = "" // Any further answer is a new verdict.
	var given position
	if json.Unmarshal([]byte(lead), &given) != nil {
		return
	}
	if outcome := call.Schema.Properties["outcome"]; outcome != nil && slices.Contains(outcome.Enum, given.Outcome) {
		call.Answer["outcome"] = given.Outcome
		if grounds, ok := call.Answer["grounds"].(map[string]any); ok {
			grounds["outcome"] = given.Outcome
		}
	}
	asked, _ := call.Answer["outputs"].(map[string]any)
	outputs, _ := given.Outputs.(map[string]any)
	for name, value := range outputs {
		if _, wanted := asked[name]; wanted {
			asked[name] = value
		}
	}
}
