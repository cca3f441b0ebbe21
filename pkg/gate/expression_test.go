package gate

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/gavel/gavel/pkg/ledger"
)

const shop = `{"soft": {
	"amount": {"type": "money"}, "bought": {"type": "date"}, "coupon": {"type": "string"}, "fee": {"type": "money"},
	"channel": {"type": "enum", "values": ["online", "in_store"]}, "type": {"type": "string"}, "金额": {"type": "money"},
	"size": {"type": "number"}, "customer.age": {"type": "number"}, "customer.phone": {"type": "string"}, "agent.id": {"type": "string"},
	"items": {"type": "list", "of": {"type": "object", "fields": {"price": {"type": "money"}}}}}}`

func shopCase(t testing.TB) ledger.Case {
	c := caseOf(t, `{"amount": "100.10", "bought": "2026/3/4", "channel": "In Store", "type": "b2b", "金额": "5元", "size": 3,
		"customer.age": "41", "items": [{"price": "0,10"}, {"price": 0.2}], "loose": {"b": 2, "c": 3, "a": 1}}`)
	c.Tags, c.Evidence = []string{"vip"}, []ledger.Evidence{{ID: "photo", Text: "A crack."}}
	return c
}

func TestConditions(t *testing.T) {
	g, c := compiled(t, shop), shopCase(t)
	for want, expressions := range map[bool][]string{
		true: {
			"amount > 100", "amount * 2 == 200.2", "amount - 100 == 0.1", "7 / 2 == 3.5", "100 / 3 * 3 == 100", "7 % 2 == 1", "-amount < 0",
			"size(items) == 2", "items.size() * 1.5 == size", "items[1].price == 0.2", "items[size(items) - 1].price > 0", "size in [1, 3]",
			"sum(items.map(i, i.price)) == 0.3", "items.exists_one(amount, amount.price > 0.1)", "int(amount) + 1 == 101",
			"round(2.675, 2) == 2.68 && round(2.5) == 3", "min(1, 2) + max(1, 2) + abs(-1) == 4", `lower("A") + "b" == "ab"`,
			`today == "2026-03-25"`, `bought < today`, `bought >= "2026/3/4"`, "days(bought, today) == 21", `add_days(bought, 30) == "2026-04-03"`,
			`days("1600-01-01", "2000-01-01") == 146097`, `channel == "IN_STORE"`, `channel in ["online", "In store"]`,
			`"vip" in tags && "photo" in evidence`, `facts["金额"] == 5`, `facts.type == "b2b"`, "facts.amount > 100", "facts.loose.a + 1 == 2",
			"customer.age > 40", "facts.customer.age > 40", `facts["customer.age"] > 40`, `facts.loose.map(k, k) == ["a", "b", "c"]`,
			"has(amount) && !has(coupon) && !has(customer.phone) && !has(facts.other) && has(customer) && !has(agent)",
			`!("coupon" in facts)`, "fee > 1 || amount > 1", "(has(fee) ? fee : 0) == 0",
		},
		false: {"amount > 500", "has(fee) && fee > 1", "fee > 1 && amount > 500"},
	} {
		for _, expr := range expressions {
			if got, err := g.Holds(expr, c, submitted); err != nil || got != want {
				t.Errorf("%s = %v, %v; want %v", expr, got, err, want)
			}
		}
	}
}

func TestHoldsNeverTakesAFaultForFalse(t *testing.T) {
	g := compiled(t, `{"soft": {"a": {"type": "number"}}, "derived": {"ratio": "1 / a"}}`)
	for facts, cause := range map[string]string{`{"a": "lots"}`: "not a number", `{"a": 0}`: "division by zero"} {
		if _, err := g.Holds("ratio > 1", caseOf(t, facts), submitted); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v; want %q", facts, err, cause)
		}
	}
}

func TestFaultyExpressionsFailBeforeAnyCase(t *testing.T) {
	g := compiled(t, shop)
	for expr, cause := range map[string]string{
		"amuont > 5":                     "did you mean amount?",
		"has(cupon)":                     "did you mean coupon?",
		"customer.aeg > 5":               "did you mean customer.age?",
		`channel == "shop"`:              "not one of online, in_store",
		`bought > "03/04/2026"`:          "gate.date_order",
		`amount > "5"`:                   "(number, string)",
		`type == "b2b"`:                  `write facts["type"]`,
		"金额 > 5":                         `facts["NAME"]`,
		"amount > 1 and amount < 5":      "&&",
		"amount + 1":                     "not a condition",
		" ":                              "empty",
		strings.Repeat("1+", 3000) + "1": "limit",
	} {
		if err := g.Prepare(expr); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40s: got %v; want %q", expr, err, cause)
		}
	}
}

