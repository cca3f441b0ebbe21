package worker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

const extracting = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
prefilter: {enabled: false}
gate:
  hard: {price: {type: money}}
extract: {fields: [price], from: [evidence.email]}
`

func emailed(id string) ledger.Case {
	return ledger.Case{ID: id, Evidence: []ledger.Evidence{
		{ID: "email", Text: "I paid $1,259.90 for it, not the 80 on the label."},
		{ID: "seller", Text: "It cost 12."},
	}}
}

func price(source, quote, value string) object {
	return object{"field": "price", "source": source, "quote": quote, "value": value}
}

func TestExtractedFieldCountsOnlyWithItsQuote(t *testing.T) {
	t.Parallel()
	const email = "evidence:email"
	for name, guess := range map[string][]any{
		"an invented quote":           {price(email, "I paid 99", "99")},
		"a value that is not quoted":  {price(email, "I paid $1,259.90", "99")},
		"part of a number":            {price(email, "I paid $1,259.90", "259.90")},
		"no quote and no such value":  {price(email, "", "99")},
		"a source that it cannot use": {price("evidence:seller", "It cost 12", "12")},
		"two values":                  {price(email, "I paid $1,259.90", "$1,259.90"), price(email, "the 80 on", "80")},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, extracting, script{ledger.Prefilter: set(object{"fields": guess})})
			result := bed.Decide(emailed("k"))
			wantStatus(t, result, ledger.NeedsInfo)
			equal(t, "missing", fmt.Sprint(result.Missing), "[price]")
			equal(t, "calls of other roles", len(bed.Calls())-len(bed.Calls().Of(ledger.Prefilter)), 0)
		})
	}
	t.Run("a true quote", func(t *testing.T) {
		bed := start(t, extracting, script{ledger.Prefilter: set(object{"fields": []any{price(email, "I paid $1,259.90", "$1,259.90")}})})
		result := bed.Decide(emailed("k"))
		wantStatus(t, result, ledger.Decided)
		equal(t, "value", fmt.Sprint(bed.Ledger("k").Gate.Values["price"]), "1259.9")
		equal(t, "quote", result.Extracted[0].Citation.Quote, "I paid $1,259.90")
		wantUnseen(t, bed.Calls().Of(ledger.Prefilter), "It cost 12")
		bed.Verify("k")
	})
}

func TestExtractedChoiceCountsOnlyIfItsQuoteAloneGivesIt(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		declared, quote, value, read string
		status                       ledger.Status
	}{
		"borne out":             {"hard: {price: {type: enum, values: [paid, free]}}", "I paid", "paid", "paid", ledger.Decided},
		"the word, unquoted":    {"hard: {price: {type: enum, values: [paid, free]}}", "", "paid", "paid", ledger.Decided},
		"no such word":          {"hard: {price: {type: enum, values: [paid, free]}}", "", "free", "free", ledger.NeedsInfo},
		"another value":         {"hard: {price: {type: enum, values: [paid, free]}}", "I paid", "free", "paid", ledger.NeedsInfo},
		"beside the point":      {"hard: {price: {type: bool}}", "on the label", "true", "(not stated)", ledger.NeedsInfo},
		"no default in a doubt": {"soft: {price: {type: bool, default: false}}", "I paid", "false", "true", ledger.NeedsInfo},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, strings.Replace(extracting, "hard: {price: {type: money}}", tc.declared, 1), script{ledger.Prefilter: all(
				asked("fields", set(object{"fields": []any{price("evidence:email", tc.quote, tc.value)}})),
				asked("readings", set(object{"readings": object{"quote_1": tc.read}})),
			)})
			wantStatus(t, bed.Decide(emailed("k")), tc.status)
			if tc.quote != "" {
				wantUnseen(t, bed.Calls()[1:2], "1,259.90")
			}
			bed.Verify("k")
		})
	}
}

func TestExtractionReadsAllOfALongText(t *testing.T) {
	bed := start(t, extracting+"context_tokens: 600", script{
		ledger.Prefilter: shown("It came to 45", set(object{"fields": []any{price("evidence:email", "It came to 45", "45")}})),
	})
	result := bed.Decide(ledger.Case{ID: "k", Evidence: []ledger.Evidence{{ID: "email", Text: strings.Repeat("The price is a worry. ", 300) + "It came to 45."}}})
	wantStatus(t, result, ledger.Decided)
	equal(t, "value", result.Extracted[0].Value, "45")
}

func TestGivenFieldIsNotExtracted(t *testing.T) {
	bed := start(t, extracting, nil)
	given := emailed("k")
	given.Facts = object{"price": "59.90"}
	bed.Decide(given)
	wantCalls(t, bed, wholeDebate)
}
