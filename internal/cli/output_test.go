package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

// output is how a command ended.
type output struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (o output) check(holds bool, problem string, wanted any) output {
	o.t.Helper()
	if !holds {
		o.t.Fatalf("gavel %s: %s %v\nexit status %d\nstdout:\n%s\nstderr:\n%s", strings.Join(o.args, " "), problem, wanted, o.code, o.stdout, o.stderr)
	}
	return o
}

func (o output) exits(code int) output {
	o.t.Helper()
	return o.check(o.code == code, "want exit status", code)
}

func (o output) prints(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		o.check(strings.Contains(o.stdout, text), "stdout lacks", text)
	}
	return o
}

func (o output) says(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		o.check(strings.Contains(o.stderr, text), "stderr lacks", text)
	}
	return o
}

func (o output) omits(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		o.check(!strings.Contains(o.stdout+o.stderr, text), "the output holds", text)
	}
	return o
}

// lines decodes standard output, all of which must be JSON objects, one a line.
func lines[T any](o output) (values []T) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var value T
		err := json.Unmarshal([]byte(line), &value)
		o.check(err == nil, "stdout is not JSON Lines:", err)
		values = append(values, value)
	}
	return values
}

func (o output) statuses() (pairs []string) {
	o.t.Helper()
	for _, result := range lines[ledger.Result](o) {
		pairs = append(pairs, result.ID+":"+string(result.Status))
	}
	return pairs
}

// gives checks the "id:status" of each line, in order.
func (o output) gives(want ...string) output {
	o.t.Helper()
	return o.check(slices.Equal(o.statuses(), want), "want", want)
}

// lists is gives in any order.
func (o output) lists(want ...string) output {
	o.t.Helper()
	return o.check(slices.Equal(slices.Sorted(slices.Values(o.statuses())), slices.Sorted(slices.Values(want))), "want", want)
}
