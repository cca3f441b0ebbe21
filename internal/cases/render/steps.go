package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Round is the round that a step belongs to, given the ledger before it, or 0 if it is part of none.
func Round(step ledger.Step, before ledger.Ledger) int {
	switch step {
	case ledger.StepDraft, ledger.StepRevise, ledger.StepAttack, ledger.StepExchange, ledger.StepProduce, ledger.StepCritique, ledger.StepState:
		return before.Round + 1
	case ledger.StepScore, ledger.StepAppraise, ledger.StepArbitrate:
		return before.Round
	}
	return 0
}

// title heads a turn in a transcript. A step that is not listed goes by its name.
func title(task ledger.Task, before ledger.Ledger) string {
	task.Stage = ""
	speaker, side := task.Speaker(), either(task.Role == ledger.Blue, "The advocate", "The skeptic")
	ruling := either(task.As == "", "Judge", "Juror "+task.As) + either(task.Seat%2 == 0, ", statements in order", ", statements reversed")
	words := cmp.Or(map[ledger.Step]string{
		ledger.StepLook: "Photos and scans", ledger.StepRisk: "Prefilter", ledger.StepApply: "Rules", ledger.StepScan: "The reader", ledger.StepRead: "A chat model reads",
		ledger.StepState: "blue reads the finding", ledger.StepSearch: speaker + " looks for what the rules missed",
		ledger.StepDraft: "blue proposes", ledger.StepRevise: "blue revises", ledger.StepAttack: speaker + " attacks",
		ledger.StepOpen: speaker + " opens", ledger.StepExchange: speaker + " replies",
		ledger.StepScore: "the judge scores it", ledger.StepAppraise: "the judge scores it",
		ledger.StepProduce: "the producer", ledger.StepCritique: joinSet(" ", "the critic", task.As), ledger.StepArbitrate: "the arbiter",
		ledger.StepArgue: side + " argues", ledger.StepRebut: side + " rebuts",
		ledger.StepDirect: "Blue answers directly", ledger.StepSelfcheck: "Blue reviews its answer", ledger.StepChoose: "Blue chooses look-ups",
		ledger.StepVote: fmt.Sprint("Ballot ", task.Seat+1), ledger.StepOpine: fmt.Sprint("Reviewer ", task.Seat+1), ledger.StepSummarize: "Summary",
		ledger.StepConsult: "Tools", ledger.StepCall: "Tools", ledger.StepFetch: "Tools", ledger.StepCheck: "Facts", ledger.StepLookup: "Facts, looked up",
		ledger.StepRule: ruling, ledger.StepFind: ruling, ledger.StepWeigh: ruling,
		ledger.StepSweep: "The evidence left out", ledger.StepConfirm: "Second reading", ledger.StepAudit: "Verdict check",
	}[task.Step], strings.ToUpper(string(task.Step[:1]))+string(task.Step[1:]))
	if round := Round(task.Step, before); round > 0 {
		return fmt.Sprintf("Round %d: %s", round, words)
	}
	return words
}
