package errorrate

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Observation is one released verdict, set against a person's answer.
type Observation struct {
	// Wrong includes Undecidable, since such a case should have gone to a person.
	Wrong, Undecidable bool
	Amounts            []Amount
}

// Amount is one money output of an Observation.
type Amount struct {
	Output, Currency   string
	Released, Answered float64
}

// Figures sums some observations.
type Figures struct {
	Answered    int       `json:"answered"`
	Wrong       int       `json:"wrong"`
	Undecidable int       `json:"undecidable" doc:"The part of wrong that the auditor could not decide on the evidence."`
	Rate        *Interval `json:"rate,omitempty" doc:"The share that is wrong. There is none without an answer."`
	Money       []Money   `json:"money,omitempty"`
}

// Money sums one output in one currency.
type Money struct {
	Output   string  `json:"output"`
	Currency string  `json:"currency,omitempty"`
	Verdicts int     `json:"verdicts"`
	Released float64 `json:"released" doc:"The sum in the answered verdicts."`
	Over     float64 `json:"over" doc:"The sum by which they were too high."`
	Under    float64 `json:"under" doc:"The sum by which they were too low."`
	// Largest is what the bounds take as the most that one verdict can be out by.
	Largest    float64  `json:"largest" doc:"The largest amount seen. The bounds assume that no verdict is out by more."`
	PerVerdict Interval `json:"per_verdict" doc:"The mean amount by which a verdict is out, either way."`
}

type unit struct{ output, currency string }

// Tally collects observations. The zero value is empty.
type Tally struct {
	figures Figures
	money   map[unit]Money
	errors  map[unit][]float64
}

// Add counts an observation.
func (t *Tally) Add(o Observation) {
	if t.figures.Answered++; o.Wrong {
		t.figures.Wrong++
	}
	if o.Undecidable {
		t.figures.Undecidable++
	}
	if t.money == nil {
		t.money, t.errors = map[unit]Money{}, map[unit][]float64{}
	}
	for _, amount := range o.Amounts {
		u, excess := unit{amount.Output, amount.Currency}, amount.Released-amount.Answered
		m := t.money[u]
		m.Verdicts, m.Released, m.Over, m.Under = m.Verdicts+1, m.Released+amount.Released, m.Over+max(0, excess), m.Under+max(0, -excess)
		m.Largest = max(m.Largest, math.Abs(amount.Released), math.Abs(amount.Answered), math.Abs(excess))
		if t.money[u] = m; excess != 0 {
			t.errors[u] = append(t.errors[u], math.Abs(excess))
		}
	}
}

// Figures returns the sums with their intervals. No verdict is taken to be out by more than the largest
// amount in whole, the tally that this one is part of: a group that paid nothing may yet have owed that much.
func (t *Tally) Figures(whole *Tally) Figures {
	figures := t.figures
	if figures.Answered > 0 {
		figures.Rate = new(share(figures.Wrong, figures.Answered))
	}
	for _, u := range slices.SortedFunc(maps.Keys(t.money), func(a, b unit) int {
		return cmp.Or(cmp.Compare(a.output, b.output), cmp.Compare(a.currency, b.currency))
	}) {
		m := t.money[u]
		if m.Largest = whole.money[u].Largest; m.Largest == 0 {
			continue // Nothing says yet how large an error could be.
		}
		m.Output, m.Currency, m.PerVerdict = u.output, u.currency, meanError(t.errors[u], m.Verdicts, m.Largest)
		m.Released, m.Over, m.Under = tidy(m.Released), tidy(m.Over), tidy(m.Under)
		figures.Money = append(figures.Money, m)
	}
	return figures
}

// tidy takes the rounding errors off a sum of decimal amounts.
func tidy(sum float64) float64 { return math.Round(sum*1e6) / 1e6 }