func TestSpecFaultsCarryTheirKey(t *testing.T) {
	for spec, want := range map[string]string{
		`{"hard": {"a": {"type": "text"}}}`:                                       "hard.a.type",
		`{"hard": {"a": {"type": "string", "default": "x"}}}`:                     "hard.a.default",
		`{"hard": {"a": {"type": "string", "when": "b"}}}`:                        "hard.a.when",
		`{"soft": {"a": {"type": "string", "when": "true"}}}`:                     "soft.a.when",
		`{"soft": {"a": {"type": "date", "default": "soon"}}}`:                    "soft.a.default",
		`{"soft": {"a": {"type": "enum"}}}`:                                       "soft.a.values",
		`{"soft": {"a": {"type": "enum", "values": ["x", "X"]}}}`:                 "soft.a.values.1",
		`{"soft": {"a": {"type": "string", "max": 3}}}`:                           "soft.a.max",
		`{"soft": {"a": {"type": "number", "min": 3, "max": 2}}}`:                 "soft.a.min",
		`{"soft": {"a": {"type": "list", "of": {"type": "x"}}}}`:                  "soft.a.of.type",
		`{"soft": {"a.": {"type": "bool"}}}`:                                      "soft.a.",
		`{"hard": {"a": {"type": "bool"}}, "soft": {"a": {"type": "bool"}}}`:      "soft.a",
		`{"hard": {"a": {"type": "bool"}}, "soft": {"a.b": {"type": "bool"}}}`:    "soft.a.b",
		`{"derived": {"a": "b + 1", "b": "a + 1"}}`:                               "derived.a",
		`{"derived": {"a": "b + 1", "b": "c"}}`:                                   "derived.b",
		`{"derived": {"today": "1"}}`:                                             "derived.today",
		`{"rules": [{"check": "true"}, {"check": "true", "fields": ["absent"]}]}`: "rules.1.fields.0",
		`{"evidence": [{"when": "true"}]}`:                                        "evidence.0.id",
		`{"date_order": "ymd"}`:                                                   "date_order",
		`{"decimal": "."}`:                                                        "decimal",
	} {
		_, err := Compile(decode[Spec](t, spec))
		if fault, ok := errors.AsType[*SpecError](err); !ok || strings.Join(fault.Path, ".") != want || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v; want one fault at %s", spec, err, want)
		}
	}
}

func TestDerivedMoneyIsExact(t *testing.T) {
	g := compiled(t, `{"hard": {"price": {"type": "money"}, "paid": {"type": "money"}}, "derived": {"due": "price * 3 * 0.85 - paid"}}`)
	rapid.Check(t, func(t *rapid.T) {
		price, paid := decimal.New(rapid.Int64Range(0, 1e11).Draw(t, "price"), -2), decimal.New(rapid.Int64Range(0, 1e11).Draw(t, "paid"), -2)
		want := n(price.Mul(decimal.New(255, -2)).Sub(paid).String())
		c := ledger.Case{Facts: map[string]any{"price": n(price.String()), "paid": n(paid.String())}}
		if got := g.Check(c, submitted).Values["due"]; got != want {
			t.Fatalf("got %v; want %v", got, want)
		}
	})
}

// FuzzDerived checks that any expression that compiles gives a repeatable report that can be stored.
func FuzzDerived(f *testing.F) {
	for _, seed := range []string{"amount / 3", "items.map(i, i.price * 2)", "facts", `{"a": [has(fee)]}`, "add_days(bought, size)", `double("inf") % 2`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		spec := decode[Spec](t, shop)
		spec.Derived = map[string]string{"value": expr}
		g, err := Compile(spec)
		if err != nil {
			return
		}
		report := g.Check(shopCase(t), submitted)
		if _, err := json.Marshal(report); err != nil || !reflect.DeepEqual(report, g.Check(shopCase(t), submitted)) {
			t.Fatalf("%s gives %+v, %v", expr, report, err)
		}
	})
}
