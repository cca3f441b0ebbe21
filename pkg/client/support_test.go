package client_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

type object = map[string]any

// ruled needs no model for a case with no exhibit: its one finding is then a reviewer's to answer.
const ruled = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
gate:
  hard:
    order_id: {type: string}
findings:
  fell: {ask: "Did it fall?", type: bool, from: [inspection]}
rules:
  - {when: fell, clause: ["4.1"], outcome: deny}
  - {clause: ["3.2"], outcome: replace}
`

// plain is decided by code alone.
const plain = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
gate:
  hard:
    order_id: {type: string}
rules:
  - {clause: ["3.2"], outcome: replace}
`

func start(t *testing.T, playbook string, script func(*sim.Call)) *testbed.Bed {
	t.Helper()
	t.Parallel()
	return testbed.New(t, testbed.Options{Playbook: playbook, Script: script})
}

func bare(id string) ledger.Case { return ledger.Case{ID: id, Facts: object{"order_id": "A-7"}} }

func superseding(id, earlier string) ledger.Case {
	c := bare(id)
	c.Supersedes = earlier
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantRefusal(t *testing.T, err, kind error, phrase string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %v with %q", err, kind, phrase)
	}
}

func amend(bed *testbed.Bed, id string, amendment ledger.Amendment) ledger.Result {
	must(bed.Client.Amend(bed.Ctx, bed.Book.Name, id, amendment, ledger.Act{}))
	return bed.Await(id)
}

func review(bed *testbed.Bed, id string, r ledger.Resolution) ledger.Result {
	r.By, r.Reason = "desk", "I saw it myself."
	must(bed.Client.Review(bed.Ctx, bed.Book.Name, id, r))
	return bed.Await(id)
}
