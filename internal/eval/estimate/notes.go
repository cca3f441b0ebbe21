package estimate

import (
	"fmt"
	"strings"

	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

func (e *Estimator) notes(report Report) []string {
	budget := e.book.Budget
	notes := []string{
		fmt.Sprintf("Exact: the ceiling on answered calls. The longest path has %d model steps, each asked at most %d times.", len(e.longest), model.MaxAsks),
		"Measured: the prompts, built as in a run. Their tokens are counted by characters, a little high.",
		fmt.Sprintf("Assumed, likely: the usual path, no re-ask, no cached input, replies of 1/%d of their cap.", replyShare),
		"Assumed, ceiling: every reply is cut off at its cap, the dearest fallback answers, and each prompt carries every earlier reply.",
	}
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	add(e.book.Ruled(), "Every finding that matters is assumed to need a chat model. Those that the reader settles cost nothing.")
	add(report.Cases == 0, "These figures leave out a case's own text. Name files of cases to count it.")
	add(len(e.book.Extract.Fields) > 0, "Extraction is assumed to find every field that it looks for.")
	add(e.book.Uses("pipeline"), "Every stage is assumed to run, whatever its condition or its gate.")
	add(len(e.book.Tools) > 0, "No tool was called, so the figures leave out the text of their results.")
	add(e.book.Prefilter.Shadow > 0, "Not counted: a shadow debate of %g%% of the low-risk verdicts.", 100*e.book.Prefilter.Shadow)
	add(report.Blocked > 0, "Blocked by the gate, and free until amended: %d.", report.Blocked)
	add(budget.Case.Ceiling != playbook.Ceiling{}, "The figures are cut to budget.case, which workers enforce.")
	add(budget.Case.Tokens == 0 && budget.Case.Cost == 0, "To make the ceiling on tokens or cost a guarantee, set it in budget.case.")
	add(report.Held > 0, "Likely to be held by budget.case if rated high-risk: %d.", report.Held)
	if report.CasesPerDay != nil {
		add(true, "budget.day covers about %d high-risk cases a day, and the rest wait for the next.", *report.CasesPerDay)
	}
	unpriced := len(report.Unpriced) > 0
	add(unpriced, "No price for: %s. Set price in the playbook's models, or pass --model-price-input and --model-price-output.", strings.Join(report.Unpriced, ", "))
	add(unpriced && budget.Case.Cost+budget.Day.Cost > 0, "The playbook limits cost, so a case that reaches a model with no price is held.")
	return notes
}
