package draft

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/model"
)

const returns = `# Returns

1.1 Days are counted from delivery.

1.2 Goods that fail within 30 days are replaced. A later claim is denied.

1.3 Damage from a fall is denied.

1.4 A manager may make an exception for a loyal customer.

1.5 Shipping is repaid by the table in the annex.

1.6 Our office is in Leeds.
`

// What a model that makes no mistake says of the policy. 1.1 to 1.4 are one group, and 1.5 is another.
const (
	rightOutline = `{"question": "What is owed?", "outcomes": [{"name": "Replace", "meaning": "New goods"}, {"name": "deny", "meaning": "Nothing"}],
		"outputs": [{"name": "amount", "type": "money", "meaning": "The value"}]}`
	rightSort = `{"1.1": {"note": "counting", "kind": "term"}, "1.2": {"note": "faults", "kind": "rule"}, "1.3": {"note": "falls", "kind": "rule"},
		"1.4": {"note": "exceptions", "kind": "discretion"}, "1.5": {"note": "shipping", "kind": "rule"}, "1.6": {"note": "an address", "kind": "background"}}`
	rightTerms = `{"facts": [
		{"name": "delivered", "meaning": "", "type": "date", "values": [], "default": "", "clauses": ["1.1"]},
		{"name": "claimed", "meaning": "", "type": "date", "values": [], "default": "", "clauses": ["1.1"]},
		{"name": "price", "meaning": "The price", "type": "money", "values": [], "default": "", "clauses": ["1.2"]},
		{"name": "loyal", "meaning": "", "type": "bool", "values": [], "default": "no", "clauses": ["1.4"]}],
		"findings": [{"name": "fell", "ask": "Did the goods fall?", "values": [], "prevails": ["inspection"], "ignored": [], "unproven": "false", "clauses": ["1.3"]}],
		"computed": [{"name": "age", "expression": "days(delivered, claimed)", "clauses": ["1.1"]}], "exhibits": []}`
	rightRules = `{"rules": [
		{"clauses": ["1.4"], "reason": "A loyal customer", "when": "loyal", "outcome": "discretion", "outputs": {"amount": "0"}, "before": 0},
		{"clauses": ["1.3"], "reason": "A fall", "when": "fell", "outcome": "deny", "outputs": {"amount": "0"}, "before": 0},
		{"clauses": ["1.2"], "reason": "In time", "when": "age <= 30", "outcome": "replace", "outputs": {"amount": "price"}, "before": 0},
		{"clauses": ["1.2"], "reason": "Late", "when": "true", "outcome": "deny", "outputs": {"amount": "0"}, "before": 0}], "left": []}`
	rightTests = `{"tests": [
		{"clause": "1.2", "name": "day 30", "given": [{"name": "age", "value": "30"}, {"name": "price", "value": "20"}], "outcome": "replace", "outputs": {"amount": "20"}},
		{"clause": "1.2", "name": "day 31", "given": [{"name": "age", "value": "31"}], "outcome": "deny", "outputs": {"amount": "0"}},
		{"clause": "1.3", "name": "dropped", "given": [{"name": "fell", "value": "true"}], "outcome": "deny", "outputs": {"amount": "0"}},
		{"clause": "1.4", "name": "loyal", "given": [{"name": "loyal", "value": "true"}], "outcome": "discretion", "outputs": {"amount": "0"}}]}`
)

// slip makes the model write one thing for another in a step. times counts its replies to that step, from 1.
type slip struct {
	step         step
	times        []int
	right, wrong string
}

type bench struct {
	*testing.T
	Options
	mu      sync.Mutex
	prompts map[step][]string
	slips   []slip
	// front, if set, sees each call last.
	front func(*sim.Call)
}

func newBench(t *testing.T, slips ...slip) *bench {
	t.Parallel()
	b := &bench{T: t, prompts: map[step][]string{}, slips: slips}
	server := httptest.NewServer(sim.Server{Script: b.reply})
	t.Cleanup(server.Close)
	dir := t.TempDir()
	b.Options = Options{
		Policy: []string{filepath.Join(dir, "policy.md")}, Dir: filepath.Join(dir, "out"), Name: "returns", Repairs: 3, MaxCalls: 100,
		Model: model.Config{URL: server.URL + "/v1", Model: "scripted", Provider: "generic"}, Say: func(string, ...any) {},
	}
	b.save(b.Policy[0], returns)
	return b
}

func (b *bench) reply(call *sim.Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	name, _, _ := strings.Cut(call.Step, "-")
	s := step(name)
	text := map[step]string{
		stepOutline: rightOutline, stepSort: rightSort, stepTerms: rightTerms, stepRules: rightRules, stepTests: rightTests,
		stepBlame: `{"reason": "Day 30 is within 30 days", "wrong": "rules", "rule": 3}`,
	}[s]
	if strings.Contains(call.Prompt, "You are asked about:\n\"1.5\"") {
		s, text = "annex", map[step]string{
			stepTerms: `{"facts": [], "findings": [], "computed": [], "exhibits": []}`, stepTests: `{"tests": []}`,
			stepRules: `{"rules": [], "left": [{"clause": "1.5", "what": "The annex is not given"}]}`,
		}[s]
	}
	b.prompts[s] = append(b.prompts[s], call.Prompt)
	for _, slip := range b.slips {
		if slip.step == s && (slip.times == nil || slices.Contains(slip.times, len(b.prompts[s]))) {
			if !strings.Contains(text, slip.right) {
				b.Errorf("the reply has no %s", slip.right)
			}
			text = strings.Replace(text, slip.right, slip.wrong, 1)
		}
	}
	if call.Text = &text; b.front != nil {
		b.front(call)
	}
}

func (b *bench) draft() Report {
	b.Helper()
	report, err := Write(b.Context(), b.Options)
	if err != nil {
		b.Fatal(err)
	}
	return report
}

func (b *bench) save(path, text string) {
	b.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.Dir, name))
	return string(data)
}

func (b *bench) has(text string, wanted ...string) {
	b.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			b.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func became(r Report) string {
	return strings.Join(each(r.Clauses, func(a Account) string { return a.Clause + "=" + a.Became }), " ")
}
