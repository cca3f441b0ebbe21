package gate

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// gist is a report's problems or, if it has none, its values and currency.
func gist(report ledger.GateReport) string {
	if len(report.Problems) > 0 {
		return fmt.Sprint(report.Problems)
	}
	return fmt.Sprint(report.Values, " ", report.Currency)
}

func expectGists(t *testing.T, spec string, setting Setting, wants map[string]string) {
	t.Helper()
	g := compiled(t, spec)
	if err := g.Configure(setting); err != nil {
		t.Fatal(err)
	}
	for facts, want := range wants {
		c := caseOf(t, facts)
		for _, got := range []string{gist(g.Check(c, submitted)), gist(g.Check(g.Respell(c), submitted))} {
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s; want %s", facts, got, want)
			}
		}
	}
}

func TestADefaultNeverStandsInForAValueThatWasGiven(t *testing.T) {
	expectGists(t, `{"soft": {"already_refunded": {"type": "money", "default": 0}, "order.total": {"type": "money", "default": 0},
		"lines": {"type": "list", "of": {"type": "object", "fields": {"unit_count": {"type": "number", "default": 1}}}}},
		"derived": {"x": "already_refunded + order.total"}}`, Setting{}, map[string]string{
		`{"alreadyRefunded": 20}`:                               "x:20",
		`{"Already Refunded": 20, "already_refunded": ""}`:      "x:20",
		`{"ALREADY-REFUNDED": "20.0", "already_refunded": 20}`:  "x:20",
		`{"Order": {"Total": 20}}`:                              "x:20",
		`{"Order": "{\"Total\": 20}"}`:                          "x:20",
		`{"order_total": 20}`:                                   "x:20",
		`{"already_refundd": 5, "already_refunded": 20}`:        "x:20",
		`{"already_refunded": "NULL"}`:                          "x:0",
		`{"lines": [{"unitCount": 3}]}`:                         "lines:[map[unit_count:3]]",
		`{"alreadyRefunded": 20, "already_refunded": 0}`:        `both "alreadyRefunded" and "already_refunded"`,
		`{"order": {"total": 1}, "order.total": 2}`:             "different values",
		`{"already_refundd": 20}`:                               `already_refunded is missing, and the case has "already_refundd"`,
		`{"order": {"totl": 20}}`:                               `the case has "order.totl"`,
		`{"lines": [{"unit_cont": 3}]}`:                         `there is "unit_cont"`,
		`{"lines": "[{\"unit_count\": 3, \"unit_count\": 1}]"}`: "given twice",
		`{"already_refunded": "#N/A"}`:                          "not a number",
	})
}

func TestNoFactPassesForAStagesOutput(t *testing.T) {
	expectGists(t, `{"soft": {"cause.outcome": {"type": "string"}}, "derived": {"ran": "has(cause.outcome)"}}`, Setting{Stages: []string{"cause"}}, map[string]string{
		`{"Cause Outcome": "carrier"}`: "ran:false", `{"cause_outcomes": "carrier"}`: "ran:false", `{"cause.outcome": "carrier"}`: "ran:true",
	})
}

func TestPlaceholdersAreMissing(t *testing.T) {
	expectGists(t, `{"hard": {"day": {"type": "date"}, "who": {"type": "string"}}}`, Setting{}, map[string]string{
		`{"day": "0001-01-01", "who": "a"}`:           "day is missing",
		`{"day": "0001-01-01T00:00:00Z", "who": "a"}`: "day is missing",
		`{"day": "1899-12-30", "who": "a"}`:           "day is missing",
		`{"day": "2026-03-04", "who": "#N/A"}`:        "who is missing",
		`{"day": "2026-03-04", "who": "#REF!"}`:       "who is missing",
		`{"day": "2026-03-04", "who": "NULL"}`:        "who is missing",
		`{"day": "2026-03-04", "who": "Null"}`:        "map[]",
		`{"day": "2026-03-04", "who": "#1042"}`:       "map[]",
	})
}

func TestACaseHasOneCurrency(t *testing.T) {
	const spec = `{"soft": {"a": {"type": "money"}, "b": {"type": "money"}, "c": {"type": "list", "of": {"type": "money"}}}}`
	expectGists(t, spec, Setting{}, map[string]string{
		`{"a": "€50", "b": "$50"}`: "a is in € and b is in $", `{"c": "€1; £2"}`: "one currency", `{"a": "€5", "Currency": "USD"}`: "one currency",
		`{"a": "¥600"}`: "map[a:600] ¥", `{"a": "$5", "b": "5 CAD"}`: "] CAD", `{"a": "5 euros", "b": "€5"}`: "map[a:5 b:5]",
	})
	expectGists(t, spec, Setting{Currency: "eur"}, map[string]string{
		`{"a": "¥600"}`: "currency is EUR", `{"a": 5, "currency": "usd"}`: "currency is EUR", `{"a": "5 €", "b": 6}`: "map[a:5] EUR",
	})
	g, c := compiled(t, spec), caseOf(t, `{"a": 600, "b": "€1"}`)
	c.Written.Money = map[string]string{"a": "600 ¥"}
	if got := faultsOf(g.Check(c, submitted)); got != "b+a" {
		t.Errorf("a cell's currency: got %q", got)
	}
	if c.Facts["a"] = n("4"); faultsOf(g.Check(c, submitted)) != "" {
		t.Error("an amended amount keeps its cell's currency")
	}
}

