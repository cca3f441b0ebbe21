package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func parse(t *testing.T, text string) ledger.Case {
	t.Helper()
	c, err := ledger.ParseCase([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCaseSources(t *testing.T) {
	c := parse(t, `{"id": "1", "metadata": {"a": "hidden"}, "expected": {"outcome": "hidden"},
		"facts": {"order": 12345678901234567890, "paid": false, "gone": null, "date": "4 March 2026",
			"buyer": {"tier": "gold"}, "items": [{"sku": "K", "n": 2}, "lead"], "claims": []},
		"evidence": [{"id": "z", "text": "Last."}, {"id": "a", "text": "First."}]}`)
	got := CaseSources(c, map[string]any{"date": "2026-03-04", "buyer.days": 20, "limit": 2e6, "codes": []string{"a", "b"}}, nil)
	want := []Source{
		{ID: "fact:order", Text: "12345678901234567890"}, {ID: "fact:paid", Text: "false"}, {ID: "fact:date", Text: "2026-03-04"}, {ID: "fact:buyer.tier", Text: "gold"},
		{ID: "fact:items", Text: "(sku: K, n: 2); lead"}, {ID: "fact:claims", Text: "(none)"}, {ID: "fact:buyer.days", Text: "20"}, {ID: "fact:codes", Text: "a; b"},
		{ID: "fact:limit", Text: "2000000"}, {ID: "evidence:z", Text: "Last."}, {ID: "evidence:a", Text: "First."},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestMask(t *testing.T) {
	c := parse(t, `{"id": "1",
		"facts": {"buyer": {"name": "Li Na", "phone": "138 0013 8000", "alias": "李娜", "vip": true}, "buyers": "true",
			"born": "4 March 1990", "cards": [{"pin": 77, "kind": "debit"}], "note": "For LI  NA, not Alina"},
		"evidence": [{"id": "chat", "text": "李娜的电话+86１３８-0013-8000, born 1990-03-04, pin 77 of 177"}, {"id": "scan", "text": "Passport"}]}`)
	mask := []string{"buyer", "born", "cards.pin", "evidence.scan"}
	got := CaseSources(c, map[string]any{"born": "1990-03-04", "buyer.tier": "gold"}, mask)
	want := []Source{
		{ID: "fact:buyers", Text: "true"}, {ID: "fact:cards", Text: "(kind: debit)"}, {ID: "fact:note", Text: "For [masked], not Alina"},
		{ID: "evidence:chat", Text: "[masked]的电话+86[masked], born [masked], pin [masked] of 177"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := Mask("Does Li Na's claim hold?", c, mask); got != "Does [masked]'s claim hold?" {
		t.Errorf("got %q", got)
	}
}

func TestMaskFindsAnAmountHoweverItIsWritten(t *testing.T) {
	c := parse(t, `{"id": "1", "facts": {"pay": 1299.5}}`)
	if got := Mask("1,299.50, not 1299.55", c, []string{"pay"}); got != "[masked], not 1299.55" {
		t.Errorf("got %q", got)
	}
}

func diary(entries int) string {
	var text strings.Builder
	for i := range entries {
		fmt.Fprintf(&text, "Entry e%d records that the kettle boiled as usual. ", i)
	}
	return text.String()
}

func TestLongExhibitsAreCutAndStillResolve(t *testing.T) {
	for _, text := range []string{diary(200), strings.Repeat("水壶坏了", 600), strings.Repeat("pay 1,299.50 ", 400)} {
		sources := CaseSources(ledger.Case{Evidence: []ledger.Evidence{{ID: "log", Text: text}}}, nil, nil)
		if !strings.HasPrefix(ids(sources), "evidence:log evidence:log#2 evidence:log#3") {
			t.Fatalf("got %s", ids(sources))
		}
		set := NewSet(nil, sources)
		if whole, _ := set.Find("log#1"); whole.Text != text {
			t.Error("the passages do not join back into the exhibit")
		}
		if !set.Resolve("evidence:log", sources[1].Text+sources[2].Text).Verified || !set.Resolve("log#2", sources[1].Text).Verified {
			t.Error("a later passage does not resolve")
		}
	}
}

func TestPassagesNeverTakeAnExhibitsID(t *testing.T) {
	sources := CaseSources(ledger.Case{Evidence: []ledger.Evidence{{ID: "log", Text: diary(200)}, {ID: "log#2", Text: "Other."}}}, nil, nil)
	if got := ids(sources); got != "evidence:log evidence:log#2" {
		t.Errorf("got %s", got)
	}
}
