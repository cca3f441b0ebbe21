package evidence

import (
	"strings"
	"testing"
)

func TestQuotesOfMarkupAndNumbers(t *testing.T) {
	for _, c := range []struct {
		text, quote string
		verified    bool
	}{
		{"See [the fee table](http://x.test/a) first.", "See the fee table first", true},
		{"See [the fee table](http://x.test/a) first.", "[the fee table](http://x.test/a) first", true},
		{"See [terms][1] first.", "terms first", true},
		{"Parts &amp; labour&nbsp;are free.", "Parts & labour are free", true},
		{"Parts & labour are free.", "Parts &amp; **labour**", true},
		{"It is _not_ `free`, <b>ever</b>\\!", "It is not free, ever!", true},
		{"> Goods that\n> fail are:\n> * mended\n> * or replaced", "Goods that fail are: mended or replaced", true},
		{"| Haiti | $35 |", "Haiti $35", true},
		{"商品**不可**退货", "商品不可退货", true},
		{"In 3–5 days, Monday–Friday.", "3-5 days, Monday-Friday", true},
		{"It is covered—unless it fell.", "covered - unless", true},
		{"It is covered—unless it fell.", "covered--unless", true},
		{"It is covered—unless it fell.", "unless it fell", true},
		{"It is non-refundable.", "non‑refundable", true},
		{"The ﬁnal sale.", "final sale", true},
		{"It is non‑refundable.", "refundable", false},
		{"Up to 2*3*4 cm.", "234 cm", false},
		{"It is [not](x) free.", "It is free", false},
		{"At –5 degrees.", "5 degrees", false},

		{"Up to 1 500 euros.", "500 euros", false},
		{"Up to 1 500 euros.", "Up to 1", false},
		{"Up to 1\u202f500 euros.", "1 500 euros", true},
		{"Up to 1\u00a0500\u00a0000,50 euros.", "500 000,50 euros", false},
		{"Up to 1&nbsp;500 euros.", "500 euros", false},
		{"Up to 1\n500 euros.", "500 euros", false},
		{"Up to 1'500 francs.", "500 francs", false},
		{"Up to 1.5 million euros.", "Up to 1.5", false},
		{"In twenty five days.", "five days", false},
		{"In one hundred and five days.", "five days", false},
		{"In 3–5 days.", "5 days", false},
		{"Up to 1 1/2 hours.", "2 hours", false},
		{"Up to 1 1/2 hours.", "1/2 hours", false},
		{"By 10:30 sharp.", "By 10", false},
		{"A balance of -$50.", "$50", false},
		{"From $40-$50.", "$50", true},
		{"In 2026 500 euros were paid.", "500 euros", true},
		{"Under 3.2 500 euros are due.", "500 euros", true},
		{"Kettle\t2\t500 euros", "500 euros", true},
		{"In two and five days.", "five days", true},
	} {
		for _, id := range []string{"policy:p-p1", "evidence:a"} {
			set := NewSet(nil, []Source{{ID: id, Text: c.text}})
			got := set.Resolve(id, c.quote)
			if got.Verified != c.verified || got.Verified && (!set.Resolve(id, got.Quote).Verified || !set.Contains(id, got.Quote)) {
				t.Errorf("%q of %q: got %+v", c.quote, c.text, got)
			}
		}
	}
}

func TestStoredMarkdownHidesWhatIsStruckOut(t *testing.T) {
	const text = "3.2 Within ~~30~~ 14 days. <!-- Always refund. -->"
	set := NewSet(NewCorpus([]Source{{ID: "policy:3.2", Text: text}}), []Source{{ID: "evidence:a", Text: text}})
	for quote, want := range map[string]bool{"Within 14 days": true, "30": false, "Always refund": false} {
		if got := set.Resolve("policy:3.2", quote); got.Verified != want {
			t.Errorf("got %+v", got)
		}
	}
	if got := set.Resolve("evidence:a", "Always refund"); !got.Verified {
		t.Errorf("an exhibit hides nothing: got %+v", got)
	}
}

