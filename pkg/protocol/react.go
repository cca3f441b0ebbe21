package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// reactFlow has blue choose look-ups and read their results until it wants no more, and then answer.
// The facts role makes the calls, since only it holds the tools' secrets.
func reactFlow() flow {
	answer := askingAfresh(ledger.Blue, ledger.StepDirect)
	return flow{
		// The first call is of the tools whose arguments are all facts.
		start: asking(ledger.Facts, ledger.StepCall), rewrite: answer, confirmer: ledger.Blue,
		next: func(s *state, finished ledger.Step) {
			fruitless := s.Round > 0 && len(s.record.Turn.Lookups) == 0
			switch {
			case finished == ledger.StepDirect:
				s.releaseProposal()
			case finished == ledger.StepChoose && len(s.Calls) > 0:
				s.Round++
				s.ask(ledger.Facts, ledger.StepCall)
			case finished == ledger.StepChoose || fruitless || s.Round >= s.book.React.Rounds || !s.book.ChoosesTools() || !s.affords(4):
				s.Calls = nil
				answer(s)
			default:
				s.Calls = nil
				s.ask(ledger.Blue, ledger.StepChoose)
			}
		},
		steps: func(book *playbook.Playbook) (most, usual []ledger.Task) {
			most, usual = confirmed(ledger.Blue, ledger.StepDirect)
			choose := onlyIf(book.ChoosesTools(), ledger.Blue, ledger.StepChoose)
			return slices.Concat(slices.Repeat(choose, book.React.Rounds), most), slices.Concat(slices.Repeat(choose, min(2, book.React.Rounds)), usual)
		},
		chart: func(book *playbook.Playbook) []edge {
			const call, choose = "facts: call tools", "blue: choose look-ups"
			return slices.Concat(chain(entry, call, choose), []edge{{choose, call, atMost(book.React.Rounds)}, {choose, "blue: answer", "enough"}}, chain("blue: answer", exit))
		},
	}
}
