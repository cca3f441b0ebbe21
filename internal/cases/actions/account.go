package actions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// longestQuoted keeps an account to a few lines.
const longestQuoted = 200

// Account tells someone who came second who acted in a record, and what they did. It is empty for a role's turn.
func Account(record ledger.Record) string {
	if review := record.Turn.Resolution; review != nil {
		if record.Turn.Task.Step == ledger.StepCorrect {
			return review.By + " has corrected the verdict to " + words.Clip(position(*record.Ledger.Verdict), longestQuoted)
		}
		if review.Action == ledger.Find {
			return review.By + " has already found that " + words.Clip(Answers(review.Findings), longestQuoted)
		}
		did := "asked for " + strings.Join(review.Missing, ", ")
		if verdict := record.Ledger.Verdict; verdict != nil {
			did = map[string]string{ledger.Uphold: "upheld the leaning: ", ledger.Override: "overrode it: "}[review.Action] + position(*verdict)
		}
		return review.By + " has already reviewed the case, and " + words.Clip(did, longestQuoted)
	}
	done := map[ledger.Step]string{ledger.StepAmend: "amended", ledger.StepRetry: "retried", ledger.StepCancel: "cancelled"}[record.Turn.Task.Step]
	if done == "" {
		return ""
	}
	act := cmp.Or(record.Turn.Act, &ledger.Act{})
	account := cmp.Or(act.By, "someone") + " has already " + done + " the case"
	if act.Reason != "" {
		account += " (" + words.Clip(act.Reason, longestQuoted) + ")"
	}
	return account
}

// Answers puts a reviewer's findings in words.
func Answers(findings map[string]any) string {
	var answers []string
	for _, name := range slices.Sorted(maps.Keys(findings)) {
		answers = append(answers, fmt.Sprintf("%s is %v", name, findings[name]))
	}
	return strings.Join(answers, " and ")
}

func position(verdict ledger.Verdict) string {
	text := cmp.Or(verdict.Outcome, verdict.Decision)
	for _, name := range slices.Sorted(maps.Keys(verdict.Outputs)) {
		text += fmt.Sprintf(", %s %v", name, verdict.Outputs[name])
	}
	return text
}
