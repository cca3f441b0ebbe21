package eval

import (
	"context"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/estimate"
	"github.com/gavel/gavel/pkg/model"
)

// sized bounds the cases whose prompts are built for an estimate.
const sized = 25

// Cost says in a line what an arm is likely to use, and its ceiling. It calls no model.
func Cost(ctx context.Context, arm Arm, defaultModel model.Config) (string, error) {
	likely, ceiling, err := amounts(ctx, arm, defaultModel)
	describe := func(a estimate.Amount) string {
		text := humanize.Commaf(math.Round(a.Calls)) + " calls, " + humanize.Commaf(math.Round(a.Tokens)) + " tokens"
		if a.Cost > 0 {
			text += ", cost " + render.Cost(a.Cost)
		}
		return text
	}
	return fmt.Sprintf("%s, %s: likely %s; at worst %s", arm.Name, render.Count(len(arm.Cases), "case"), describe(likely), describe(ceiling)), err
}

func amounts(ctx context.Context, arm Arm, defaultModel model.Config) (likely, ceiling estimate.Amount, err error) {
	estimator, err := estimate.New(arm.Book, defaultModel)
	if err != nil {
		return likely, ceiling, err
	}
	sample := min(sized, len(arm.Cases))
	for i := range sample {
		c := arm.Cases[i*len(arm.Cases)/sample]
		// A case that the arm cannot take costs nothing.
		if arm.Book.Admit(c.Case) != nil {
			continue
		}
		if err := estimator.Add(ctx, c.Case); err != nil {
			return likely, ceiling, fmt.Errorf("%s, case %q: %w", arm.Name, c.ID, err)
		}
	}
	figures, scale := estimator.Report(), float64(len(arm.Cases))/float64(max(1, sample))
	scaled := func(a estimate.Amount) estimate.Amount {
		return estimate.Amount{Calls: scale * a.Calls, Tokens: scale * a.Tokens, Cost: scale * a.Cost}
	}
	return scaled(figures.Total.High), scaled(figures.Total.Ceiling), nil
}
