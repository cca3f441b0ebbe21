package cli

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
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
		d.gavel("correct", "small", "refund", "--output", "amount=49.90", "--by", "ana", "--reason", "Ten were paid.").exits(0).prints("small~2  decided").prints("Change: amount -10", "Corrected by ana")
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

func TestWhoeverAmendsOrRecallsIsNamedAndCannotApprove(t *testing.T) {
	d := newDesk(t)
	const limited = testbed.Fees + "release: {hold_when: [{when: outputs.amount > 100, reason: Over the limit}]}\n"
	d.write("kettle.yaml", limited)
	cases := d.write("cases.csv", "id,fee,days_late\nsmall,25,1\nblocked,,1\n")
	d.decide(cases).exits(0)
	d.gavel("amend", "blocked", "--fact", "fee=200").exits(2).says("--by NAME")
	d.gavel("amend", "blocked", "--fact", "fee=200", "--by", "ana").exits(0)
	// The workers decide the amended case before its row arrives.
	feed, more := io.Pipe()
	run := d.startWith(feed, d.working("decide", "-")...)
	for _, err := os.Stat(filepath.Join(d.data, "owner.json")); err != nil; _, err = os.Stat(filepath.Join(d.data, "owner.json")) {
		time.Sleep(10 * time.Millisecond)
	}
	for lines[ledger.Result](d.gavel("show", "blocked", "--json").exits(0))[0].Status == ledger.Running {
		time.Sleep(10 * time.Millisecond)
	}
	must(io.WriteString(more, d.read(cases)))
	_ = more.Close()
	run.wait().exits(0).says("not paid for again: 1.")
	d.gavel("review", "blocked", "uphold", "--by", "ana", "--reason", "Mine.").exits(1).says("ana amended the case")

	d.gavel("playbook", "activate", d.write("kettle.yaml", strings.Replace(limited, "{amount: fee}", "{amount: fee * 10}", 1))).exits(0)
	d.gavel("recall", "small", "--dry-run").exits(0)
	d.gavel("recall", "small").exits(2).says("--by NAME")
	heir := lines[ledger.Result](d.gavel("recall", "small", "--by", "ben", "--json").exits(0))[0].ID
	for lines[ledger.Result](d.gavel("show", heir, "--json"))[0].Status == ledger.Running {
		d.decide(cases)
	}
	d.gavel("review", heir, "uphold", "--by", "ben", "--reason", "Mine.").exits(1).says("ben submitted the case")
}
