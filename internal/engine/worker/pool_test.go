package worker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestPersonasAttackInParallelUnderOneQuota(t *testing.T) {
	together := newLatch()
	bed := start(t, testbed.Playbook+threeModels+`debate: {rounds: 1, quota: 2}
red_pool:
  logic: {model: a}
  fraud: {model: b, tags: [costly], instructions: Think like a swindler.}
  security: {model: c, tags: [software]}
`, script{ledger.Red: func(call *sim.Call) {
		together.hold(call)
		raise(map[string][]object{
			"a": {{"claim": flaws[0], "severity": "low"}, {"claim": flaws[1], "severity": "medium"}},
			"b": {{"claim": flaws[1], "severity": "medium"}, {"claim": flaws[2], "severity": "high"}},
		}[call.Model]...)(call)
	}})
	kettle := testbed.Kettle("k")
	kettle.Tags = []string{" Costly"}
	bed.Submit(kettle)
	together.await(t, bed)
	together.await(t, bed)
	together.open()
	result := bed.Await("k")

	var issues, drops []string
	for _, issue := range bed.Ledger("k").Issues {
		issues = append(issues, issue.Persona+": "+issue.Claim)
	}
	for _, record := range bed.Records("k") {
		for _, drop := range record.Dropped {
			drops = append(drops, drop.Reason)
		}
	}
	equal(t, "issues", strings.Join(issues, " "), "fraud: "+flaws[2]+" fraud: "+flaws[1])
	equal(t, "drops", fmt.Sprint(drops), "[repeat quota]")
	equal(t, "models", result.Models["red:logic"]+result.Models["red:fraud"]+result.Models["red:security"], "ab")
	wantUnseen(t, bed.Calls().Of(ledger.Red), flaws...)
	wantUnseen(t, bed.Calls().Of(ledger.Judge), "swindler", "fraud")
	bed.Verify("k")
}

func TestBluesNotesReachOnlyItsNextRevision(t *testing.T) {
	const note = "They keep striking at logistics."
	bed := start(t, testbed.Playbook+"debate: {notes: true}", script{
		ledger.Red: relentless(), ledger.Blue: all(rewriting(), asked("weak_spots", set(object{"weak_spots": note}))),
	})
	bed.Decide(testbed.Kettle("k"))
	var readers []ledger.Role
	for _, call := range bed.Calls() {
		if strings.Contains(call.Prompt, note) {
			readers = append(readers, call.Role)
		}
	}
	equal(t, "readers", fmt.Sprint(readers), "[blue]")
}

func TestPlanThatGrowsIntoADisclaimerIsFlagged(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		plan  []any
		flags string
	}{
		"hedged":  {[]any{"We cannot guarantee a replacement.", "It depends on the circumstances.", "Ship a kettle."}, "[the plan grew into a disclaimer]"},
		"Chinese": {[]any{"本方案仅供参考。", "具体视情况而定。"}, "[the plan grew into a disclaimer]"},
		"firm":    {[]any{"Ship a kettle.", "Collect the old one."}, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Playbook, script{ledger.Blue: asked("answers", set(object{"plan": row.plan}))})
			equal(t, "flags", fmt.Sprint(bed.Decide(testbed.Kettle("k")).Flags), row.flags)
			equal(t, "judge told", strings.Contains(bed.Calls().Of(ledger.Judge)[0].Prompt, "mostly reservations"), name != "firm")
		})
	}
}

func TestScoresThatStopRisingEndTheDebate(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		marks []int
		stop  string
	}{"flat": {[]int{3, 3, 3, 3}, "score_plateau 3"}, "rising again": {[]int{3, 3, 4, 4}, "round_cap 4"}} {
		t.Run(name, func(t *testing.T) {
			var marks []func(*sim.Call)
			for _, mark := range row.marks {
				marks = append(marks, score("logic", mark))
			}
			bed := start(t, testbed.Playbook+"debate: {rounds: 4, judge_rounds: true}", script{
				ledger.Red: relentless(), ledger.Blue: rewriting(), ledger.Judge: shown("Do not decide the case", inTurn(marks...)),
			})
			bed.Decide(testbed.Kettle("k"))
			stop := bed.Ledger("k").Stop
			equal(t, "stop", fmt.Sprint(stop.Signal, " ", len(stop.Totals)), row.stop)
		})
	}
}
