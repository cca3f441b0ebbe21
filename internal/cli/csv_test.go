package cli

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
)

// columns returns some of a CSV output's columns, each row's cells joined by slashes.
func (o output) columns(headings ...string) (rows []string) {
	o.t.Helper()
	table, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(o.stdout, "\uFEFF"))).ReadAll()
	o.check(err == nil && len(table) > 0, "stdout is not CSV:", err)
	for _, row := range table[1:] {
		var cells []string
		for _, heading := range headings {
			cells = append(cells, row[slices.Index(table[0], heading)])
		}
		rows = append(rows, strings.Join(cells, "/"))
	}
	return rows
}

func TestDecideAndListWriteTheSameCSV(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"outputs: {amount: {type: money}}\n")
	d.setScript(func(call *sim.Call) {
		if call.Asks("outputs") {
			call.Answer["outputs"] = map[string]any{"amount": -5}
		}
	})
	file := d.write("cases.csv", "id,Order ID\n=1+1,7\n007,\n,8\n")
	decided := d.decide(file, "--csv").exits(1)
	same(t, "decide", decided.columns("id", "status", "outcome", "outputs.amount", "missing", "rejected_row"),
		[]string{"'=1+1/decided/deny/-5//", "007/needs_info///order_id/", "/rejected////" + file + ":4"})

	listed := d.gavel("list", "--csv", "--status", "decided").exits(0)
	same(t, "list", listed.stdout, strings.Join(slices.Collect(strings.Lines(decided.stdout))[:2], ""))
	same(t, "rows with no match", d.gavel("list", "--csv", "--status", "failed").exits(0).columns("id"), []string{})
	d.gavel("list", "--csv", "--json").exits(2).says("not both")
}
