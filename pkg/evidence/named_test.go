package evidence

import (
	"encoding/json"
	"strings"
	"testing"
)

// stored splits a policy and reads it back, as a playbook's bundle does.
func stored(t *testing.T, text string) *Corpus {
	t.Helper()
	clauses, err := SplitPolicy("p.md", text)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(clauses)
	if err != nil {
		t.Fatal(err)
	}
	var decoded []Source
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	return NewCorpus(decoded)
}

const (
	bagPolicy  = "# Bags\nTaxes are extra.\n## Home\n### First Bag\nIt is free.\n\nSo is a pram.\n### Fees\nPay at the desk.\n## Abroad\n### Fees\nPay online.\n## Empty"
	shopPolicy = "# Shop\n## Claims\n1.1 Keep the receipt.\n1.2 Count from delivery.\n## 4 Exclusions\n4.1 Falls are excluded.\n4.1.1 So are knocks.\n" +
		"### 4.10 Water\nIt is excluded.\n## Other\n40.1 Ask us."
)

func TestNamed(t *testing.T) {
	for policy, names := range map[string]map[string]string{
		bagPolicy: {
			"First Bag": "home/first-bag", " first  BAG": "home/first-bag", "Home": "home/first-bag home/fees", "policy:home": "home/first-bag home/fees",
			"Bags": "taxes-are-extra home/first-bag home/fees abroad/fees", "abroad/fees": "abroad/fees",
			"Fees": "home/fees abroad/fees", "Abroad > Fees": "abroad/fees", "p-p3": "p-p3", "policy:p-p3": "p-p3",
			"First": "", "It is free.": "", "Empty": "", "": "", ">": "",
		},
		shopPolicy: {
			"1.1": "1.1", "policy:1.1": "1.1", "Clause 1.2": "1.2", "1": "1.1 1.2", "policy:1": "1.1 1.2", "claims": "1.1 1.2",
			"4": "4.1 4.1.1 4.10", "4.1": "4.1 4.1.1", "Exclusions": "4.1 4.1.1 4.10", "4 Exclusions": "4.1 4.1.1 4.10", "Water": "4.10",
			"4.2": "", "Shop": "",
		},
		"# Shop\nRead this.\n## Claims\n1.1 Ask.":                                      {"Shop": "", "Claims": "1.1"},
		"1. Scope\n1.1 All goods are covered.\n2. Late Fees. A fee is due.":            {"Scope": "1.1", "Late fees": "2"},
		"RETURNS\n\nGoods go back.\n\nPostage is free.\n\nFaults\nThey are mended.":    {"Returns": "returns", "Faults": "faults", "p-p3": "p-p3"},
		"## Fees\nPay here.\n## Abroad\n### Fees\nPay there.":                          {"Fees": "fees abroad/fees", "policy:fees": "fees"},
		"## A\n1. Pay here.\n## B\n1. Pay there.":                                      {"1": "1", "a/1": "a/1", "b/1": "b/1"},
		"## Article IV\nPay:\n(a) fees;\n(b) tax.":                                     {"IV": "IV", "Article IV": "IV", "Article IV (b)": "IV(b)"},
		"3.2 Pay:\n(a) fees;\n(b) tax.":                                                {"3.2": "3.2", "3.2(b)": "3.2(b)", "clause 3.2 (b)": "3.2(b)", "3.2(c)": ""},
		"第一章 总则\n第五条 可以退货。\n第五条之一 可以换货。":                                               {"第五条": "5", "5.1": "5.1", "第一章 总则": "5 5.1"},
		"## Long\n" + strings.Repeat("Goods go back to the shop that sold them. ", 70): {"Long": "long long#2 long#3", "long": "long long#2 long#3"},
	} {
		corpus := stored(t, policy)
		for name, want := range names {
			if got := strings.ReplaceAll(ids(corpus.Named(name)), policyKind, ""); got != want {
				t.Errorf("%.20q: %q names %q, want %q", policy, name, got, want)
			}
		}
		for _, name := range corpus.Names() {
			if corpus.Named(name) == nil {
				t.Errorf("%.20q: %q is listed and names nothing", policy, name)
			}
		}
	}
}

func TestNames(t *testing.T) {
	for policy, want := range map[string]string{
		bagPolicy:  "Bags|taxes-are-extra|Home|First Bag|home/first-bag|Fees|home/fees|Abroad|abroad/fees",
		shopPolicy: "Claims|1|1.1|1.2|4 Exclusions|4|4.1|4.1.1|4.10 Water|4.10|Other|40|40.1",
	} {
		if got := strings.Join(stored(t, policy).Names(), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if none := (*Corpus)(nil); none.Names() != nil || none.Named("1") != nil {
		t.Error("no policy has names")
	}
}
