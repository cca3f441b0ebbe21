package cli

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestEveryViewLeadsToTheVerdictInForce(t *testing.T) {
	d := newDesk(t)
	d.write("letter.md", "We pay {{.outputs.amount}} on {{.id}}.")
	d.write("kettle.yaml", `name: kettle
question: What does the customer get?
outcomes: [refund, deny]
outputs: {amount: {type: money}}
policy: [policy.md]
letter: letter.md
gate: {hard: {price: {type: money}}}
release: {hold_when: [{when: outputs.amount > 1000, reason: Over the limit, approvals: 2}]}
rules: [{clause: ["3.2"], outcome: refund, outputs: {amount: price}}]
`)
	cases := d.write("cases.csv", "id,price\nsmall,59.90\nlarge,1500\n")
	d.decide(cases, "--by", "sam").exits(0).prints("Approvals: 0 of 2")
	d.gavel("review", "large", "uphold", "--by", "Sam", "--reason", "Mine.").exits(1).says("sam submitted the case")
	d.gavel("review", "large", "uphold", "--by", "ana", "--reason", "Right.").exits(0).prints("Approvals: 1 of 2, by ana")
	d.gavel("review", "large", "uphold", "--by", "ben", "--reason", "Right.", "--json").exits(0).gives("large:decided")

	d.gavel("correct", "small", "refund", "--output", "amount=49.90", "--by", "ana").exits(2).says("--reason")
	for range 2 {
		d.gavel("correct", "small", "refund", "--output", "amount=49.90", "--by", "ana", "--reason", "Ten were paid.").exits(0).prints("small~2  decided").prints("Change: amount -10")
	}
	d.gavel("appeal", "small", "--by", "cleo", "--reason", "None were.", "--evidence", "bank=No payment.", "--json").exits(0).gives("small~3:running")
	d.gavel("show", "small~2").prints("In force until small~3 is decided")
	d.gavel("list", "--in-force", "--json").lists("small~2:decided", "large:decided")
	d.decide(cases).exits(0).prints("In force: small~2  refund (amount 49.9)")
	for lines[ledger.Result](d.gavel("show", "small~3", "--json"))[0].Status == ledger.Running {
		d.decide(cases)
	}
	d.gavel("review", "small~3", "override", "refund", "--output", "amount=55", "--by", "ben", "--reason", "Half.").exits(0)

	d.gavel("show", "small").prints("In force: small~3  refund (amount 55)").prints("| We pay 59.90 on small.")
	d.gavel("list").prints("refund, replaced by small~3")
	file := filepath.Join(d.dir, "export.json")
	d.gavel("export", "small~2", file).exits(0).says("in force is that of small~3")
	d.gavel("verify", file).exits(0).prints("the turns replay")

	table := must(csv.NewReader(strings.NewReader(d.gavel("list", "--csv", "--status", "decided").stdout)).ReadAll())
	var chain []string
	for _, row := range table[1:] {
		if strings.HasPrefix(row[0], "small") {
			chain = append(chain, row[slices.Index(table[0], "in_force")]+" "+row[slices.Index(table[0], "change.amount")])
		}
	}
	same(t, "the CSV", chain, []string{"small~3 5.1", "small~3 -10", "small~3 59.9"})

	d.gavel("erase", "small").exits(0)
	d.gavel("list", "--json").omits("small")
}
