package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func ids(sources []Source) string {
	var all []string
	for _, source := range sources {
		all = append(all, source.ID)
	}
	return strings.Join(all, " ")
}

func withoutAliases(sources []Source) []Source {
	return slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return s.Alias })
}

var policies = []struct{ name, text, want string }{
	{"dotted", "3.1 One.\n3.2. Two.\n\n**3.3** Three.\n- 3.4 Four.\n§ 3.5 Five.\n**3.6 Six.** More.", "3.1 3.2 3.3 3.4 3.5 3.6"},
	{"headings", "# Returns\n\nRead this.\n\n## 3 Faults\n\n### 3.2 Early\nReplaced.\n#### Note\nFree.\n## 4. Falls ##\nExcluded.", "read-this 3 3.2 4"},
	{"articles", "Article 1\nScope.\n\nARTICLE 2 - Returns\n1. Pack it.\n2. Post it.\n\nSection 3: Fees", "1 2 3 2.1 2.2"},
	{"chinese", "第一章 总则\n第一条 适用范围。\n第二条退货依照\n第十五条规定办理。\n\u3000\u3000第十五条\u3000换货。\n第十五条之一 维修。", "1 2 15 15.1"},
	{"full width", "３．１\u3000退货。\n３．２商品故障可换新。\n3.5元为运费。", "3.1 3.2"},
	{"saved on Windows", "\ufeff1. One.\r\n2. Two.\r\n", "1 2"},
	{"wrapped weight", "3.1 Parcels heavier than\n3.2 kg go by freight.\n3.2 Others go by post.", "3.1 3.2"},
	{"wrapped reference", "3.1 This is subject to clause\n3.2. It applies to all goods.\n3.2 Falls are excluded.", "3.1 3.2"},
	{"wrapped year", "1. This applies to orders placed after March\n2026. Older orders are not covered.\n2. Two.", "1 2"},
	{"wrapped count", "1.1 Goods are replaced within\n30 days.\n30 Days is the limit.\n1.2 Two.", "1.1 1.2"},
	{"sentences", "1.1 One.\n\nSection 5 of the Act applies.\n\n59.90 EUR is the fee.\n\n2026.03.04 Updated.", "1.1"},
	{"no full stops", "3.1 Refunds\n3.2 Replacements\n5.4 Falls", "3.1 3.2 5.4"},
	{"clauses in one sentence", "3.1 The shop pays the postage; and\n3.2 the buyer packs the goods.", "3.1 3.2"},
	{"list in a clause", "3.1 Send:\n1. a photo\n2. the receipt\n3. the box\n4. the lead\n3.2 Two.", "3.1 3.2 3.1.1 3.1.2 3.1.3 3.1.4"},
	{"indented list", "1. Send:\n   1. a photo\n   2. the receipt\n2. Two.", "1 2 1.1 1.2"},
	{"flat list ending early", "1. One.\n2. Send:\n1. A photo.\n2. The receipt.\n3. Three.\n4. Four.", "1 2 3 4 2.1 2.2"},
	{"flat list running past", "1. Send:\n1. A photo.\n2. The receipt.\n3. The box.\n2. Two.", "1 2 1.1 1.2 1.3"},
	{"counted from zero", "0. Terms.\n\nAll.\n\n1. One.\n\n2. Two.", "0 1 2"},
	{"a list under each heading", "## A\n1. One.\n## B\n1. One.\n2. Two.\n## C\n2. Two.", "1 b 2 b/1 b/2"},
	{"in a box", "1. One.\n\n**************\n*  2. Two.   *\n*  Free.     *\n**************\n\n3. Three.", "1 2 3"},
	{"a sentence about the next clause", "1. One.\nSection 2 states the fee.\n\n2. Two.", "1 2"},
	{"pasted", "##\u00a0Fees\n1.\u00a0One.\n\u200b1.\u00a0Two.\n\x1b[32m1. Three.\x1b[0m", "1 2 3"},
	{"plain section titles", "1. Scope\n1.1 Send:\n1. A photo.\n2. Returns\n2.1 Two.\n\n3 Falls\n3.1 Three.", "1 1.1 2 2.1 3 3.1 1.1.1"},
	{"titles with no mark", "1 Scope\n2 Term\n\n1 Scope\nAll.\n2 Term\nOne year.\n3 天内答复。", "1 2"},
	{"a title joins the first clause", "# Shop\n\n## Claims\n\n1.1 One.", "1.1"},
	{"only a title", "# Shop", "shop"},
	{"table of contents", "1. Scope\n2. Returns\n\n## 1. Scope\nAll.\n## 2. Returns\nFree.", "1 2"},
	{"code block", "1.1 Write:\n```\n1.1 Example\n```\n1.2 Two.", "1.1 1.2"},
	{"underlined", "1 Scope\n-------\nAll.\n\n2 Returns\n-------\nFree.", "1 2"},
	{"lists that restart", "## A\n1. One.\n2. Two.\n## B\n1. One.\n2. Two.\n3. Three.", "a/1 a/2 b b/1 b/2 b/3"},
	{"an annex", "## Terms\n1.1 One.\n1.2 Two.\n## Annex A\n1.1 Fees.\n1.3 Tax.", "1.1 1.2 annex-a/1.1 annex-a/1.3"},
	{"Roman articles", "ARTICLE I\n\nAll are covered.\n\nArticle IV Fees\n\nPay:\n(a) fees;\n(b) tax.", "I IV IV(a) IV(b)"},
	{"sections of articles", "## Article I\nSection 1. One.\n\nSection 2. Two.\n## Article II\nSection 1. One.", "I.1 I.2 II.1"},
	{"items", "3.2 Pay:\n(a) fees for:\n(i) bags;\n(ii) pets;\n(b) tax.", "3.2 3.2(a) 3.2(a)(i) 3.2(a)(ii) 3.2(b)"},
	{"the letter i", "1.1 Pay:\n(a) A.\n(b) B.\n(c) C.\n(d) D.\n(e) E.\n(f) F.\n(g) G.\n(h) H:\n(i) One.\n(ii) Two.\n(i) I.",
		"1.1 1.1(a) 1.1(b) 1.1(c) 1.1(d) 1.1(e) 1.1(f) 1.1(g) 1.1(h) 1.1(h)(i) 1.1(h)(ii) 1.1(i)"},
	{"Chinese items", "第三条 下列商品不退：\n（一）定制的；\n（二）易腐的。", "3 3(1) 3(2)"},
	{"a struck item", "1.1 Pay:\n(a) fees;\n(b) ~~duty;~~\n(c) tax.", "1.1 1.1(a) 1.1(c)"},
	{"a wrapped reference to an item", "1.1 The buyer pays what the shop asks for, as set out in\n(a) below.", "1.1"},
	{"two lists in a clause", "1.1 Pay:\n(a) fees;\n(b) tax.\n\nThen send:\n(a) the box.", "1.1 1.1(b)"},
	{"headings alike", "## Home\n### Fees\nOne is due.\n### Fees\nTwo are due.\n## (7)\nAll go.\n## P1\nNone go.", "home/fees 7-text p1-text"},
	{"an item is no heading", "## Free\nBags are free for:\n\n- Gold Members\n- those who fly first class", "free"},
	{"unnumbered", "## 30 days to return\nReturns are free.\n\nFalls are excluded.\n## Empty", "30-days-to-return empty"},
}

