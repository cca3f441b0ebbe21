package cli

import (
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
)

func TestDecideStopsAtASpentDailyBudgetAndResumes(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"budget: {day: {calls: 2}}")
	d.decide(d.cases("a"), "--json").exits(2).says("daily budget of 2 calls").says("run the same command again")
	d.gavel("list", "--json").exits(0).lists("a:running")
	d.gavel("doctor").prints("daily budget of 2 calls")
	d.write("kettle.yaml", testbed.Playbook+"budget: {day: {calls: 100}}")
	d.decide(d.cases("a"), "--json").exits(0).gives("a:decided").prints(`"calls":8`)
}
