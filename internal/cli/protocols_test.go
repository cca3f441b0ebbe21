package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/playbook"
)

func TestEveryProtocolsScaffoldIsCleanDrawnEstimatedAndDecided(t *testing.T) {
	d := newDesk(t)
	for _, name := range playbook.Protocols() {
		dir := filepath.Join(d.dir, name)
		d.gavel("playbook", "init", dir, "--protocol", name).exits(0)
		d.book = filepath.Join(dir, "playbook.yaml")
		same(t, name+" has warnings", strings.Contains(d.gavel("playbook", "check", d.book).exits(0).stdout, "warning"), false)
		d.gavel("playbook", "graph", d.book).exits(0).prints("flowchart TD").prints(`["decided"]`)
		d.gavel("playbook", "estimate", d.book).exits(0).prints("ceiling")
		d.decide(filepath.Join(dir, "cases.jsonl"), "--json").exits(0).gives("c-1:decided").prints(`"route":"` + name + `"`)
	}
	d.gavel("playbook", "init", "--protocol", "quarrel").exits(2).says("crossfire")
}

func TestCheckWarnsOfIdleSettingsAndGraphKeepsTextAsText(t *testing.T) {
	d := newDesk(t)
	book := d.write("p.yaml", "name: p\nprotocol: split\nvote: {size: 3}\nsplit: {questions: ['A \"]-->x[<b>?', 'B?']}\nbudget: {case: {calls: 5}}")
	d.gavel("playbook", "check", book).exits(0).prints("vote has no effect").prints("the usual case takes 20")
	d.gavel("playbook", "graph", book).exits(0).prints(`A #34;]--#62;x[#60;b#62;?"]`)
}

func TestReviewingAHeldStageCarriesItsPipelineOn(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"protocol: pipeline\nstages: {cause: {protocol: direct, question: WHY}, last: {task: Decide., reads: cause}}")
	d.setScript(func(call *sim.Call) { call.Answer["confident"] = false })
	d.decide(d.cases("a")).exits(0).prints("cause is held")
	d.gavel("show", "a", "--child", "cause").exits(0).prints("Not confident.")
	d.gavel("show", "a", "--child", "last").exits(2).says("so far it has cause")
	d.gavel("review", "a", "uphold", "--child", "cause", "--by", "ana", "--reason", "Fine.").exits(0)
	d.decide(d.cases("a"), "--json").exits(0).gives("a:decided")
	d.wantCalls(4)
	d.gavel("erase", "a").exits(0)
	d.gavel("show", "a", "--child", "any").says("a was erased")
	d.gavel("list", "--namespace", "live/cause").exits(0).says("No case matches")
}

func TestSimulatorHoldsTheDebatesThatMentionAText(t *testing.T) {
	d := newDesk(t)
	d.setScript(sim.Wavering("doubtful"))
	file := d.write("two.csv", "id,order_id,evidence.note\na,A,It is plain.\nb,B,It is doubtful.\n")
	d.decide(file, "--json").exits(0).gives("a:decided", "b:needs_review")
}
