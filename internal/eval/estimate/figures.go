package estimate

import (
	"cmp"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

// replyShare is the assumed length of a reply, as a divisor of its token cap.
const replyShare = 4

// step is one model step of a case, as measured.
type step struct {
	task ledger.Task
	// replyCap leaves out a model's room for reasoning, which later prompts do not carry.
	replyCap int
	// offers has the role's model and then its fallbacks.
	offers []offer
}

// offer is what one model could consume in a step: the first ask and each re-ask, at their worst.
type offer struct {
	config model.Config
	asks   []ledger.Usage
}

// call prices an ask whose prompt has grown by carried tokens.
func (o offer) call(ask ledger.Usage, carried, output int) Amount {
	input := ask.InputTokens + carried
	if window := o.config.ContextTokens; window > 0 {
		input = max(ask.InputTokens, min(input, window))
	}
	return amountOf(ledger.Usage{Calls: 1, InputTokens: input, OutputTokens: output, Cost: o.config.Cost(input, 0, output)})
}

// likely adds up a path on the roles' first models, as far as the budget admits its calls.
func likely(path []step, budget playbook.Ceiling) (total Amount, held bool) {
	latest := map[ledger.Role]int{}
	for _, s := range path {
		carried := 0
		for role, reply := range latest {
			if role != s.task.Role {
				carried += reply
			}
		}
		first := s.offers[0]
		ask := first.asks[0]
		// A worker admits a call only if its worst case fits.
		if worst := total.plus(first.call(ask, carried, ask.OutputTokens)); worst != worst.within(budget) {
			return total, true
		}
		total = total.plus(first.call(ask, carried, ask.OutputTokens/replyShare))
		latest[s.task.Role] = s.replyCap / replyShare
	}
	return total, false
}

// ceiling adds up the longest path, with every step asked as often as it can be, on its dearest model.
func ceiling(longest []ledger.Task, measured []step, budget playbook.Ceiling) Amount {
	var calls []Amount
	carried := 0
	for _, task := range longest {
		// The longest path has a jury and every persona, but a case may meet the plain judge or red on a dearer model.
		samples := slices.DeleteFunc(slices.Clone(measured), func(s step) bool {
			return s.task.Speaker() != task.Speaker() && s.task.Speaker() != (ledger.Task{Role: task.Role, Stage: task.Stage}).Speaker()
		})
		if len(samples) == 0 {
			samples = measured // No measured path comes by this speaker.
		}
		worst, reply := make([]Amount, model.MaxAsks), 0
		for _, s := range samples {
			reply = max(reply, s.replyCap)
			for _, o := range s.offers {
				for i := range worst {
					ask := o.asks[min(i, len(o.asks)-1)]
					call := o.call(ask, carried, ask.OutputTokens)
					// The meter's own price allows for writing to a provider's cache.
					call.Cost += ask.Cost - o.config.Cost(ask.InputTokens, 0, ask.OutputTokens)
					worst[i] = worst[i].atLeast(call)
				}
			}
		}
		calls, carried = append(calls, worst...), carried+reply
	}
	most := mostWithin(calls, budget)
	most.Cost = min(most.Cost, most.Tokens*dearestToken(measured))
	return most
}

// mostWithin is the most that any choice among the calls can consume under a budget.
func mostWithin(calls []Amount, budget playbook.Ceiling) Amount {
	count := min(len(calls), cmp.Or(budget.Calls, len(calls)))
	largest := func(size func(Amount) float64) (sum float64) {
		slices.SortFunc(calls, func(a, b Amount) int { return cmp.Compare(size(b), size(a)) })
		for _, call := range calls[:count] {
			sum += size(call)
		}
		return sum
	}
	most := Amount{
		Calls:  float64(count),
		Tokens: largest(func(a Amount) float64 { return a.Tokens }),
		Cost:   largest(func(a Amount) float64 { return a.Cost }),
	}
	return most.within(budget)
}

// dearestToken is the highest price of one token among the measured models.
func dearestToken(measured []step) (price float64) {
	for _, s := range measured {
		for _, o := range s.offers {
			price = max(price, o.config.Price.Dearest())
		}
	}
	return price / 1e6
}
