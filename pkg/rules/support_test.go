package rules_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// TestMain fixes the seed of the property test. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type object = map[string]any

const policy = `3.2 Goods that fail within 30 days are replaced.

3.3 If none is in stock they are refunded.

4.1 Damage from a fall or from liquid is not covered.
`

// frame is a playbook up to its findings and rules.
const frame = `name: shop
question: What is owed?
outcomes: {refund: The money goes back, replace: New goods are sent, deny: Nothing is owed}
outputs: {amount: {type: money, min: 0}}
policy: [policy.md]
gate:
  hard:
    amount: {type: money}
    delivered: {type: date}
    claimed: {type: date}
  soft:
    in_stock: {type: bool}
    category: {type: string}
    weight: {type: number}
  derived:
    age: days(delivered, claimed)
`

const cause = `findings:
  cause:
    ask: What damaged the goods?
    type: enum
    values: {fall: They fell, liquid: Liquid got in, nothing: They failed by themselves}
    says: {fall: [It was dropped.], liquid: [It got wet.], nothing: [It has a defect.]}
    cues: {fall: [drop, dent]}
    from: [inspection, "*"]
    except: [seller*]
    unproven: nothing
`

const shop = frame + cause + `rules:
  - {clause: "4.1", when: cause != "nothing", outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", when: age > 30, outcome: deny, outputs: {amount: 0}}
  - {clause: "3.3", when: "!in_stock", outcome: refund, outputs: {amount: amount - 0.1}}
  - {clause: "3.2", outcome: replace, outputs: {amount: amount}}
`

func tryLoad(dir, yaml string, files ...string) (*playbook.Playbook, error) {
	files = append([]string{"playbook.yaml", yaml, "policy.md", policy}, files...)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			return nil, err
		}
	}
	return playbook.Load(filepath.Join(dir, "playbook.yaml"))
}

// load takes further files as name, text, name, text.
func load(t *testing.T, yaml string, files ...string) *rules.Program {
	t.Helper()
	book, err := tryLoad(t.TempDir(), yaml, files...)
	if err != nil {
		t.Fatal(err)
	}
	return book.Program()
}

// claim is made on day 20 for goods in stock. A nil fact is left out, and exhibits come as id, text, id, text.
func claim(p *rules.Program, facts object, exhibits ...string) rules.Case {
	c := ledger.Case{Facts: object{"amount": "59.90", "delivered": "2026-03-04", "claimed": "2026-03-24", "in_stock": true}}.Amended(ledger.Amendment{Facts: facts})
	for pair := range slices.Chunk(exhibits, 2) {
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: pair[0], Text: pair[1]})
	}
	return p.Case(c, time.Time{}, evidence.CaseSources(c, nil, nil))
}

func apply(c rules.Case, found rules.Findings, skipped ...ledger.Rung) ledger.Application {
	return c.Apply(ledger.Inquiry{Findings: c.Standing(found, false), Skipped: skipped}, false)
}

func answered(c rules.Case, name, answer string) rules.Findings {
	return rules.Findings{name: {Answer: answer, Rung: ledger.ByReader, By: ledger.ByReader, Confidence: 1, Basis: c.Put(name).Basis(ledger.ByReader)}}
}

// gist puts an application in a line.
func gist(a ledger.Application) string {
	switch {
	case a.Climb != "":
		return fmt.Sprintf("%s reads %s", a.Climb, strings.Join(a.Needs, " "))
	case a.Missing != nil:
		return fmt.Sprint("lacks ", a.Missing[0].Fields)
	case a.Hold != nil:
		return "held: " + strings.Join(a.Hold, "; ")
	case a.Then != "":
		return "then " + a.Then
	}
	return fmt.Sprintf("%s %v by rule %d", a.Verdict.Outcome, a.Verdict.Outputs["amount"], a.Verdict.Rule.Index)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
