package console

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

type batchPage struct {
	actions.BatchTotals
	// Waiting are the first of its cases that cannot go on without a person.
	Waiting actions.Page
}

func batchAddress(id string) string { return "/batch?id=" + id }

func (s *Console) showBatch(v *visit) (err error) {
	var page batchPage
	if page.BatchTotals, err = s.actions.BatchTotals(v.Context(), v.Query("id")); err != nil {
		return err
	}
	waiting, err := s.actions.InBatch(v.Context(), index.Filter{Statuses: []ledger.Status{ledger.NeedsInfo, ledger.NeedsReview, ledger.Failed}, Limit: pageCases}, page.ID)
	if err != nil {
		return err
	}
	if page.Waiting, err = s.actions.Page(v.Context(), waiting, index.Oldest, ""); err != nil {
		return err
	}
	return s.show(v, "batch.html", page)
}

func (s *Console) exportBatch(v *visit) error {
	export, err := s.actions.ExportBatch(v.Context(), v.Query("id"))
	if err == nil {
		export.Send(v.Context(), v.w)
	}
	return err
}

// Shown lists the statuses that any of the cases is in.
func (p batchPage) Shown() (statuses []ledger.Status) {
	for _, status := range (listing{}).Statuses() {
		if p.Statuses[status] > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

func (p batchPage) Running() int { return p.Statuses[ledger.Running] }

func (p batchPage) Blocked() int { return p.Statuses[ledger.NeedsInfo] }

func (p batchPage) Finished() int { return p.Statuses[ledger.Decided] + p.Statuses[ledger.Cancelled] }

// Verdicts counts those in force.
func (p batchPage) Verdicts() (count int) {
	for _, outcome := range p.Outcomes {
		count += outcome.Cases
	}
	return count
}

// Money groups a sum's digits, and drops none.
func (batchPage) Money(total actions.AmountTotal) string {
	sum := decimal.RequireFromString(total.Sum.String())
	_, fraction, _ := strings.Cut(sum.StringFixed(max(2, -sum.Exponent())), ".")
	text := humanize.BigComma(sum.Abs().BigInt()) + "." + fraction
	if sum.IsNegative() {
		text = "−" + text
	}
	return strings.TrimSpace(total.Currency + " " + text)
}