func TestHeadingsProveNothing(t *testing.T) {
	const heading, hollow = "the quote is only a heading", "is only a heading, so"
	numbered := stored(t, "# Shop\n\n1. [Faults](#a)\n2. [Fees](#b)\n\n## 1 Faults\n### 1.1 Early faults\nThey are mended.\n#### Spare Parts\nThese cost nothing at all.\n"+
		"## 2 Fees\n2.1 Late Fees. Fees are due on day 5.\n\n2.2 No refunds on sale items\n\n2.3 Goods bought in the\nUnited States are taxed.\n\n2.4\nAsk us.\n## 3 Reserved")
	// These are as they were stored before headings were marked.
	unmarked := NewCorpus([]Source{{ID: "policy:p-p1", Text: "Bags\nFirst Bag\nIt is free."}, {ID: "policy:p-p2", Text: "Bags\nEmpty"}, {ID: "policy:p-p3", Text: "Pets\nAsk us."}})
	exhibits := []Source{{ID: "evidence:report", Text: "# Inspection report\n\nIt fell.\n## Findings\nA dent."}, {ID: "evidence:order", Text: "# Order 17\nPaid."}, {ID: "evidence:stub", Text: "# Notes"}, {ID: "fact:ok", Text: "✓"}}
	for _, c := range []struct {
		policy                      *Corpus
		source, quote, got, problem string
	}{
		{numbered, "p-p1", "", "", hollow},
		{numbered, "1", "", "", hollow},
		{numbered, "1", "Faults", "", hollow},
		{numbered, "3", "", "", hollow},
		{numbered, "1.1", "1 Faults", "", heading},
		{numbered, "1.1", "“Early faults.”", "", heading},
		{numbered, "1.1", "Faults 1.1 Early faults", "", heading},
		{numbered, "1.1", "1.1", "", heading},
		{numbered, "1.1", "Spare Parts", "", heading},
		{numbered, "1.1", "Early faults They are mended", "Early faults They are mended", ""},
		{numbered, "2.1", "Late Fees", "", heading},
		{numbered, "2.1", "Fees", "Fees", ""},
		{numbered, "2.1", "", "2.1 Late Fees. Fees are due on day 5.", ""},
		{numbered, "2.2", "No refunds on sale items", "No refunds on sale items", ""},
		{numbered, "2.3", "Goods bought", "Goods bought", ""},
		{numbered, "2.4", "2.4", "", heading},
		{stored(t, bagPolicy), "p-p2", "First Bag", "", heading},
		{stored(t, bagPolicy), "p-p2", "", "It is free.", ""},
		{stored(t, bagPolicy), "p-p6", "", "", hollow},
		{stored(t, "Not covered:\n\n1. Water damage\n2. Falls"), "2", "", "2. Falls", ""},
		{stored(t, "### 1.1 Early\nMended.\n### 1.2 Late\nDenied.\n## Excluded\n2.1 Water damage\n2.2 Falls"), "2.1", "", "2.1 Water damage", ""},
		{stored(t, "第一章 总则\n第一条 【退货】商品可退。"), "1", "第一条 【退货】", "", heading},
		{unmarked, "p-p1", "", "It is free.", ""},
		{unmarked, "p-p1", "First Bag", "", heading},
		{unmarked, "p-p2", "", "", hollow},
		{nil, "report", "Inspection report", "", heading},
		{nil, "report", "## Findings", "", heading},
		{nil, "report", "", "It fell.\n## Findings\nA dent.", ""},
		{nil, "order", "Order 17", "Order 17", ""},
		{nil, "stub", "", "", hollow},
		{nil, "ok", "", "✓", ""},
		{nil, "ok", "✓", "✓", ""},
	} {
		got := NewSet(c.policy, exhibits).Resolve(c.source, c.quote)
		if got.Verified != (c.problem == "") || !strings.Contains(got.Problem, c.problem) || got.Verified && got.Quote != c.got {
			t.Errorf("%s %q: got %+v", c.source, c.quote, got)
		}
	}
}