func TestSplitPolicy(t *testing.T) {
	for _, policy := range policies {
		t.Run(policy.name, func(t *testing.T) {
			clauses, err := SplitPolicy("docs/Terms.md", policy.text)
			if got := strings.ReplaceAll(ids(withoutAliases(clauses)), policyKind, ""); err != nil || got != policy.want {
				t.Errorf("got %q, %v; want %q", got, err, policy.want)
			}
		})
	}
}

func TestClausesCarryTheirHeadings(t *testing.T) {
	got, err := SplitPolicy("p.md", "# Shop\nRead this.\n## Not covered\n**4.1** A **fall**.\n\nOr a knock.\n\n4.2 Water.\n## Other\n5.1 Ask.")
	want := []Source{
		{ID: "policy:read-this", Text: "Shop\nRead this."},
		{ID: "policy:4.1", Text: "Not covered\n4.1 A fall.\n\nOr a knock."},
		{ID: "policy:4.2", Text: "Not covered\n4.2 Water."},
		{ID: "policy:5.1", Text: "Other\n5.1 Ask."},
	}
	if err != nil || !slices.Equal(withoutAliases(got), want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSplitPolicyRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"3.1 One.\n\n3.2 Two.\n3.1 Again.":      "p.md:4: clause 3.1 is already on line 1",
		"1\\. One.\n2\\. Two.\n2\\. Again.":     "p.md:3: clause 2 is already on line 2",
		"<!-- a\nb -->\n1.1 One.\n\n1.1 Again.": "p.md:5: clause 1.1 is already on line 3",
		"1.1 One.\n<!-- old\n1.2 Two.":          "p.md:2: this comment is never closed",
		"<!-- 1.1 One. -->":                     "p.md has no text",
		"3.1 One\n3.1 Again":                    "p.md:2: clause 3.1",
		"第五条 甲。\n第5条 乙。":                        "p.md:2: clause 5",
		" \n":                                   "p.md has no text",
		"\xd6\xd0\xce\xc4":                      "p.md is not UTF-8",
	} {
		if _, err := SplitPolicy("p.md", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPlainTextRefusesANumberThatRepeats(t *testing.T) {
	if _, err := SplitPolicy("p.txt", "1. One.\n2. Two.\n2. Again."); err == nil || !strings.HasPrefix(err.Error(), "p.txt:3: clause 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzSplitPolicy(f *testing.F) {
	for _, policy := range policies {
		f.Add(policy.text)
	}
	for _, page := range pages {
		f.Add(page.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clauses, err := SplitPolicy("p.md", text)
		if err != nil {
			return
		}
		set := NewSet(NewCorpus(clauses), nil)
		seen, kept := map[string]bool{}, map[rune]int{}
		for _, clause := range clauses {
			if seen[clause.ID] || !IsEvidence(clause.ID) || clause.Text == "" {
				t.Errorf("a repeated or malformed clause: %+v", clause)
			}
			seen[clause.ID] = true
			if bare := set.Resolve(clause.ID, ""); bare.Verified && !set.Resolve(clause.ID, bare.Quote).Verified {
				t.Errorf("%+v gives words that are no quote of it: %q", clause, bare.Quote)
			}
			for _, r := range clause.Text {
				kept[r]++
			}
		}
		// Markup, and the numbers of a list, need not be shown as they are written.
		if strings.ContainsAny(text, "<~[&{:+\x1b") {
			return
		}
		for _, r := range text {
			if kept[r]--; kept[r] < 0 && unicode.IsLetter(r) {
				t.Fatalf("lost %q from %+v", r, clauses)
			}
		}
	})
}

func longPolicy(clauses int) string {
	var text strings.Builder
	for i := range clauses {
		fmt.Fprintf(&text, "%d.%d Goods of class c%d that fail within %d days of delivery are replaced at the shop's cost.\n", i/100+1, i%100+1, i, i%90)
	}
	return text.String()
}

func BenchmarkSplitAndIndex(b *testing.B) {
	text := longPolicy(10_000)
	for b.Loop() {
		clauses, err := SplitPolicy("p.md", text)
		if err != nil {
			b.Fatal(err)
		}
		NewSet(NewCorpus(clauses), nil).Search("c7", 1)
	}
}

func BenchmarkSelect(b *testing.B) {
	clauses, err := SplitPolicy("p.md", longPolicy(10_000))
	if err != nil {
		b.Fatal(err)
	}
	policy := NewCorpus(clauses)
	NewSet(policy, nil).Select("c7", 1, nil)
	for b.Loop() {
		NewSet(policy, nil).Select("Are goods of class c7 replaced?", 4000, nil)
	}
}
