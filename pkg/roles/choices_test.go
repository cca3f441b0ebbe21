package roles_test

import (
	"context"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

// sureOfRed scores the statement about red, and finds no other borne out.
type sureOfRed float64

func (sureOfRed) Fits(reader.Pair) bool { return true }

func (odds sureOfRed) Score(_ context.Context, pairs []reader.Pair) ([]reader.Score, error) {
	scores := make([]reader.Score, len(pairs))
	for i, pair := range pairs {
		if strings.HasSuffix(pair.Statement, "is red.") {
			scores[i].Entails = float64(odds)
		}
	}
	return scores, nil
}

func TestReaderSparesTheSecondReadingOfAChoiceOnlyWhereItIsThereAndSure(t *testing.T) {
	const (
		plain = testbed.Routed + "    colour: {type: enum, values: [red, blue]}\nextract: {fields: [colour]}\n"
		ruled = plain + "findings: {fell: {ask: 'Did it fall?', type: bool, says: [It fell.]}}\nrules: [{when: fell, outcome: deny}, {outcome: replace}]"
	)
	for name, tc := range map[string]struct {
		playbook     string
		odds         sureOfRed
		calls, loads int
	}{"sure": {ruled, 0.99, 1, 1}, "unsure": {ruled, 0.6, 2, 1}, "not asked for": {plain, 0.99, 2, 0}} {
		loads := 0
		runner := roles.Runner{
			Default: model.Config{Provider: "generic", URL: sim.Nowhere, Model: "sim"},
			Client: sim.InProcess(sim.Server{Script: func(call *sim.Call) {
				call.Answer["fields"] = []any{map[string]any{"field": "colour", "source": "evidence:note", "quote": "It is scarlet", "value": "red"}}
				call.Answer["readings"] = map[string]any{"quote_1": "red"}
			}}),
			Reader: func(context.Context) (roles.Reader, error) {
				loads++
				return roles.Reader{Model: tc.odds, Knows: func(string) bool { return true }}, nil
			},
		}
		turn, err := runner.Take(t.Context(), roles.Job{
			Book: testbed.LoadPlaybook(t, tc.playbook, nil), Task: ledger.Task{Role: ledger.Prefilter, Step: ledger.StepExtract},
			Case: ledger.Case{ID: "k", Evidence: []ledger.Evidence{{ID: "note", Text: "It is scarlet."}}},
		})
		if err != nil || len(turn.Extracts) != 1 || turn.Usage.Calls != tc.calls || loads != tc.loads {
			t.Errorf("%s: %v after %d calls and %d loads: %v", name, turn.Extracts, turn.Usage.Calls, loads, err)
		}
	}
}