func TestAMomentHasOneDate(t *testing.T) {
	const spec = `{"hard": {"a": {"type": "date"}, "b": {"type": "date"}}, "derived": {"now": "today"}}`
	const facts = `{"a": "2026-03-04T23:30:00-08:00", "b": "5 March 2026 7:30 AM UTC"}`
	expectGists(t, spec, Setting{}, map[string]string{facts: "a:2026-03-05 b:2026-03-05 now:2026-03-25"})
	west := Setting{Timezone: "America/Los_Angeles"}
	expectGists(t, spec, west, map[string]string{
		facts: "a:2026-03-04 b:2026-03-04 now:2026-03-24", `{"a": "2026-03-04 00:10", "b": "2026/3/4"}`: "a:2026-03-04 b:2026-03-04",
	})
	g := compiled(t, spec)
	if err := g.Configure(west); err != nil || g.Language().Supposing(ledger.Case{}, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)).Variables["today"] != "2026-03-04" {
		t.Errorf("a test's day has moved: %v", err)
	}
}

func TestUnknownIsNotFalse(t *testing.T) {
	g := compiled(t, shop)
	for _, expr := range []string{"fee > 1", "!(fee > 1)", "facts.fee > 1", `customer.phone == ""`, `facts.agent.id == "x"`} {
		if _, err := g.Holds(expr, ledger.Case{}, submitted); !errors.As(err, new(*UnknownError)) {
			t.Errorf("%s: got %v", expr, err)
		}
	}
	expectGists(t, `{"hard": {"serial": {"type": "string", "when": "price > 500"}}, "soft": {"price": {"type": "money"}}}`, Setting{}, map[string]string{
		`{}`: "[price serial] serial is missing, and may be needed", `{"price": 1}`: "map[]", `{"serial": "s"}`: "map[]",
	})
	expectGists(t, `{"evidence": [{"id": "a", "when": "price > 500"}, {"id": "b", "when": "has(price) && price > 500"}], "soft": {"price": {"type": "money"}}}`,
		Setting{}, map[string]string{`{}`: "[{[price evidence.a] evidence.a is missing, and may be needed: price > 500 cannot be told without price}]"})
}

func TestConditionsHoldHoweverACaseIsWritten(t *testing.T) {
	g, c := compiled(t, `{}`), caseOf(t, `{"Flagged": "TRUE", "count": "3", "code": 7, "items": [{"gift": "yes"}], "note": "maybe"}`)
	c.Tags, c.Evidence = []string{"Safety", `["High Value","vip"]`}, []ledger.Evidence{{ID: "Lab Report", Text: "x"}}
	for _, expr := range []string{
		`"safety" in tags`, `"high_value" in tags && "VIP" in tags`, `tags.exists(t, t == "safety")`, `!("safe" in tags)`, `"lab_report" in evidence`,
		"facts.flagged == true", "false != facts.flagged", "has(facts.flagged)", "facts.count in [2, 3]", `facts.code == "7" && facts.code != "x"`,
		"items.exists(i, i.gift == true)",
	} {
		if holds, err := g.Holds(strings.Replace(expr, "items", "facts.items", 1), c, submitted); !holds {
			t.Errorf("%s: got false and %v", expr, err)
		}
	}
	if _, err := g.Holds("facts.note == true", c, submitted); err == nil {
		t.Error("maybe is taken for false")
	}
}

func TestMessagesQuoteNoMaskedValue(t *testing.T) {
	g := compiled(t, `{"soft": {"pay": {"type": "money"}, "born": {"type": "string"}, "rate": {"type": "money"}},
		"derived": {"age": "days(born, today)", "adult": "age > 6574", "senior": "adult && rate > 1", "twice": "rate * 2"}}`)
	if err := g.Configure(Setting{Mask: []string{"Pay", "born"}, Show: []string{"adult"}}); err != nil {
		t.Fatal(err)
	}
	report := g.Check(caseOf(t, `{"pay": "52,417", "born": "winter"}`), submitted)
	if got := gist(report); faultsOf(report) != "pay born" || strings.Contains(got, "417") || strings.Contains(got, "winter") {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(g.Hidden()); got != "[age]" {
		t.Errorf("hidden: %s", got)
	}
}

func TestForeignCurrency(t *testing.T) {
	for text, want := range map[string]string{
		"Total USD 140.00": "USD", "Total $140.00": "$", "All prices in dollars. Total 140.00": "dollars", "合计140.00美元": "美元",
		"Total €140.00": "", "Total 140.00": "", "Try all the cups: 140.00": "", "USD 150.00, charged as 140.00 EUR": "", "USD 140.00, charged as 130.00 EUR": "USD",
	} {
		if got := ForeignCurrency(text, "140.00", "EUR"); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
